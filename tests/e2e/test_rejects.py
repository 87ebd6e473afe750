"""Documents that cannot be written are kept and replayed, and colliding ids stop the job."""

import json
import stat

import pytest
from support.documents import doc, read_hits, write_hits
from support.programs import is_balanced

INTEGERS = {"properties": {"n": {"type": "integer"}}}
ODD_IDS = ["a/b", "a%2Fb", 'q"\\', "_search", "line\nbreak"]


@pytest.fixture
def job(os3):
    documents = {str(n): {"n": n} for n in range(999)} | {"bad": {"n": "sensitive"}}
    source = os3.create("source", documents, shards=2, mappings={"dynamic": False})
    return {"source": {"index": source}, "dest": {"index": os3.create("dest", mappings=INTEGERS)}}


def test_reject_is_kept_and_replayed(programs, os3, job):
    result = programs.run(job | {"max_failures": 10}, url=os3.url).expect(3)
    report = result.report
    assert (report["state"], report["created"], report["rejected"]) == ("completed_with_rejects", 999, 1)
    (reject,) = result.rejects
    assert (reject["_id"], reject["_source"], reject["stage"]) == ("bad", {"n": "sensitive"}, "write")
    assert stat.S_IMODE((result.state / "rejects.ndjson").stat().st_mode) == 0o600
    assert report["failures"][0]["id"] == "bad"
    assert "sensitive" not in json.dumps(report) + result.output

    programs.steer(result, "replay").expect(3)
    assert len(result.rejects) == 1 and result.report["total"] == 1000

    os3.load(job["source"]["index"], {"bad": {"n": 999}})
    programs.steer(result, "replay").ok()
    report = result.report
    assert (report["state"], report["total"], report["created"]) == ("completed", 1000, 1000)
    assert result.rejects == [] and report["failures"] == []
    assert os3.sources(job["dest"]["index"])["bad"] == {"n": 999}


def test_replay_with_a_mended_job(programs, os3, job):
    result = programs.run(job | {"max_failures": 1}, url=os3.url).expect(3)
    programs.steer(
        result, "replay", "--job", programs.write_job(job | {"transforms": [{"remove": {"field": "n"}}]})
    ).ok()
    written = os3.sources(job["dest"]["index"])
    assert (written["bad"], written["7"]) == ({}, {"n": 7})


@pytest.mark.parametrize("keys", [{"slice": {"id": 0, "max": 2}}, {"sort": "_doc"}], ids=["slice", "sort"])
def test_replay_may_not_divide_the_source_anew(programs, os3, job, keys):
    result = programs.run(job | {"max_failures": 1}, url=os3.url).expect(3)
    changed = programs.write_job(job | {"source": job["source"] | keys})
    assert "in the same way" in programs.steer(result, "replay", "--job", changed).expect(2).output
    assert len(result.rejects) == 1


def test_reject_deleted_at_the_source_becomes_a_noop(programs, os3, job):
    result = programs.run(job | {"max_failures": 1}, url=os3.url).expect(3)
    os3.delete(f"{job['source']['index']}/_doc/bad")
    programs.steer(result, "replay").ok()
    assert (result.report["noops"], result.report["rejected"]) == (1, 0) and is_balanced(result.report)
    assert not any(b"sensitive" in file.read_bytes() for file in result.state.iterdir())


@pytest.mark.parametrize("max_docs", [2, 3])
@pytest.mark.parametrize("by", ["replay", "resume"])
def test_mended_rejects_stay_within_max_docs(programs, os3, max_docs, by):
    documents = {"a": {"n": "x"}, "b": {"n": "x"}, "c": {"n": 1}, "d": {"n": 1}}
    source = os3.create("source", documents, mappings={"dynamic": False})
    dest = os3.create("dest", mappings=INTEGERS)
    job = {"source": {"index": source}, "dest": {"index": dest}, "max_docs": max_docs}
    result = programs.run(job | {"max_failures": 2 if by == "replay" else 0}, url=os3.url)
    assert (result.report["created"], result.report["rejected"]) == (2, 2)
    os3.load(source, {"a": {"n": 1}, "b": {"n": 1}})
    if by == "replay":
        programs.steer(result, "replay").ok()
    else:
        programs.run(job, url=os3.url, state=result.state).ok()
    assert os3.count(dest) == result.report["created"] == max_docs
    assert result.report["noops"] == 4 - max_docs and is_balanced(result.report)
    assert "max_docs" in " ".join(result.report["notes"])


def test_a_mended_line_beyond_max_docs_is_not_missed_by_verification(programs, tmp_path):
    (tmp_path / "in").write_text('{"n":\n{"n":2}\n{"n":3}\n')
    job = {"source": {"file": "in"}, "dest": {"file": "out"}, "max_docs": 2, "verify": "full"}
    state = programs.run(job).expect(1).state
    (tmp_path / "in").write_text('{"n":1}\n{"n":2}\n{"n":3}\n')
    assert programs.run(job, state=state).ok().report["verify"]["unchecked"]
    assert [hit.source["n"] for hit in read_hits(tmp_path / "out")] == [2, 3]


