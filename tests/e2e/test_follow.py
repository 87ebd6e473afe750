"""Following a live source: inserts, updates and deletes keep arriving."""

import os
import signal

import pytest
from support.documents import doc
from support.fault_proxy import FaultProxy, matching
from support.interruption import Writer
from support.programs import is_balanced
from support.wait import wait_until

DOCUMENTS = {str(n): {"n": n} for n in range(2500)}


def follow(programs, cluster, source, dest, source_keys=None, dest_keys=None, **keys):
    job = {"source": {"index": source} | (source_keys or {}), "dest": {"index": dest} | (dest_keys or {})}
    run = programs.start(job | {"follow": True} | keys, url=cluster.url)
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
@pytest.mark.parametrize(
    "keys, dest_keys",
    [({}, {}), ({"min_score": 0}, {}), ({"min_score": 0}, {"version_type": "external"})],
    ids=["cursor", "rescan", "rescan with versions"],
)
def test_changes_arrive_and_are_counted_apart(programs, cluster, keys, dest_keys):
    source, dest = cluster.create("source", DOCUMENTS, shards=2), cluster.name("dest")
    run = follow(programs, cluster, source, dest, keys, dest_keys)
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


def test_a_rescan_counts_only_what_changed(programs, os3):
    documents = {"skipped": {"skip": 1}, "deleted": {"delete": 1}, "taken": {"n": 1}, "copied": {"n": 1}}
    source = os3.create("source", documents | {"rejected": {"n": "x"}}, mappings={"dynamic": False})
    dest = os3.create("dest", {"taken": {"n": 0}})
    transforms = [
        {"filter": {"when": {"field": field, "exists": True}, "op": op}}
        for field, op in (("skip", "noop"), ("delete", "delete"))
    ]
    keys = {"transforms": transforms, "conflicts": "proceed", "max_failures": 1}
    run = follow(programs, os3, source, dest, {"min_score": 0}, {"op_type": "create"}, **keys)
    os3.load(source, {"skipped": {"skip": 2}, "taken": {"n": 2}})
    expected = {"taken": {"n": 0}, "copied": {"n": 1}}
    for round in "abc":
        os3.load(source, {round: {}})
        expected[round] = {}
        await_sources(run, os3, dest, expected)

    wait_until(lambda: status(programs, run)["changes"]["created"] == 3)
    changes = run.stop(signal.SIGINT).report["changes"]
    assert [changes[key] for key in ("total", "noops", "version_conflicts", "deleted")] == [5, 1, 1, 0]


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


def test_an_index_that_has_no_mapping_yet_is_followed(programs, cluster):
    source, dest = cluster.name("source"), cluster.create("dest")
    cluster.put(source)
    run = follow(programs, cluster, source, dest)
    cluster.load(source, {"a": {"n": 1}})
    await_sources(run, cluster, dest, {"a": {"n": 1}})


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


@pytest.mark.parametrize("version_type", ["internal", "external"])
@pytest.mark.parametrize("shards", [1, 4])
def test_new_routing_leaves_one_copy(programs, os3, shards, version_type):
    source = os3.create("source", [doc(str(n), {"v": 1}, routing="old") for n in range(5)], shards=4)
    dest = os3.create("dest", shards=shards)
    run = follow(programs, os3, source, dest, dest_keys={"version_type": version_type})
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


@pytest.mark.parametrize("paused_first", [False, True])
def test_cancelling_hands_over_the_pipeline_that_the_copy_did_without(programs, os3, paused_first):
    pipeline, dest = os3.name("stamp"), os3.name("dest")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"append": {"field": "stamps", "value": "x"}}]})
    source = os3.create("source", {"a": {}}, settings={"default_pipeline": pipeline})
    run = follow(programs, os3, source, dest)
    if paused_first:
        programs.steer(run, "pause").ok()
        wait_until(lambda: status(programs, run)["state"] == "paused")
    programs.steer(run, "cancel").ok()
    run.wait().expect(1)
    os3.load(dest, {"direct": {}})

    os3.load(source, {"b": {}})
    job = {"source": {"index": source}, "dest": {"index": dest}, "follow": True}
    run = programs.start(job, url=os3.url, state=run.state)
    await_sources(run, os3, dest, {id: {"stamps": ["x"]} for id in ("a", "b", "direct")})


