"""Job files as people save them, through reindexctl."""

import pytest
from support.documents import read_hits, write_hits
from support.programs import REINDEXCTL

PASTED = '''// Copied from the console
POST /_reindex?max_docs=2&wait_for_completion=false
{
  "source": { "file": "in" }, # relative to the working directory
  "dest": { "file": "out" },
  "transforms": [ { "set": { "field": "note", "value": """a "b"
c""" } } ]
}
'''


@pytest.mark.parametrize(
    "saved",
    [
        PASTED.encode(),
        PASTED.replace("\n", "\r\n").encode("utf-8-sig"),
        PASTED.replace("  ", "\u00a0 ").encode(),
    ],
    ids=["unix", "windows", "web"],
)
def test_a_pasted_job_runs(programs, tmp_path, saved):
    write_hits(tmp_path / "in", [{}, {}, {}])
    programs.run(saved).ok()
    assert [hit.source for hit in read_hits(tmp_path / "out")] == [{"note": 'a "b"\nc'}] * 2


@pytest.mark.parametrize(
    "change, message",
    [
        (('"dest"', '"dst"'), 'line 5: "dst" is an unknown key; the nearest is "dest"'),
        (("} } ]", "} }, ]"), "line 7, column 11: nothing follows the last comma"),
        (("]\n}", "]"), "line 8"),
        (('"dest"', "\u201cdest\u201d"), "line 5, column 3: this is a typographic quotation mark"),
        (("POST /", "curl -X POST localhost:9200/"), "line 2: this is a curl command"),
        (('"set"', '"sett"'), "line 6"),
        (('{ "file": "in" }', '{ "index": "in" }'), "--url"),
        (('"out"', '"absent/out"'), "could not open the folder"),
        (('"in"', '"-"'), 'line 4: "source.file" cannot be standard input or output'),
        (('"out"', '"-"'), 'line 5: "dest.file" cannot be standard input or output'),
        (('{ "file": "out" }', "{}"), 'write "index": "{{_index}}"'),
    ],
)
def test_a_bad_job_says_where_and_writes_nothing(programs, tmp_path, change, message):
    write_hits(tmp_path / "in", [{}])
    assert message in programs.run(PASTED.replace(*change)).expect(2).output
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.parametrize(
    "choice, message",
    [
        ({"query": {"mtch": {}}}, "mtch"),
        ({"query": {"range": {"n": {"gte": "many"}}}}, "many"),
        ({"sort": "absent"}, "absent"),
    ],
)
def test_a_query_or_sort_that_the_source_refuses_creates_nothing(programs, os3, choice, message):
    source, dest = os3.create("source", {"1": {"n": 1}}), os3.name("dest")
    job = {"source": {"index": source} | choice, "dest": {"index": dest}}
    output = programs.run(job, url=os3.url).expect(2).output
    assert f'"source.{next(iter(choice))}"' in output and message in output
    assert os3.get(f"/{dest}*") == {}


def test_a_source_that_is_not_there_is_named(programs, os3):
    absent = os3.name("absent")
    job = {"source": {"index": absent}, "dest": {"file": "out"}}
    assert 'Check "source.index"' in programs.run(job, url=os3.url).expect(1).output
    job["source"]["index"] += "*"
    assert f'"{absent}*" matches no index' in programs.run(job, url=os3.url).ok().output


def test_url_needs_no_configuration(programs, tmp_path, os3):
    source = os3.create("source", {"1": {"n": 1}})
    job = programs.write_job({"source": {"index": source}, "dest": {"file": "out"}})
    programs.spawn(REINDEXCTL, "run", job, "--url", os3.url, "--state", tmp_path / "state").wait().ok()
    assert [(hit.index, hit.source) for hit in read_hits(tmp_path / "out")] == [(source, {"n": 1})]
