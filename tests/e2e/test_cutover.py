"""Switching aliases to the new index, and back."""

import threading

import pytest
from support.documents import compact
from support.fault_proxy import FaultProxy, cut_reply, is_any, is_bulk, is_page, matching, refuse, stall
from support.indices import holders, is_blocked, job_of, mapped, tuning_of
from support.programs import REINDEXCTL
from support.standin import StandIn
from support.wait import wait_until

DOCUMENTS = {str(n): {"n": n, "kind": "a"} for n in range(30)}
BLOCK = matching("^PUT .*/_block/write")
SWITCH = matching("^POST /_aliases")


class Scene:
    """A source behind an alias, and a proxy to reach it by."""

    def __init__(self, programs, cluster, proxy):
        self.programs, self.cluster, self.proxy = programs, cluster, proxy
        self.alias, self.dest = cluster.name("live"), cluster.name("v2")
        self.source = cluster.create("v1", DOCUMENTS, shards=2, aliases={self.alias: {}})

    def job(self, cutover=None, **keys):
        return job_of(self.source, self.dest, cutover={"alias": self.alias} | (cutover or {}), **keys)

    def start(self, cutover=None, state=None, **keys):
        return self.programs.start(self.job(cutover, **keys), url=self.proxy.url, state=state)

    def run(self, cutover=None, **keys):
        return self.start(cutover, **keys).wait()

    def assert_switched(self):
        assert list(holders(self.cluster, self.alias)) == [self.dest]
        assert is_blocked(self.cluster, self.source) and not is_blocked(self.cluster, self.dest)
        assert self.cluster.sources(self.dest) == self.cluster.sources(self.source)

    def assert_source_serves(self):
        assert list(holders(self.cluster, self.alias)) == [self.source]
        self.cluster.load(self.alias, {"later": {"n": -1}})


@pytest.fixture
def scene(programs, os3):
    with FaultProxy(os3.url) as proxy:
        yield Scene(programs, os3, proxy)


def before(action):
    def fault(request, forward):
        action()
        return forward(request)

    return fault


@pytest.mark.threaded
@pytest.mark.parametrize("moment", [is_bulk, BLOCK], ids=["during the copy", "just before the block"])
def test_every_kind_of_change_is_across_after_the_cutover(programs, cluster, moment):
    def change():
        cluster.put(f"{scene.alias}/_doc/1", {"n": 100})
        cluster.delete(f"{scene.alias}/_doc/2")
        cluster.put(f"{scene.alias}/_doc/new", {"n": 101})
        cluster.delete(f"{scene.alias}/_doc/3")
        cluster.put(f"{scene.alias}/_doc/3", {"n": 102})

    with FaultProxy(cluster.url) as proxy:
        scene = Scene(programs, cluster, proxy)
        proxy.on(moment, before(change))
        summary = scene.run().ok().report["cutover"]
    # Without a refresh of the test's own: searches see it all from the moment of the switch.
    assert cluster.get(f"{scene.alias}/_count?q=n:[100+TO+*]")["count"] == 3
    scene.assert_switched()
    assert (summary["state"], summary["from"], summary["to"]) == ("switched", [scene.source], [scene.dest])
    assert summary["source_blocked"] and summary["blocked_millis"] > 0
    assert tuning_of(cluster, scene.dest)["index.refresh_interval"] is None


def test_aliases_keep_their_properties_there_and_back(scene, os3):
    writer, other = os3.name("writer"), os3.create("other", aliases={scene.alias: {}})
    os3.put(
        f"{scene.source}/_alias/{scene.alias}", {"filter": {"term": {"kind": "a"}}, "search_routing": "1,2"}
    )
    os3.put(f"{scene.source}/_alias/{writer}", {"is_write_index": True})
    os3.put(f"{scene.source}/_alias/{os3.name('forgotten')}")
    original = {alias: holders(os3, alias) for alias in (scene.alias, writer)}

    run = scene.run({"alias": [scene.alias, writer]}).ok()
    assert holders(os3, scene.alias) == {scene.dest: original[scene.alias][scene.source], other: {}}
    assert holders(os3, writer) == {scene.dest: {"is_write_index": True}}
    assert "forgotten" in str(run.report["notes"])
    assert len(scene.proxy.seen(SWITCH)) == 1

    scene.programs.steer(run, "rollback").ok()
    assert {alias: holders(os3, alias) for alias in original} == original
    assert not is_blocked(os3, scene.source) and not is_blocked(os3, scene.dest)
    assert run.report["cutover"]["state"] == "rolled_back"


