"""Files as source and destination."""

import gzip
import json
import os
import stat

import pytest
from support.documents import doc, read_hits, write_hits
from support.programs import REINDEXCTL, is_balanced
from support.wait import wait_until

SOURCES = [
    '{"a":9223372036854775807,"b":99926275868403174266,"p":0.1234567890123456789012345,"q":1.0}',
    '{"s":"\\ud800","n":"a\\u0000b","e":"😀"}',
    '{ "index" : {"name":"spaced"} , "delete":[ ] }',
]
FORMS = {
    "hits": [f'{{"_index":"i","_id":"{n}","_score":1,"_source":{raw}}}' for n, raw in enumerate(SOURCES)],
    "bulk": [line for n, raw in enumerate(SOURCES) for line in (f'{{ "index": {{"_id":{n}}} }}', raw)],
    "bare": SOURCES,
}
SAVINGS = {
    "clean": lambda lines: "".join(f"{line}\n" for line in lines).encode(),
    "windows": lambda lines: "\r\n".join(lines).encode("utf-8-sig"),
    "gaps": lambda lines: ("\n \n" + "\n\t\r\n".join(lines) + "\n\n").encode(),
    "joined gzip": lambda lines: b"".join(gzip.compress(f"{line}\n".encode("utf-8-sig")) for line in lines),
}


def file_job(source, dest, **keys):
    return {"source": {"file": str(source)}, "dest": {"file": str(dest)} | keys.pop("dest_keys", {})} | keys


def convert(programs, contents, **keys):
    source, dest = programs.new_path("in"), programs.new_path("out")
    source.write_bytes(contents if isinstance(contents, bytes) else SAVINGS["clean"](contents))
    result = programs.run(file_job(source, dest, **keys))
    result.dest_file = dest
    return result


def numbered(count):
    return [doc(str(n), {"n": n, "text": "x" * (n % 97)}, index="source") for n in range(count)]


def drafts(folder):
    return list(folder.glob(".*.reindexd-*"))


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_however_it_was_saved(programs, form, saving):
    result = convert(programs, SAVINGS[saving](FORMS[form])).ok()
    assert result.raw_sources == SOURCES
    assert [hit.id for hit in result.documents] == ([None] * 3 if form == "bare" else ["0", "1", "2"])


@pytest.mark.threaded
@pytest.mark.parametrize("name", ["out.ndjson", "out.ndjson.gz"])
def test_many_batches_keep_their_order(programs, tmp_path, name):
    documents = numbered(30_000)
    documents[9_000] = doc("large", {"text": "y" * 3_000_000}, index="source")
    write_hits(tmp_path / "in.ndjson", documents)
    report = programs.run(file_job("in.ndjson", name, verify="full")).ok().report
    assert read_hits(tmp_path / name) == documents
    assert report["batches"] > 3 and report["verify"]["found"] == 30_000


def test_no_documents_give_a_valid_empty_file(programs, tmp_path):
    (tmp_path / "in").write_text("\n")
    programs.run(file_job("in", "out.gz")).ok()
    assert (tmp_path / "out.gz").stat().st_size > 0 and read_hits(tmp_path / "out.gz") == []


def test_bad_lines_are_rejected_with_their_place(programs):
    lines = ['{"index":{"_id":"1"', '{"n":1}', '{"index":{"_id":"2"}}', '{"é":nul}', ""]
    lines += ['{"create":{"_id":"3"}}', '{"n":3}', '{"_id":"4"}', '{"update":{"_id":"5"}}', '{"doc":{}}']
    lines += ['{"_id":"6","_source":{}} {}', '{"index":{"_id":"7"}}']
    result = convert(programs, lines, max_failures=-1).expect(3)
    assert [hit.id for hit in result.documents] == ["3"]
    assert [reject["position"] for reject in result.rejects] == [1, 3, 8, 9, 11, 12]
    assert {reject["stage"] for reject in result.rejects} == {"read"}
    assert result.rejects[1]["reason"].startswith("line 4, column ")
    assert "op_type" in result.rejects[3]["reason"] and "no document follows" in result.rejects[5]["reason"]
    assert is_balanced(result.report)


@pytest.mark.parametrize(
    "contents, cause",
    [
        (json.dumps([{"a": 1}, {"a": 2}]).encode(), "JSON array"),
        (json.dumps([{"a": 1}], indent=2).encode(), "JSON array"),
        (json.dumps({"a": 1}, indent=2).encode(), "span several lines"),
        ('{"a":1}\n'.encode("utf-16"), "UTF-16"),
        (b'{"a":1}\r{"a":2}\r', "carriage return"),
        (gzip.compress(b'{"a":1}\n' * 100)[:-5], "breaks off"),
        (gzip.compress(b'{"a":1}\n') + b'{"a":2}\n', "could not decompress"),
    ],
    ids=["array", "pretty array", "pretty", "utf-16", "cr", "cut gzip", "text after gzip"],
)
def test_a_file_of_another_kind_is_named(programs, contents, cause):
    result = convert(programs, contents, max_failures=-1)
    assert result.code in (1, 2) and cause in result.output
    assert not result.dest_file.exists()


