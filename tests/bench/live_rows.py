"""Migrations of a source that is being written to."""

import itertools
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from support.catalogue import PRICE_SCRIPT, products
from support.client import Cluster, bulk_bodies
from support.wait import wait_until

from .copying import TUNED, Copy, native_reindex
from .results import OURS, Outcome
from .rig import Rig, settle, timed

WRITE_INTERVAL, WRITE_BATCH = 0.02, 20  # a thousand documents a second


def total_quantity(cluster: Cluster, index: str) -> Any:
    search = {"size": 0, "aggs": {"qty": {"stats": {"field": "qty"}}}}
    return cluster.post(f"{index}/_search", search)["aggregations"]


def writes_so_far(cluster: Cluster, index: str) -> int:
    return int(cluster.get(f"{index}/_stats/indexing")["_all"]["primaries"]["indexing"]["index_total"])


class CatchUp:
    """A following job and native's external versions each keep a copy of one source."""

    def __init__(self, rig: Rig, count: int, changed: int) -> None:
        self.rig, self.cluster, self.changed = rig, rig.os3, changed
        self.copy = Copy(rig, self.cluster, rig.writable_source(count), count)
        self.copy.prepare()
        self.job = rig.programs.start(self.copy.job(follow=True), url=self.cluster.url)
        self.await_state("following")
        settle(self.cluster, self.copy.dest)

    def steer(self, command: str) -> None:
        self.rig.programs.ctl(command, "--state", self.job.state).ok()

    def await_state(self, state: str) -> None:
        def reached() -> bool:
            assert self.job.running, self.job.stderr
            return bool(
                self.rig.programs.ctl("status", "--state", self.job.state, "--json").json.get("state")
                == state
            )

        wait_until(reached, f"the state {state}", 60 + self.copy.expected / 5000)

    def change_source(self, seed: int) -> None:
        self.steer("pause")
        self.await_state("paused")
        numbers = random.Random(seed).sample(range(self.copy.expected), self.changed)
        changes = [
            (f"p{number}", source) for number, (_, source) in zip(numbers, products(self.changed, seed))
        ]
        self.cluster.load(self.copy.source, changes)

    def reindexd(self) -> None:
        goal = writes_so_far(self.cluster, self.copy.dest) + self.changed
        self.steer("resume")
        while writes_so_far(self.cluster, self.copy.dest) < goal:
            assert self.job.running, self.job.stderr
            time.sleep(0.01)

    def native(self, dest: str) -> None:
        request = self.copy.request(size=5000) | {"conflicts": "proceed", "script": {"source": PRICE_SCRIPT}}
        request["dest"] = {"index": dest, "version_type": "external"}
        native_reindex(self.cluster, request, "slices=auto")

    def measure(self, outcome: Outcome, label: str, with_native: bool) -> None:
        contenders = {label: (self.reindexd, self.copy.dest)}
        if with_native:
            dest = self.cluster.create("native", shards=self.copy.shards, mappings=self.copy.shape.mappings)
            self.native(dest)
            settle(self.cluster, dest)
            contenders[TUNED] = (partial(self.native, dest), dest)
        for turn in range(self.rig.repeats):
            self.change_source(seed=turn + 2)
            for name, (catch_up, dest) in contenders.items():
                outcome.add(name, timed(catch_up) + timed(partial(settle, self.cluster, dest)))
                assert total_quantity(self.cluster, dest) == total_quantity(
                    self.cluster, self.copy.source
                ), name
        self.job.stop()


def catch_up(rig: Rig) -> Outcome:
    outcome = Outcome("Catch up after 1% changed", rig.documents)
    smaller = f"{OURS}, 1/10 the index"
    CatchUp(rig, rig.documents, rig.share(100)).measure(outcome, OURS, with_native=True)
    CatchUp(rig, rig.share(10), rig.share(100)).measure(outcome, smaller, with_native=False)
    outcome.faster(TUNED, 10)
    outcome.within(smaller, 1.5)
    return outcome


def write_through(cluster: Cluster, alias: str, stop: threading.Event) -> Iterator[tuple[float, int]]:
    """When each bulk was answered, and how many of its new documents were accepted."""
    sources = [source for _, source in products(WRITE_BATCH)]
    for turn in itertools.count():
        start = time.monotonic()
        (body,) = bulk_bodies({f"live{turn}-{number}": source for number, source in enumerate(sources)})
        items = cluster.post(f"{alias}/_bulk", body)["items"]
        yield time.monotonic(), sum(item["index"]["status"] == 201 for item in items)
        if stop.wait(max(0, start + WRITE_INTERVAL - time.monotonic())):
            return


def blocked_seconds(rig: Rig, count: int) -> float:
    """As a writer sees it: from its last success before the first refusal to its next one."""
    cluster, alias = rig.os3, rig.os3.name("alias")
    copy = Copy(rig, cluster, rig.writable_source(count), count)
    copy.prepare()
    cluster.put(f"{copy.source}/_alias/{alias}")
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: list(write_through(cluster, alias, stop)))
        try:
            copy.reindexd(cutover={"alias": alias})
            time.sleep(10 * WRITE_INTERVAL)
        finally:
            stop.set()
    replies = writer.result()
    assert list(cluster.get(f"_alias/{alias}")) == [copy.dest]
    assert cluster.count(alias) == count + sum(accepted for _, accepted in replies)
    rig.clean()
    successes = [turn for turn, (_, accepted) in enumerate(replies) if accepted == WRITE_BATCH]
    gaps = [replies[b][0] - replies[a][0] for a, b in zip(successes, successes[1:]) if b > a + 1]
    return max(gaps, default=0)


def cutover(rig: Rig) -> Outcome:
    outcome = Outcome("Writes blocked by a cutover, at 1,000 writes a second", rig.documents)
    for count in (rig.share(10), rig.documents):
        label = f"{count:,} documents"
        for _ in range(rig.repeats):
            outcome.add(label, blocked_seconds(rig, count))
        outcome.under(label, 2)
    return outcome