def test_each_index_hands_its_alias_to_its_own_copy(programs, os3):
    alias = os3.name("logs")
    one = os3.create("1", DOCUMENTS, aliases={alias: {"is_write_index": False}})
    two = os3.create("2", DOCUMENTS, aliases={alias: {"is_write_index": True}})
    programs.run(job_of(alias, "{{_index}}-new", cutover={"alias": alias}), url=os3.url).ok()
    assert holders(os3, alias) == {
        f"{one}-new": {"is_write_index": False},
        f"{two}-new": {"is_write_index": True},
    }


def test_a_manual_cutover_waits_and_can_follow_a_rollback(scene, os3):
    run = scene.start({"when": "manual"})
    wait_until(
        lambda: '"following"' in scene.programs.steer(run, "status", "--json").stdout or not run.running
    )
    scene.assert_source_serves()
    scene.programs.steer(run, "cutover").ok()
    run.wait().ok()
    scene.assert_switched()

    scene.programs.steer(run, "rollback").ok()
    os3.delete(f"{scene.alias}/_doc/later")
    scene.programs.steer(run, "cutover").ok()
    scene.assert_switched()


@pytest.mark.parametrize("moment", ["earlier", "during the rollback"])
def test_a_rollback_does_not_drop_new_writes_unless_forced(scene, os3, moment):
    run = scene.run().ok()
    if moment == "earlier":
        os3.delete(f"{scene.alias}/_doc/1")
    else:
        scene.proxy.on(BLOCK, before(lambda: os3.delete(f"{scene.alias}/_doc/1")))
    assert "--force" in scene.programs.steer(run, "rollback").expect(1).output
    assert list(holders(os3, scene.alias)) == [scene.dest] and not is_blocked(os3, scene.dest)
    scene.programs.steer(run, "rollback", "--force").ok()
    scene.assert_source_serves()


def test_a_refused_switch_lifts_the_block_and_a_resume_completes_it(scene):
    scene.proxy.on(SWITCH, refuse(403))
    run = scene.run().expect(1)
    assert run.report["cutover"]["state"] == "abandoned"
    assert "not cut over" in scene.programs.steer(run, "rollback").expect(2).output
    scene.assert_source_serves()
    scene.run(state=run.state).ok()
    scene.assert_switched()


@pytest.mark.parametrize("request_kind", [BLOCK, SWITCH], ids=["block", "switch"])
def test_a_lost_reply_is_no_failure(scene, request_kind):
    rule = scene.proxy.on(request_kind, cut_reply(0))
    scene.run().ok()
    assert rule.fired
    scene.assert_switched()


def test_the_block_ends_at_max_block(scene, os3):
    def slow_down():
        os3.load(scene.alias, {"last": {"n": 0}})
        scene.proxy.on(is_bulk, refuse(429), times=None)

    rule = scene.proxy.on(BLOCK, before(slow_down))
    assert "max_block" in scene.run({"max_block": "3s"}, retry={"max": 1000}).expect(1).output
    assert rule.fired
    scene.assert_source_serves()


def test_nothing_is_blocked_when_catching_up_takes_longer_than_max_block(scene):
    assert "Nothing was blocked" in scene.run({"max_block": "1ms"}).expect(1).output
    assert not scene.proxy.seen(BLOCK)


@pytest.mark.parametrize("moment, switched", [(BLOCK, False), (SWITCH, True)], ids=["blocked", "switched"])
def test_a_crash_is_settled_by_where_the_aliases_point(scene, os3, moment, switched):
    release = threading.Event()
    scene.proxy.on(moment, stall(release, afterwards=True))
    run = scene.start()
    wait_until(lambda: scene.dest in holders(os3, scene.alias) if switched else is_blocked(os3, scene.source))
    run.kill()
    release.set()
    if switched:
        os3.put(f"{scene.alias}/_doc/1", {"n": 100})
        scene.run(state=run.state).ok()
        assert is_blocked(os3, scene.source) and os3.sources(scene.alias)["1"] == {"n": 100}
    else:
        scene.programs.steer(run, "cancel").ok()
        scene.assert_source_serves()


