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
    "saved", [PASTED.encode(), PASTED.replace("\n", "\r\n").encode("utf-8-sig")], ids=["unix", "windows"]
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
        (('"set"', '"sett"'), "line 6"),
        (('{ "file": "in" }', '{ "index": "in" }'), "--url"),
        (('"out"', '"absent/out"'), "could not open the folder"),
    ],
)
def test_a_bad_job_says_where_and_writes_nothing(programs, tmp_path, change, message):
    write_hits(tmp_path / "in", [{}])
    assert message in programs.run(PASTED.replace(*change)).expect(2).output
    assert not list(tmp_path.glob("*out*"))


def test_url_needs_no_configuration(programs, tmp_path, os3):
    source = os3.create("source", {"1": {"n": 1}})
    job = programs.write_job({"source": {"index": source}, "dest": {"file": "out"}})
    programs.spawn(REINDEXCTL, "run", job, "--url", os3.url, "--state", tmp_path / "state").wait().ok()
    assert [(hit.index, hit.source) for hit in read_hits(tmp_path / "out")] == [(source, {"n": 1})]
