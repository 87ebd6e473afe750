"""Following a live source: inserts, updates and deletes keep arriving."""

import os
import signal

import pytest
from support.documents import doc
from support.interruption import Writer
from support.programs import is_balanced
from support.wait import wait_until

DOCUMENTS = {str(n): {"n": n} for n in range(2500)}


def follow(programs, cluster, source, dest, source_keys=None, **keys):
    job = {"source": {"index": source} | (source_keys or {}), "dest": {"index": dest}, "follow": True} | keys
    run = programs.start(job, url=cluster.url)
    wait_until(lambda: status(programs, run).get("state") == "following", "the job to follow")
    return run


def status(programs, run):
    assert run.running, run.stderr
    result = programs.ctl("status", "--state", run.state, "--json")
    return result.json if result.code == 0 else {}


def await_sources(run, cluster, index, expected):
    def arrived():
        assert run.running, run.stderr
        return cluster.sources(index) == expected

    wait_until(arrived, "the changes to arrive")


@pytest.mark.threaded
@pytest.mark.parametrize("keys", [{}, {"min_score": 0}], ids=["cursor", "rescan"])
def test_changes_arrive_and_are_counted_apart(programs, cluster, keys):
    source, dest = cluster.create("source", DOCUMENTS, shards=2), cluster.name("dest")
    run = follow(programs, cluster, source, dest, keys)
    cluster.load(source, {"1": {"n": -1}, "new": {"n": 0}}, refresh=False)
    cluster.delete(f"{source}/_doc/2")
    expected = {id: source for id, source in DOCUMENTS.items() if id != "2"} | {
        "1": {"n": -1},
        "new": {"n": 0},
    }
    await_sources(run, cluster, dest, expected)

    wait_until(lambda: status(programs, run)["changes"]["total"] == 3)
    assert status(programs, run)["lag_millis"] >= 0
    report = run.stop(signal.SIGINT).report
    assert (report["total"], report["created"]) == (2500, 2500)
    assert [report["changes"][key] for key in ("created", "updated", "deleted")] == [1, 1, 1]


@pytest.mark.parametrize("dest_keys", [{}, {"op_type": "create"}, {"version_type": "external"}], ids=str)
def test_busy_source_and_crashes(programs, os3, dest_keys):
    source, dest = os3.create("source", DOCUMENTS, shards=2), os3.name("dest")
    with Writer(os3, source, DOCUMENTS, seed=2) as writer:
        job = {"source": {"index": source}, "dest": {"index": dest} | dest_keys, "follow": True}
        run = programs.start(job, url=os3.url)
        for _ in range(3):
            seen = status(programs, run).get("changes", {}).get("deleted", 0)
            wait_until(lambda: status(programs, run).get("changes", {}).get("deleted", 0) > seen)
            os.kill(run.worker_pid(), signal.SIGKILL)
    await_sources(run, os3, dest, writer.current)
    assert is_balanced(run.stop(signal.SIGINT).report)


def test_document_that_leaves_the_job_is_deleted(programs, os3):
    source, dest = os3.create("source", {id: {"n": 1} for id in "abc"}), os3.create("dest")
    skip = {"filter": {"when": {"field": "skip", "exists": True}, "op": "noop"}}
    run = follow(programs, os3, source, dest, {"query": {"term": {"n": 1}}}, transforms=[skip])
    os3.load(source, {"a": {"n": 2}, "b": {"n": 1, "skip": True}})
    await_sources(run, os3, dest, {"c": {"n": 1}})


def test_ids_that_move_swap_and_are_reused(programs, os3):
    source = os3.create("source", {id: {"key": id, "of": id} for id in "abcd"}, shards=2)
    dest = os3.create("dest")
    run = follow(programs, os3, source, dest, transforms=[{"set": {"field": "_id", "value": "{{key}}"}}])
    worker = run.worker_pid()
    os.kill(worker, signal.SIGSTOP)
    os3.delete(f"{source}/_doc/d")
    changes = {id: {"key": key, "of": id} for id, key in {"a": "b", "b": "a", "c": "x", "e": "d"}.items()}
    os3.load(source, changes)
    os.kill(worker, signal.SIGCONT)
    await_sources(run, os3, dest, {source["key"]: source for source in changes.values()})

    os3.load(source, {"f": {"key": "x", "of": "f"}})
    error = run.wait().expect(1).report["error"]
    assert '"c"' in error and '"f"' in error
    assert os3.sources(dest)["x"]["of"] == "c"


@pytest.mark.parametrize("shards", [1, 4])
def test_new_routing_leaves_one_copy(programs, os3, shards):
    source = os3.create("source", [doc(str(n), {"v": 1}, routing="old") for n in range(5)], shards=4)
    dest = os3.create("dest", shards=shards)
    run = follow(programs, os3, source, dest)
    for n in range(5):
        os3.delete(f"{source}/_doc/{n}?routing=old")
        os3.put(f"{source}/_doc/{n}?routing=new{n}", {"v": 2})
    expected = [(str(n), f"new{n}", {"v": 2}) for n in range(5)]
    wait_until(lambda: [(d.id, d.routing, d.source) for d in os3.dump(dest)] == expected)
    assert run.running


def test_deletes_in_a_shrunk_index(programs, os3):
    wide, source = os3.create("wide", DOCUMENTS, shards=4), os3.name("source")
    os3.put(f"{wide}/_block/write")
    settings = {"number_of_shards": 1, "number_of_replicas": 0, "blocks.write": None}
    os3.post(f"{wide}/_shrink/{source}?wait_for_active_shards=1", {"settings": {"index": settings}})
    run = follow(programs, os3, source, os3.name("dest"))
    writer = Writer(os3, source, DOCUMENTS, seed=3)
    writer.change(300)
    await_sources(run, os3, os3.name("dest"), writer.current)


def test_index_that_joins_an_alias_is_followed(programs, os3):
    alias, dest = os3.name("logs"), os3.create("dest")
    os3.create("logs-1", {"a": {"n": 1}}, aliases={alias: {}})
    run = follow(programs, os3, alias, dest)
    os3.create("logs-0", {"b": {"n": 2}}, aliases={alias: {}})
    await_sources(run, os3, dest, {"a": {"n": 1}, "b": {"n": 2}})


def test_later_version_mends_a_reject(programs, os3):
    source = os3.create("source", {"a": {"n": "x"}, "b": {"n": "y"}}, mappings={"dynamic": False})
    dest = os3.create("dest", mappings={"properties": {"n": {"type": "integer"}}})
    run = follow(programs, os3, source, dest, max_failures=2)
    os3.load(source, {"a": {"n": 1}})
    os3.delete(f"{source}/_doc/b")
    wait_until(lambda: status(programs, run)["rejected"] == 0)
    result = run.stop(signal.SIGINT)
    assert os3.sources(dest) == {"a": {"n": 1}}
    assert result.rejects == [] and result.report["total"] == 2 and is_balanced(result.report)