def test_an_endless_line_is_refused(programs, tmp_path):
    with (tmp_path / "in").open("wb") as file:
        file.truncate(1 << 30)
    assert "limit of 256 MiB" in programs.run(file_job("in", "out")).expect(1).output


def test_deletes_in_a_file(programs):
    lines = ['{"index":{"_id":"1"}}', '{"n":1}', '{"delete":{"_id":"1","routing":"r"}}']
    lines += ['{"index":{"_id":"2"}}', '{"gone":true}']
    deletes_gone = {"filter": {"when": {"field": "gone", "exists": True}, "op": "delete"}}
    first = convert(programs, lines, transforms=[deletes_gone]).ok()
    written = ['{"_id":"1","_source":{"n":1}}', '{"delete":{"_id":"1","_routing":"r"}}']
    assert first.dest_file.read_text().splitlines() == written
    assert (first.report["created"], first.report["deleted"]) == (1, 2)
    assert convert(programs, written).ok().dest_file.read_text().splitlines() == written


def test_a_file_is_replaced_only_on_request_and_never_the_source(programs, tmp_path):
    source = write_hits(tmp_path / "in", [{"n": 1}])
    dest = tmp_path / "out"
    dest.write_text("precious\n")
    dest.chmod(0o600)
    assert "overwrite" in programs.run(file_job(source, dest)).expect(1).output
    assert dest.read_text() == "precious\n"

    overwrite = {"overwrite": True}
    (tmp_path / "bad").write_text('{"n":1}\n{"n":\n')
    programs.run(file_job("bad", dest, dest_keys=overwrite)).expect(1)
    assert dest.read_text() == "precious\n"

    programs.run(file_job(source, dest, dest_keys=overwrite)).ok()
    assert read_hits(dest)[0].source == {"n": 1} and stat.S_IMODE(dest.stat().st_mode) == 0o600
    assert drafts(tmp_path) == []

    os.link(source, tmp_path / "twin")
    result = programs.run(file_job(source, "twin", dest_keys=overwrite)).expect(2)
    assert "both the source and the destination" in result.output


def start_slowly(programs, job):
    """Returns once the job has run for longer than it waits between checkpoints."""
    process = programs.start(job | {"requests_per_second": 1500})

    def copied():
        status = programs.ctl("status", "--state", process.state, "--json")
        return status.code == 0 and status.json["total"] > 2500

    wait_until(copied, "some documents to be copied")
    return process


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_resume_after_a_kill(programs, tmp_path, suffix):
    documents = numbered(60_000)
    source, dest = write_hits(tmp_path / f"in{suffix}", documents), tmp_path / f"out{suffix}"
    if suffix:
        source.write_bytes(gzip.compress(source.read_bytes(), 1))
    job = file_job(source, dest)
    process = start_slowly(programs, job)
    assert "another job is writing" in programs.run(job).expect(1).output
    process.kill()
    assert not dest.exists()
    (draft,) = drafts(tmp_path)
    with draft.open("ab") as file:
        file.write(b'{"torn')

    report = programs.run(job, state=process.state).ok().report
    assert read_hits(dest) == documents
    assert report["total"] == report["created"] == 60_000 and drafts(tmp_path) == []


def test_resume_after_the_destination_ran_out_of_room(programs, tmp_path):
    documents = numbered(60_000)
    write_hits(tmp_path / "in", documents)
    job, state = programs.write_job(file_job("in", "out")), tmp_path / "state"
    within_limit = ["prlimit", "--fsize=3000000", "env", "--ignore-signal=XFSZ"]
    result = programs.spawn(*within_limit, REINDEXCTL, "run", job, "--state", state).wait().expect(1)
    assert "could not write" in result.output and not (tmp_path / "out").exists()
    assert programs.run(job, state=state).ok().report["total"] == 60_000
    assert read_hits(tmp_path / "out") == documents


def test_a_missing_source_creates_nothing(programs, os3):
    job = {"source": {"file": "absent"}, "dest": {"index": os3.name("dest"), "create": "dynamic"}}
    assert "No such file" in programs.run(job, url=os3.url).expect(1).output
    assert os3.indices() == []


def failed_at_a_bad_line(programs, tmp_path):
    source = write_hits(tmp_path / "in", numbered(3000))
    good = source.read_text()
    source.write_text(good.replace('{"n":1500,', '{"n":oops, "longer": 1500,'))
    job = {"source": {"file": "in", "size": 100}, "dest": {"file": "out"}}
    return source, good, job, programs.run(job).expect(1).state


def test_resume_after_mending_the_rejected_line(programs, tmp_path):
    source, good, job, state = failed_at_a_bad_line(programs, tmp_path)
    source.write_text(good + '{"_index":"source","_id":"3000","_source":{}}\n')
    report = programs.run(job, state=state).ok().report
    assert sorted(int(hit.id) for hit in read_hits(tmp_path / "out")) == list(range(3001))
    assert (report["total"], report["rejected"]) == (3001, 0)


