"""No replicas and no refresh during a load, and the way back however the load ends."""

import os
import signal
import threading
from contextlib import contextmanager

import pytest
from support.client import Cluster
from support.fault_proxy import FaultProxy, is_bulk, matching, refuse, stall
from support.indices import TUNED, answer, job_of, mapped, settings_of, tuning_of
from support.wait import wait_until

DOCUMENTS = {str(n): {"n": n} for n in range(50)}
OWN = {"index.number_of_replicas": "2", "index.refresh_interval": "3s"}
THROTTLED = {"requests_per_second": 100_000}  # which makes even a small load worth tuning for


@pytest.fixture
def proxy(os3):
    with FaultProxy(os3.url) as running:
        yield running


@contextmanager
def first_bulk_held(proxy):
    """Gives a function that waits for it."""
    release = threading.Event()
    rule = proxy.on(is_bulk, stall(release, afterwards=True))
    try:
        yield lambda: wait_until(lambda: rule.fired, "the first bulk")
    finally:
        release.set()


@pytest.mark.parametrize("exists", [False, True], ids=["missing", "empty"])
@pytest.mark.parametrize("ending", ["completion", "crash", "worker crash", "cancel"])
def test_tuning_is_undone(programs, os3, proxy, exists, ending):
    source, dest = os3.create(
        "a", DOCUMENTS, settings={"number_of_replicas": 2, "refresh_interval": "3s"}
    ), os3.name("b")
    if exists:
        os3.put(dest, {"settings": OWN})
    with first_bulk_held(proxy) as reached:
        run = programs.start(job_of(source, dest), url=proxy.url)
        reached()
        assert tuning_of(os3, dest) == TUNED
        if ending == "crash":
            run.kill()
            run = programs.start(job_of(source, dest), url=proxy.url, state=run.state)
        elif ending == "worker crash":
            os.kill(run.worker_pid(), signal.SIGKILL)
        elif ending == "cancel":
            run.popen.send_signal(signal.SIGINT)
    if ending == "cancel":
        run.wait()
    else:
        run.wait().ok()
    assert tuning_of(os3, dest) == OWN


def test_a_failure_undoes_it_and_a_resume_tunes_again(programs, os3, proxy):
    source, dest = os3.create("a", DOCUMENTS), os3.name("b")
    os3.put(dest, {"settings": {"auto_expand_replicas": "0-1"}})
    proxy.on(is_bulk, refuse(401))
    run = programs.run(job_of(source, dest), url=proxy.url).expect(1)
    assert settings_of(os3, dest)["index.auto_expand_replicas"] == "0-1"
    assert tuning_of(os3, dest)["index.refresh_interval"] is None

    os3.put(f"{dest}/_settings", OWN | {"index.auto_expand_replicas": "false"})
    with first_bulk_held(proxy) as reached:
        resumed = programs.start(job_of(source, dest), url=proxy.url, state=run.state)
        reached()
        assert tuning_of(os3, dest) == TUNED
    resumed.wait().ok()
    assert tuning_of(os3, dest) == OWN


def test_a_setting_changed_by_hand_during_the_load_stays(programs, os3, proxy):
    source, dest = os3.create("a", DOCUMENTS), os3.name("b")
    with first_bulk_held(proxy) as reached:
        run = programs.start(job_of(source, dest, {"settings": OWN}), url=proxy.url)
        reached()
        os3.put(f"{dest}/_settings", {"index.refresh_interval": "1m"})
    run.wait().ok()
    assert tuning_of(os3, dest) == OWN | {"index.refresh_interval": "1m"}


def test_cancelling_a_crashed_job_undoes_it(programs, os3, proxy):
    source, dest = os3.create("a", DOCUMENTS), os3.name("b")
    with first_bulk_held(proxy) as reached:
        run = programs.start(job_of(source, dest, {"settings": OWN}), url=proxy.url)
        reached()
        run.kill()
    programs.steer(run, "cancel").ok()
    assert tuning_of(os3, dest) == OWN


