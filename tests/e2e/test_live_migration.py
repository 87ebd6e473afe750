"""The price migration under an application that keeps writing and searching through the alias.

REINDEXD_TEST_DOCUMENTS sets the size of the catalogue. With `pytest -s` each test prints its figures.
"""

import os
import random
import threading
import time
from contextlib import contextmanager

import pytest
from support.catalogue import MAPPINGS, PRICE_SPLIT, products, with_price_split
from support.documents import compact
from support.fault_proxy import FaultProxy, is_bulk, matching, stall
from support.indices import holders, is_blocked, job_of, tuning_of
from support.programs import REINDEXCTL, is_balanced
from support.wait import PATIENCE, wait_until

SIZE = int(os.environ.get("REINDEXD_TEST_DOCUMENTS", 3000))
TIMEOUT = PATIENCE + SIZE / 200
RATE, BURST = 1000, 50


class Application:
    """Inserts, updates and deletes at RATE operations a second, and remembers what it was acknowledged."""

    def __init__(self, cluster, alias, dest, catalogue):
        self.cluster, self.alias, self.dest = cluster, alias, dest
        self.expected = {id: with_price_split(source) for id, source in catalogue.items()}
        self.ids = list(catalogue)
        self.random = random.Random(5)
        self.acknowledged = self.refused = self.searches = 0
        self.in_new_index = 0
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=work) for work in (self.keep_writing, self.keep_searching)]

    def operation(self):
        (kind,) = self.random.choices(["insert", "replace", "delete"], [3, 5, 2])
        if kind == "insert":
            self.ids.append(f"new{len(self.ids)}")
        id = self.ids[-1] if kind == "insert" else self.random.choice(self.ids)
        return id, None if kind == "delete" else {"price": f"{self.random.randrange(9999)}.25 EUR", "qty": 1}

    def write(self, operations):
        lines = []
        for id, source in operations:
            lines += [{"index": {"_id": id}}, source] if source else [{"delete": {"_id": id}}]
        reply = self.cluster.post(f"{self.alias}/_bulk", "".join(compact(line) + "\n" for line in lines))
        for (id, source), item in zip(operations, reply["items"]):
            (result,) = item.values()
            if "error" in result:
                assert result["error"]["type"] == "cluster_block_exception", result
                self.refused += 1
                continue
            self.acknowledged += 1
            switched = result["_index"] == self.dest
            self.in_new_index += switched
            if source:
                self.expected[id] = source if switched else with_price_split(source)
            else:
                self.expected.pop(id, None)

    def keep_writing(self):
        """A slow reply makes the next request larger, so the rate holds on a busy server."""
        due = time.monotonic()
        while not self.stopping.wait(max(0, due - time.monotonic())):
            count = min(BURST + int(RATE * max(0, time.monotonic() - due)), RATE)
            self.write([self.operation() for _ in range(count)])
            due += count / RATE

    def keep_searching(self):
        while not self.stopping.wait(0.05):
            reply = self.cluster.get(f"{self.alias}/_search?size=1")
            assert reply["_shards"]["failed"] == 0 and reply["hits"]["hits"]
            self.searches += 1

    def __enter__(self):
        self.began = time.monotonic()
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.seconds = time.monotonic() - self.began
        healthy = all(thread.is_alive() for thread in self.threads)
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        assert healthy, "a write or a search has failed"


@pytest.fixture
def application(os3):
    catalogue, alias = dict(products(SIZE)), os3.name("products")
    os3.create("v1", catalogue, shards=2, mappings=MAPPINGS, aliases={alias: {}})
    return Application(os3, alias, os3.name("v2"), catalogue)


def migration(os3, when):
    create = {"from_source": True, "settings": {"number_of_replicas": 1}}
    cutover = {"alias": os3.name("products"), "when": when}
    return job_of(os3.name("v1"), os3.name("v2"), create, transforms=[PRICE_SPLIT], cutover=cutover)


def finish(daemon, application):
    wait_until(lambda: daemon.finished_folder("prices"), "the migration", TIMEOUT)
    report = daemon.report("prices")
    assert report["state"] == "completed", report["error"]
    wait_until(lambda: application.in_new_index, "a write to the new index")
    return report


def check(os3, application, report):
    print(
        f"\nblocked for {report['cutover']['blocked_millis']} ms; {SIZE} documents; "
        f"{application.acknowledged / application.seconds:.0f} operations a second; "
        f"{application.refused} refused; {application.searches} searches"
    )
    assert is_balanced(report) and report["verify"]["ok"]
    assert list(holders(os3, application.alias)) == [application.dest] and is_blocked(os3, os3.name("v1"))
    assert tuning_of(os3, application.dest) == {
        "index.number_of_replicas": "1",
        "index.refresh_interval": None,
    }
    found, expected = os3.sources(application.dest), application.expected
    assert [id for id in found.keys() | expected.keys() if found.get(id) != expected.get(id)][:10] == []


@pytest.mark.threaded
def test_an_undisturbed_migration(start_daemon, os3, application):
    daemon = start_daemon(url=os3.url)
    with application:
        daemon.drop("prices", migration(os3, "auto"))
        report = finish(daemon, application)
    check(os3, application, report)


def test_the_daemon_is_killed_in_every_phase(start_daemon, os3, application):
    dest = application.dest

    def phase():
        return daemon.ctl("status", "prices", "--json").ok().json["phase"]

    @contextmanager
    def killed_in(name, match, skip=0):
        """The server carries the request out, and the worker dies before it hears so."""
        release = threading.Event()
        rule = proxy.on(match, stall(release, afterwards=True), skip=skip)
        if not daemon.process.running:
            daemon.start()
        yield
        wait_until(lambda: rule.fired or daemon.finished_folder("prices"), name, TIMEOUT)
        assert phase() == name
        daemon.process.kill()
        release.set()

    def ask_for_cutover():
        daemon.programs.spawn(REINDEXCTL, "cutover", "prices", "--config", daemon.config_path)

    following = threading.Event()
    with FaultProxy(os3.url) as proxy, application:
        daemon = start_daemon(url=proxy.url)
        with killed_in("plan", matching("^GET /_alias/")):
            daemon.drop("prices", migration(os3, "manual"))
        for name, match, skip in [
            ("prepare", matching(f"^PUT /{dest}$"), 0),
            ("copy", is_bulk, 1 + SIZE // 50_000),
            ("restore", matching(f"^PUT /{dest}/_settings"), 0),
            ("verify", matching(f"^POST /{dest}/_search"), 0),
        ]:
            with killed_in(name, match, skip):
                pass
        with killed_in("follow", lambda request: following.is_set() and is_bulk(request)):
            wait_until(lambda: phase() == "follow", "the job to follow", TIMEOUT)
            following.set()
        with killed_in("cutover", matching("/_block/write")):
            ask_for_cutover()
        with killed_in("cutover", matching("^POST /_aliases")):
            ask_for_cutover()
        daemon.start()
        report = finish(daemon, application)
    check(os3, application, report)