@pytest.mark.parametrize("change", [('{"n":7,', '{"n":8,'), ('{"_index"', '\n{"_index"')])
def test_resume_refuses_a_file_whose_copied_part_changed(programs, tmp_path, change):
    source, good, job, state = failed_at_a_bad_line(programs, tmp_path)
    source.write_text(good.replace(*change, 1))
    assert "has changed within" in programs.run(job, state=state).expect(1).output
    assert not (tmp_path / "out").exists()

    source.write_text(good)
    programs.run(job, state=state).ok()
    assert sorted(int(hit.id) for hit in read_hits(tmp_path / "out")) == list(range(3000))


def test_resume_refuses_a_lost_draft(programs, tmp_path):
    source, good, job, state = failed_at_a_bad_line(programs, tmp_path)
    source.write_text(good)
    drafts(tmp_path)[0].unlink()
    assert "removed or replaced" in programs.run(job, state=state).expect(1).output


def test_replay_appends_to_the_finished_file(programs, tmp_path):
    source = tmp_path / "in"
    source.write_text('{"n":1}\n{"n":\n{"n":3}\n')
    state = programs.run(file_job(source, "out.gz", max_failures=1)).expect(3).state
    source.write_text('{"n":1}\n{"n":2}\n{"n":3}\n')
    programs.ctl("replay", "--state", state).ok()
    assert [hit.source["n"] for hit in read_hits(tmp_path / "out.gz")] == [1, 3, 2]


def test_round_trip_through_two_clusters(programs, tmp_path, os3, os2):
    ids = ["a/b", "a%2Fb", 'q"\\', "_search", "line\nbreak", "é"]
    documents = [doc(id, SOURCES[n % 3], routing=f"r{n}" if n % 2 else None) for n, id in enumerate(ids)]
    write_hits(tmp_path / "in", documents)
    first, second = os3.create("first", shards=3, mappings={"enabled": False}), os2.name("second")
    config = {"clusters": {"three": {"url": os3.url}, "two": {"url": os2.url}}}
    for source, dest in [
        ({"file": "in"}, {"cluster": "three", "index": first}),
        ({"cluster": "three", "index": first}, {"cluster": "two", "index": second}),
        ({"cluster": "two", "index": second}, {"file": "out.gz"}),
    ]:
        programs.run({"source": source, "dest": dest, "verify": "full"}, config=config).ok()
    back = read_hits(tmp_path / "out.gz")
    assert sorted((d.id, d.routing, d.raw) for d in back) == sorted(
        (d.id, d.routing, d.raw) for d in documents
    )


def test_bulk_actions_reach_a_cluster_in_order(programs, tmp_path, os3):
    lines = ['{"update":{"_id":"1"}}', '{"doc":{"b":2}}', '{"index":{"_id":"2"}}', '{"a":2}']
    lines += ['{"delete":{"_id":"2"}}', '{"delete":{"_id":"3"}}']
    (tmp_path / "in").write_bytes(SAVINGS["clean"](lines))
    index = os3.create("dest", {"1": {"a": 1}, "3": {"a": 3}})
    job = {"source": {"file": "in"}, "dest": {"index": index, "op_type": "update", "upsert": True}}
    programs.run(job, url=os3.url).ok()
    assert os3.sources(index) == {"1": {"a": 1, "b": 2}}


def test_bare_documents_are_created_once_despite_a_kill(programs, tmp_path, os3):
    (tmp_path / "in").write_bytes(SAVINGS["clean"]([f'{{"n":{n}}}' for n in range(12_000)]))
    index = os3.create("dest")
    programs.config["clusters"] = {"default": {"url": os3.url}}
    job = {"source": {"file": "in"}, "dest": {"index": index, "op_type": "create"}}
    process = start_slowly(programs, job)
    process.kill()
    report = programs.run(job, state=process.state).ok().report
    assert report["created"] == report["total"] == os3.count(index) == 12_000
    programs.ctl("verify", "--state", process.state).ok()


def test_the_daemon_keeps_to_its_file_roots(start_daemon, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    private = write_hits(tmp_path / "private", [{"n": 0}])
    write_hits(root / "in", [{"n": 1}])
    (root / "link").symlink_to(private)
    (root / "up").symlink_to(tmp_path)
    daemon = start_daemon({"file_roots": [str(root)]})

    outside = [(private, "out"), ("link", "out"), ("../private", "out"), ("in", "up/out")]
    for number, (source, dest) in enumerate(outside):
        daemon.drop(f"outside{number}", file_job(source, dest))
        assert "file_roots" in daemon.report(f"outside{number}")["error"]
    assert not (root / "out").exists() and not (tmp_path / "out").exists()

    daemon.drop("inside", file_job("in", "out"))
    assert daemon.report("inside")["state"] == "completed"
    assert read_hits(root / "out")[0].source == {"n": 1}