@pytest.mark.parametrize("reason", ["documents", "alias", "template alias", "off", "brief"])
def test_where_an_index_is_not_tuned(programs, os3, proxy, reason):
    source, dest = os3.create("a", DOCUMENTS), os3.name("b")
    aliases, keys = {os3.name("alias"): {}}, {} if reason == "brief" else THROTTLED
    if reason == "documents":
        os3.create("b", settings={"refresh_interval": "1h"})
        os3.load(dest, {"unrefreshed": {"n": 0}}, refresh=False)
    elif reason == "alias":
        os3.create("b", aliases=aliases)
    elif reason == "template alias":
        os3.put(f"_index_template/{dest}", {"index_patterns": [dest], "template": {"aliases": aliases}})
    programs.run(job_of(source, dest, dest_keys={"tune": reason != "off"}, **keys), url=proxy.url).ok()
    assert not proxy.seen(lambda request: b'refresh_interval":"-1' in request.body)


@pytest.mark.parametrize(("matches", "tuned"), [(1, False), (25, True)])
def test_a_query_is_tuned_for_by_what_it_takes(programs, os3, proxy, matches, tuned):
    source = os3.create("a", DOCUMENTS)
    size = {"primaries": {"docs": {"count": len(DOCUMENTS)}, "store": {"size_in_bytes": 200 * 2**20}}}
    proxy.on(matching("_stats/docs,store$"), answer({"indices": {source: size}}))
    job = job_of(source, os3.name("b"), {"settings": {"number_of_replicas": 0}})
    job["source"]["query"] = {"range": {"n": {"lt": matches}}}
    assert programs.run(job, url=proxy.url).ok().report["created"] == matches
    assert bool(proxy.seen(lambda request: b'refresh_interval":"-1' in request.body)) == tuned


def test_an_index_in_use_is_refreshed_only_at_the_end(programs, os3, proxy):
    dest = os3.create("b", {"own": {"n": 0}})
    programs.run(job_of(os3.create("a", DOCUMENTS), dest), url=proxy.url).ok()
    assert len(proxy.seen(matching(f"{dest}/_refresh"))) == 1


def test_a_server_that_refuses_tuning_costs_a_note(programs, os3, proxy):
    source, dest = os3.create("a", DOCUMENTS), os3.create("b", mappings=mapped(n="long"))
    proxy.on(matching("^PUT .*/_settings"), refuse(403), times=None)
    assert "not tuned" in str(
        programs.run(job_of(source, dest, **THROTTLED), url=proxy.url).ok().report["notes"]
    )

    rule = proxy.on(lambda request: b'refresh_interval":"-1' in request.body, refuse(400))
    programs.run(job_of(source, os3.name("c"), **THROTTLED), url=proxy.url).ok()
    assert rule.fired and os3.sources(os3.name("c")) == DOCUMENTS


@pytest.mark.parametrize("meeting", ["creation", "load"])
def test_hosts_that_share_a_job_restore_the_original(programs, os3, proxy, meeting):
    source, dest = os3.create("a", DOCUMENTS, shards=2), os3.name("b")
    jobs = [
        job_of(source, dest, {"settings": OWN}, source_keys={"slice": {"id": n, "max": 2}}) for n in (0, 1)
    ]
    may_create = threading.Event()
    with FaultProxy(os3.url) as late_proxy, first_bulk_held(late_proxy) as late_loads:
        with first_bulk_held(proxy) as early_loads:
            if meeting == "creation":
                rule = late_proxy.on(matching(f"^PUT /{dest}$"), stall(may_create))
                late = programs.start(jobs[1], url=late_proxy.url)
                wait_until(lambda: rule.fired)
            early = programs.start(jobs[0], url=proxy.url)
            early_loads()
            may_create.set()
            if meeting == "load":
                late = programs.start(jobs[1], url=late_proxy.url)
            late_loads()
        early.wait().ok()
        late.kill()
        programs.run(jobs[1], url=late_proxy.url, state=late.state).ok()
    assert tuning_of(os3, dest) == OWN
    assert os3.sources(dest) == DOCUMENTS


def test_replicas_are_awaited_only_where_they_can_come(programs, two_nodes):
    cluster = Cluster(two_nodes[0].url, "replicas-")
    source = cluster.create("a", DOCUMENTS)
    for replicas, status in (1, "green"), (2, "yellow"):
        dest = cluster.name(f"b{replicas}")
        run = programs.run(
            job_of(source, dest, {"settings": {"number_of_replicas": replicas}}), url=cluster.url
        ).ok()
        health = cluster.get(f"_cluster/health/{dest}")
        assert (health["status"], health["active_shards"]) == (status, 2)
        assert ("no node can take" in str(run.report.get("notes"))) == (status == "yellow")