def test_somebody_elses_block_is_not_lifted(scene, os3):
    os3.put(f"{scene.source}/_block/write")
    scene.programs.steer(scene.run().ok(), "rollback").ok()
    assert is_blocked(os3, scene.source)


def test_open_rejects_forbid_it_unless_allowed(scene, os3):
    os3.load(scene.source, {"big": {"n": 1000}})
    keys = {"create": {"mappings": mapped(n="byte")}, "max_failures": 1}
    run = scene.run(**keys).expect(1)
    assert "allow_rejects" in run.output and not scene.proxy.seen(BLOCK)
    scene.run({"allow_rejects": True}, state=run.state, **keys).expect(3)
    assert list(holders(os3, scene.alias)) == [scene.dest]


def test_publishing_a_copy_does_not_freeze_the_source(scene, os3):
    alias = os3.name("test-data")
    yesterday = os3.create("yesterday", aliases={alias: {}})
    assert "block_source" in scene.run({"alias": alias}).expect(2).output
    assert not os3.exists(scene.dest)

    run = scene.run({"alias": alias, "block_source": False}).ok()
    assert list(holders(os3, alias)) == [scene.dest] and not scene.proxy.seen(BLOCK)
    scene.programs.steer(run, "rollback").ok()
    assert list(holders(os3, alias)) == [yesterday]


def test_a_cutover_to_another_cluster(programs, os2, os3):
    alias, dest = os2.name("live"), os3.name("v2")
    source = os2.create("v1", DOCUMENTS, aliases={alias: {"filter": {"term": {"kind": "a"}}}})
    job = job_of(source, dest, source_keys={"cluster": "old"}, dest_keys={"cluster": "default"})
    job["cutover"] = {"alias": alias, "block_source": True}
    guarded = {"clusters": {"old": {"url": os2.url, "read_only": True}}}
    assert "read_only" in programs.run(job, url=os3.url, config=guarded).expect(1).output
    assert not os3.exists(dest)

    run = programs.run(job, url=os3.url, config={"clusters": {"old": {"url": os2.url}}}).ok()
    assert holders(os3, alias) == {dest: holders(os2, alias)[source]} and is_blocked(os2, source)
    programs.steer(run, "rollback").ok()
    assert holders(os3, alias) == {} and not is_blocked(os2, source)


def test_an_index_gives_its_name_to_an_alias_only_with_consent_and_a_clone(scene, os3):
    both = {"alias": [scene.source, scene.alias], "replace_index": True}
    assert "replace_index" in scene.run({"alias": scene.source}).expect(2).output
    assert "would vanish" in scene.run(both | {"alias": scene.source}).expect(2).output
    scene.proxy.on(SWITCH, refuse(403))
    run = scene.run(both).expect(1)
    assert os3.indices() == [scene.source, scene.dest] and not is_blocked(os3, scene.source)

    clone = scene.run(both, state=run.state).ok().report["cutover"]["backups"][scene.source]
    assert list(holders(os3, scene.source)) == list(holders(os3, scene.alias)) == [scene.dest]
    assert os3.sources(clone) == os3.sources(scene.dest) == DOCUMENTS
    scene.programs.steer(run, "rollback").ok()
    assert list(holders(os3, scene.source)) == list(holders(os3, scene.alias)) == [clone]
    assert not is_blocked(os3, clone)


def test_guards_act_before_the_first_write(scene, os3):
    stream, other = os3.name("stream"), os3.create(
        "other", {"x": {}}, aliases={scene.alias: {"routing": "1"}}
    )
    os3.put(f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}})
    os3.put(f"_data_stream/{stream}")
    blocking = {"alias": scene.alias, "block_source": True}
    for job, words in [
        (scene.job(max_docs=5), "max_docs"),
        (scene.job(source_keys={"slice": {"id": 0, "max": 2}}), "source.slice"),
        (scene.job({"alias": stream}), "data stream"),
        (job_of(stream, scene.dest, cutover=blocking), "data stream"),
        (job_of(scene.source, stream, cutover=blocking, dest_keys={"op_type": "create"}), "data stream"),
        (scene.job({"alias": other, "replace_index": True}), "none that the job copies"),
        (scene.job({"alias": scene.dest, "block_source": True}), "both the alias and the destination"),
        (job_of(f"{scene.source},{other}", scene.dest, cutover=blocking), "different filters or routing"),
    ]:
        assert words in scene.programs.run(job, url=scene.proxy.url).expect(2).output
    assert not scene.proxy.seen(lambda request: request.method == "PUT" or is_bulk(request))