@pytest.mark.crashes
def test_later_version_of_a_document_that_crashed_a_plugin(programs, os3):
    source, dest = os3.create("source", {"a": {"fault": "crash"}}), os3.create("dest")
    run = follow(programs, os3, source, dest, transforms=[{"misbehave": {}}], max_failures=1)
    os3.load(source, {"a": {}})
    await_sources(run, os3, dest, {"a": {"seen": True}})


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


def test_new_document_with_an_old_id_and_version_arrives(programs, os3):
    source, dest = os3.create("source", {"a": {"n": 1}}, settings={"gc_deletes": "0s"}), os3.name("dest")
    run = follow(programs, os3, source, dest, dest_keys={"version_type": "external"})
    worker = run.worker_pid()
    os.kill(worker, signal.SIGSTOP)
    os3.delete(f"{source}/_doc/a")
    wait_until(lambda: os3.exchange("PUT", f"{source}/_doc/a?version=1&version_type=external", {})[0] == 201)
    os.kill(worker, signal.SIGCONT)
    await_sources(run, os3, dest, {"a": {}})


def test_verification_allows_for_routings_that_keep_changing(programs, os3):
    ids = [str(n) for n in range(8)]
    source = os3.create("source", [doc(id, {}, routing="old") for id in ids])

    def reroute_one(request, forward):
        os3.put(f"{source}/_doc/{ids.pop()}?routing=new", {})
        return forward(request)

    with FaultProxy(os3.url) as proxy:
        proxy.on(matching(rf"{source}/_stats/docs,store\?level=shards"), reroute_one, times=len(ids))
        run = follow(programs, proxy, source, os3.name("dest"), verify="full")
        wait_until(lambda: [d.routing for d in os3.dump(os3.name("dest"))] == ["new"] * 8)
        assert run.running


def test_retention_may_delete_an_index_that_was_read(programs, os3):
    for day in "123":
        os3.create(f"logs-{day}", {day: {}})
    dest = os3.create("dest")

    def delete_first(request, forward):
        os3.delete(os3.name("logs-1"))
        return forward(request)

    with FaultProxy(os3.url) as proxy:
        run = follow(programs, proxy, os3.name("logs-*"), dest)
        rule = proxy.on(matching("/_stats/docs"), delete_first)
        wait_until(lambda: rule.fired)
        os3.load(os3.name("logs-3"), {"4": {}})
        await_sources(run, os3, dest, dict.fromkeys("1234", {}))

        worker = run.worker_pid()
        os.kill(worker, signal.SIGSTOP)
        os3.delete(os3.name("logs-2"))
        os3.load(os3.name("logs-3"), {"5": {}})
        os.kill(worker, signal.SIGKILL)
        await_sources(run, os3, dest, dict.fromkeys("12345", {}))
        assert sum("has been deleted" in note for note in run.stop(signal.SIGINT).report["notes"]) == 2


def test_index_that_joins_before_a_cutover_may_not_overwrite(programs, os3):
    alias, dest = os3.name("logs"), os3.create("dest")
    os3.create("logs-1", {"a": {"n": 1}}, aliases={alias: {}})
    run = follow(programs, os3, alias, dest, follow=False, cutover={"alias": alias, "when": "manual"})
    os3.put(f"{os3.create('logs-2', {'a': {'n': 2}})}/_alias/{alias}")
    wait_until(lambda: not run.running or os3.sources(dest) != {"a": {"n": 1}})
    assert os3.sources(dest) == {"a": {"n": 1}}
    assert "an earlier document and" in run.wait().expect(1).report["error"]


def test_cutover_after_retention_deleted_a_source(programs, os3):
    alias, dest = os3.name("logs"), os3.create("dest")
    first, _ = (os3.create(f"logs-{day}", {day: {}}, aliases={alias: {}}) for day in "12")
    run = follow(programs, os3, alias, dest, follow=False, cutover={"alias": alias, "when": "manual"})
    os3.delete(first)
    programs.steer(run, "cutover").ok()
    assert list(os3.get(f"_alias/{alias}")) == [dest] and os3.sources(dest) == {"1": {}, "2": {}}