@pytest.mark.parametrize("setting", ["default_pipeline", "final_pipeline"])
def test_replay_does_not_run_the_sources_pipeline_twice(programs, os3, setting):
    pipeline, dest = os3.name("stamp"), os3.name("dest")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"append": {"field": "stamps", "value": "x"}}]})
    source = os3.create(
        "source", {"a": {"n": "x"}}, mappings={"dynamic": False}, settings={setting: pipeline}
    )
    create = {"from_source": True, "mappings": INTEGERS}
    job = {"source": {"index": source}, "dest": {"index": dest, "create": create}, "max_failures": 1}
    result = programs.run(job, url=os3.url).expect(3)
    os3.load(source, {"a": {"n": 1}})
    os3.load(dest, {"direct": {"n": 1}})
    if setting == "final_pipeline":
        assert "index.final_pipeline" in programs.steer(result, "replay").expect(1).output
        os3.put(f"{dest}/_settings", {setting: None})
    programs.steer(result, "replay").ok()
    assert os3.sources(dest) == {id: {"n": 1, "stamps": ["x"]} for id in ("a", "direct")}
    os3.delete(f"{dest}/_doc/direct")
    assert programs.steer(result, "verify", "--json").json["verify"]["unchecked"] == []


def test_too_many_rejects_fail_until_the_cause_is_mended(programs, os3, job):
    first = programs.run(job, url=os3.url).expect(1)
    assert "max_failures is 0" in first.report["error"] and '"bad"' in first.report["error"]
    assert is_balanced(first.report)
    assert programs.run(job, url=os3.url, state=first.state).expect(1).report["rejected"] == 1

    os3.load(job["source"]["index"], {"bad": {"n": 999}})
    assert is_balanced(programs.run(job, url=os3.url, state=first.state).ok().report)
    assert os3.count(job["dest"]["index"]) == 1000


def test_ids_mode_keeps_no_content(programs, os3, job):
    result = programs.run(job | {"max_failures": -1, "rejects": "ids"}, url=os3.url).expect(3)
    assert result.rejects[0]["_id"] == "bad"
    assert not any(b"sensitive" in file.read_bytes() for file in result.state.iterdir())


def test_odd_ids_survive_replay_and_verification(programs, os3):
    source = os3.create("t;v=1", {id: {"n": "x"} for id in ODD_IDS}, mappings={"dynamic": False})
    dest = os3.create("dest", mappings=INTEGERS)
    job = {"source": {"index": source}, "dest": {"index": dest}, "max_failures": -1, "verify": "full"}
    result = programs.run(job, url=os3.url).expect(3)
    assert sorted(reject["_id"] for reject in result.rejects) == sorted(ODD_IDS)
    os3.load(source, {id: {"n": 1} for id in ODD_IDS})
    programs.steer(result, "replay").ok()
    programs.steer(result, "verify").ok()
    assert os3.sources(dest) == {id: {"n": 1} for id in ODD_IDS}


def test_mended_line_of_a_file_is_replayed(programs):
    source, dest = programs.folder / "in.ndjson", programs.folder / "out.ndjson"
    source.write_text('{"n":1}\n{"n":oops}\n{"n":3}\n')
    result = programs.run({"source": {"file": str(source)}, "dest": {"file": str(dest)}, "max_failures": 1})
    assert [(reject["position"], reject["text"]) for reject in result.expect(3).rejects] == [
        (2, '{"n":oops}')
    ]
    source.write_text('{"n":1}\n{"n":2}\n{"n":3}\n')
    programs.steer(result, "replay").ok()
    assert [json.loads(line)["_source"]["n"] for line in dest.read_text().splitlines()] == [1, 3, 2]


def test_same_id_in_two_indices_names_both(programs, os3):
    first, second = (os3.create(name, {"1": {"from": name}, name: {}}) for name in ("a", "b"))
    dest = os3.create("dest")
    job = {"source": {"index": [first, second]}, "dest": {"index": dest}}
    result = programs.run(job, url=os3.url).expect(1)
    assert f'"1" in index "{first}"' in result.report["error"]
    assert f'"1" in index "{second}"' in result.report["error"]
    assert all(document.version == 1 for document in os3.scan(dest))
    assert "collide" in programs.run(job, url=os3.url, state=result.state).expect(1).report["error"]

    report = programs.run(job | {"collisions": "overwrite", "verify": "full"}, url=os3.url).ok().report
    assert report["total"] == 4 and os3.count(dest) == 3


def test_same_id_in_two_types_names_both(programs, os3):
    file = programs.folder / "typed.ndjson"
    lines = [{"_index": "old", "_type": type, "_id": "1", "_source": {}} for type in ("user", "post")]
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    job = {"source": {"file": str(file)}, "dest": {"index": os3.create("dest")}}
    error = programs.run(job, url=os3.url).expect(1).report["error"]
    assert 'type "user"' in error and 'type "post"' in error and "line 1" in error and "line 2" in error


@pytest.mark.threaded
def test_same_id_under_two_routings_is_no_silent_overwrite(programs, os3):
    twins = [doc("1", {"n": n}, routing=str(n)) for n in range(8)]
    job = {"source": {"index": os3.create("source", twins, shards=4)}, "dest": {"index": os3.create("dest")}}
    assert "collides" in programs.run(job, url=os3.url).expect(1).report["error"]


@pytest.mark.threaded
def test_later_line_wins_where_overwriting_is_allowed(programs, os3):
    file = write_hits(programs.folder / "log.ndjson", [doc(str(n % 30), {"n": n}) for n in range(900)])
    dest = os3.create("dest", shards=2)
    job = {"source": {"file": str(file), "size": 20}, "dest": {"index": dest}}
    programs.run(job | {"collisions": "overwrite", "verify": "full"}, url=os3.url).ok()
    assert os3.sources(dest) == {str(n % 30): {"n": n} for n in range(870, 900)}