def test_a_server_without_the_block_call_is_watched_until_it_is_quiet(programs, os3):
    alias, dest = os3.name("live"), os3.name("v2")
    with StandIn(os3, "7.4.2") as server:
        source = server.create("v1", mapped(n="long"), [], aliases={alias: {}})
        programs.run(job_of(source, dest, cutover={"alias": alias}), url=server.url).ok()
        assert server.refusals == [] and len(server.seen(matching("_stats/indexing"))) >= 2
    assert list(holders(os3, alias)) == [dest] and is_blocked(os3, source)


@pytest.mark.parametrize("lost", ["source", "destination"])
def test_what_can_be_undone_is_undone_when_one_cluster_is_lost(programs, os2, os3, lost):
    source, dest, release = os2.create("v1", DOCUMENTS), os3.name("v2"), threading.Event()
    job = job_of(source, dest, source_keys={"cluster": "old"}, dest_keys={"cluster": "default"})
    job["cutover"] = {"alias": os3.name("live"), "block_source": True}
    job["dest"]["create"] = {"settings": {"number_of_replicas": 1}}

    def is_changed():
        if lost == "destination":
            return is_blocked(os2, source)
        return os3.exists(dest) and tuning_of(os3, dest)["index.refresh_interval"] == "-1"

    with FaultProxy(os2.url) as old, FaultProxy(os3.url) as new:
        old.on(BLOCK if lost == "destination" else is_page, stall(release, afterwards=True), times=None)
        options = {"url": new.url, "config": {"clusters": {"old": {"url": old.url}}}}
        run = programs.start(job, **options)
        wait_until(is_changed)
        run.kill()
        release.set()
        (new if lost == "destination" else old).on(is_any, refuse(401), times=None)
        programs.run(job, state=run.state, **options).expect(1)
    assert not is_changed()


def test_a_daemon_killed_during_a_rollback_finishes_it(scene, start_daemon, os3):
    daemon, release = start_daemon(url=scene.proxy.url), threading.Event()
    assert daemon.report(daemon.drop("job", scene.job()))["state"] == "completed"
    scene.proxy.on(BLOCK, stall(release, afterwards=True))
    scene.programs.spawn(REINDEXCTL, "rollback", "job", "--config", daemon.config_path)
    wait_until(lambda: is_blocked(os3, scene.dest))
    daemon.process.kill()
    release.set()
    daemon.start()
    wait_until(lambda: not is_blocked(os3, scene.source) and not is_blocked(os3, scene.dest))
    scene.assert_source_serves()


def start_slow_write(cluster, index):
    """Returns once a bulk that takes a while is at work on the shard. Gives the thread that awaits it."""
    work = "for (int i = 0; i < 100000; i++) ctx._source.kind = 'a' + i; ctx._source.n += 1"
    updates = (compact({"update": {"_id": "0"}}) + "\n" + compact({"script": work}) + "\n") * 100
    thread = threading.Thread(target=cluster.bulk, args=(index, updates.encode()))
    thread.start()
    wait_until(lambda: cluster.get(f"{index}/_source/0")["n"] > 0, "the write to begin")
    return thread


def test_a_write_in_flight_at_the_block_is_not_lost(scene, os3):
    scene.proxy.on(BLOCK, before(lambda: start_slow_write(os3, scene.source)))
    scene.run({"max_block": "10m"}).ok()
    assert os3.sources(scene.alias)["0"]["n"] == 100


def test_a_block_that_still_waits_for_a_write_is_lifted_too(scene, os3):
    writes = []

    def hang_up_early(request, forward):
        writes.append(start_slow_write(os3, scene.source))
        writes.append(threading.Thread(target=forward, args=(request,)))
        writes[-1].start()
        wait_until(lambda: is_blocked(os3, scene.source))
        return refuse(401)(request, forward)

    scene.proxy.on(BLOCK, hang_up_early)
    scene.run({"max_block": "10m"}).expect(1)
    for thread in writes:
        thread.join()
    scene.assert_source_serves()
