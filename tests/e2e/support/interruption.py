"""Catching a job half-way, and a source that changes under it."""

import json
import random
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .client import Cluster
from .documents import compact
from .fault_proxy import FaultProxy, is_bulk, stall
from .wait import wait_until

QUICK_RETRY = {"max": 200, "initial": "5ms", "max_wait": "100ms"}


def checkpointed(folder: Path) -> int:
    """How many documents the last checkpoint counts. The worker keeps the database to itself."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for file in folder.glob("state.db*"):
                shutil.copy(file, scratch)
            with closing(sqlite3.connect(Path(scratch, "state.db"))) as database:
                (books,) = database.execute("SELECT value FROM entries WHERE key = ?", [b"books"]).fetchone()
        except (OSError, TypeError, sqlite3.Error):
            return 0
    return int(json.loads(books)["copy"]["total"])


def rule_out_sweeps(cluster: Cluster, index: str) -> None:
    """Leave so many deleted documents in the index that it is read by windows."""
    cluster.put(f"{index}/_mapping", {"properties": {"filler": {"type": "nested"}}})
    cluster.load(index, {f"filler{n}": {"filler": [{}] * 30} for n in range(20)})
    cluster.post(
        f"{index}/_delete_by_query?refresh", {"query": {"ids": {"values": [f"filler{n}" for n in range(20)]}}}
    )


@contextmanager
def halted(proxy: FaultProxy, bulks: int) -> Iterator[Any]:
    """After so many bulks the rest are carried out but not answered. Gives a function that waits until
    that has happened and the first ones are in the checkpoint of the job in a folder."""
    release = threading.Event()
    rule = proxy.on(is_bulk, stall(release, afterwards=True), skip=bulks, times=None)
    try:
        yield lambda folder: wait_until(lambda: rule.fired and checkpointed(folder), "a checkpoint")
    finally:
        proxy.rules.remove(rule)
        release.set()


class Writer:
    """Updates, deletes and inserts at random, and remembers every version that it was acknowledged."""

    def __init__(
        self,
        cluster: Cluster,
        index: str,
        documents: dict[str, Any],
        seed: int,
        may_write: Callable[[], object] = lambda: True,
    ) -> None:
        self.may_write = may_write
        self.cluster = cluster
        self.index = index
        self.random = random.Random(seed)
        self.current = dict(documents)
        self.versions = {id: [source] for id, source in documents.items()}
        self.lasting = set(documents)  # those that have existed throughout
        self.serial = 0
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.keep_writing)

    def change(self, count: int) -> None:
        lines = []
        for id in self.random.sample(sorted(self.versions), count):
            self.serial += 1
            kind = self.random.choices(["update", "delete", "insert"], [7, 2, 1])[0]
            if kind == "delete":
                lines.append(compact({"delete": {"_id": id}}))
                self.current.pop(id, None)
                self.lasting.discard(id)
                continue
            source = self.versions[id][-1] | {"serial": self.serial}
            id = f"new{self.serial}" if kind == "insert" else id
            lines += [compact({"index": {"_id": id}}), compact(source)]
            self.current[id] = source
            self.versions.setdefault(id, []).append(source)
        self.cluster.bulk(self.index, ("\n".join(lines) + "\n").encode())

    def keep_writing(self) -> None:
        while not self.stopping.wait(0.03):
            if self.may_write():
                self.change(10)

    def __enter__(self) -> "Writer":
        self.thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        alive = self.thread.is_alive()
        self.stopping.set()
        self.thread.join()
        assert alive, "the writer has failed"
