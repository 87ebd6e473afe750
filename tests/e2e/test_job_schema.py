"""etc/job.schema.json and docs/jobs.md are held to the reader that jobs really go through."""

import copy
import json
import random
import re
import subprocess

import jsonschema
import pytest
from support.programs import BUILD, ROOT

SCHEMA = json.loads((ROOT / "etc/job.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
JUDGE = BUILD / "tests/judge_jobs"

PLAIN = {"source": {"index": "a"}, "dest": {"index": "b"}}
BASES = [PLAIN, PLAIN | {"source": {"file": "a"}}, PLAIN | {"dest": {"file": "b"}}]
# What an object needs before one more of its keys can be tried.
OBJECTS = {
    "remote": {"host": "http://h:9200", "username": "u", "password": "p"},
    "slice": {"id": 0, "max": 1024},
    "script": {"source": "x"},
    "cutover": {"alias": "x"},
}
VALUES = [None, True, False, "true", -2, -1, 0, 1, 2, 1024, 1025, 1.5, 2.0, "5", "", "x", "5s", "5 s", "=r"]
VALUES += ["-", "http://h:9200/p", [], ["x"], [1], {}, {"x": "y"}, [{"rename": {}}], [{"a/b": {}}], [{}]]
# JSON Schema cannot compare one value with another.
COMPARISONS = re.compile(r'must not exceed|must be below "max"|differs from the other')


def forms(schema):
    return [schema, *schema.get("anyOf", [])]


def schema_keys(schema=SCHEMA, prefix=""):
    for form in forms(schema):
        for name, inner in form.get("properties", {}).items():
            yield prefix + name, inner
            yield from schema_keys(inner, f"{prefix}{name}.")


def words_of(schema):
    return [
        word
        for form in forms(schema)
        for word in form.get("enum", [form["const"]] if "const" in form else [])
    ]


def with_value(job, path, value):
    job = inner = copy.deepcopy(job)
    *parents, name = path.split(".")
    for parent in parents:
        if not isinstance(inner.get(parent), dict):
            inner[parent] = dict(OBJECTS.get(parent, {}))
        inner = inner[parent]
    inner[name] = copy.deepcopy(value)
    return job


def judge(jobs):
    text = "".join(json.dumps(job) + "\n" for job in jobs)
    return subprocess.run([JUDGE], input=text, capture_output=True, text=True, check=True).stdout.splitlines()


def disagreements(jobs):
    return [
        (job, verdict)
        for job, verdict in zip(jobs, judge(jobs), strict=True)
        if VALIDATOR.is_valid(job) != (verdict == "ok") and not COMPARISONS.search(verdict)
    ]


@pytest.fixture(scope="module")
def reader_keys():
    return subprocess.run([JUDGE, "keys"], capture_output=True, text=True, check=True).stdout.split()


@pytest.fixture(scope="module")
def trials():
    return [(path, value) for path, schema in schema_keys() for value in VALUES + words_of(schema)]


def test_the_schema_is_one():
    VALIDATOR.check_schema(SCHEMA)


def test_both_have_the_same_keys(reader_keys):
    assert sorted(path for path, _ in schema_keys()) == sorted(reader_keys)


def test_the_manual_names_every_key(reader_keys):
    manual = (ROOT / "docs/jobs.md").read_text()
    words = set(re.findall(r"[\w$]+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert [path for path in reader_keys if path.rpartition(".")[2] not in words] == []


def test_both_judge_each_value_alike(trials):
    assert disagreements([with_value(PLAIN, path, value) for path, value in trials]) == []


def test_both_judge_combinations_alike(trials):
    accepted = {}
    for base in BASES:
        for (path, value), verdict in zip(trials, judge(with_value(base, *trial) for trial in trials)):
            if verdict == "ok":
                accepted.setdefault(path, []).append(value)
    accepted["dest.upsert"].append(True)

    chance = random.Random(1)
    jobs = []
    for _ in range(2500):
        job = chance.choice(BASES)
        for path in chance.sample(sorted(accepted), 4):
            job = with_value(job, path, chance.choice(accepted[path]))
        jobs.append(job)
    assert 0.2 < judge(jobs).count("ok") / len(jobs) < 0.8
    assert disagreements(jobs) == []
