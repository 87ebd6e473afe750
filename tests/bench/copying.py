"""One copy into an index, as each contender does it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from support.catalogue import PRICE_SCRIPT, PRICE_SPLIT
from support.client import Cluster

from .results import OURS, Outcome
from .rig import SHARDS, Contenders, Rig, index_digest, settle
from .shapes import PRODUCTS, Shape

NATIVE, TUNED, FLOOR, ELASTICDUMP = "_reindex", "_reindex, tuned", "floor", "elasticdump, tuned"
FLOOR_WRITERS = 3


def native_reindex(cluster: Cluster, request: dict[str, Any], parameters: str = "") -> Any:
    reply = cluster.post(f"_reindex?{parameters}", request)
    assert not reply["failures"], reply["failures"][:3]
    return reply


@dataclass
class Copy:
    rig: Rig
    cluster: Cluster  # the destination's
    source: str
    expected: int
    remote: str | None = None  # the source's URL, if it is in another cluster
    query: Any = None
    shape: Shape = PRODUCTS
    shards: int = SHARDS
    replicas: int = 0
    transform: Any = field(default_factory=lambda: PRICE_SPLIT)
    script: str = PRICE_SCRIPT
    tuned_page: int = 5000
    # Contenders whose whole results must be equal. The others are held to the count and a sum.
    compared: tuple[str, ...] = (OURS, NATIVE)
    digests: dict[str, object] = field(default_factory=dict)
    sums: set[int] = field(default_factory=set)

    @property
    def dest(self) -> str:
        return self.cluster.name("dest")

    def prepare(self) -> None:
        self.cluster.exchange("DELETE", self.dest)
        # Otherwise the closing flush waits up to 10 s for a merge, for whoever left a segment too many.
        settings = {"number_of_replicas": self.replicas, "merge_on_flush.enabled": False}
        self.cluster.create("dest", shards=self.shards, mappings=self.shape.mappings, settings=settings)
        settle(self.cluster, self.dest)

    def request(self, **source: Any) -> dict[str, Any]:
        source["index"] = self.source
        if self.query:
            source["query"] = self.query
        if self.remote:
            source["remote"] = {"host": self.remote}
        return {"source": source, "dest": {"index": self.dest}}

    def job(self, **keys: Any) -> dict[str, Any]:
        return self.request() | {"transforms": [self.transform]} | keys

    def reindexd(self, **keys: Any) -> Any:
        return self.rig.reindexd(self.job(**keys), url=self.cluster.url).report

    def native(self, parameters: str = "", **source: Any) -> None:
        native_reindex(self.cluster, self.request(**source) | {"script": {"source": self.script}}, parameters)

    def set_replicas(self, count: int) -> None:
        if self.replicas:
            self.cluster.put(f"{self.dest}/_settings", {"number_of_replicas": count})

    def tuned(self) -> None:
        """Slices where they are allowed, large pages, and no replicas during the load."""
        self.set_replicas(0)
        if self.remote:
            self.native(size=2 * self.tuned_page)
        else:
            self.native("slices=auto", size=self.tuned_page)
        self.set_replicas(self.replicas)

    def floor(self, bulks: list[bytes]) -> None:
        """What no client can avoid: the source is scanned, unparsed, while ready-made bulks are sent."""

        def scan(slice: int) -> int:
            return sum(1 for _ in self.rig.os3.pages(self.source, slice={"id": slice, "max": self.shards}))

        with ThreadPoolExecutor(self.shards) as readers, ThreadPoolExecutor(FLOOR_WRITERS) as writers:
            pages = readers.map(scan, range(self.shards))
            list(writers.map(lambda body: self.cluster.bulk(self.dest, body), bulks))
            assert all(pages)

    def check(self, label: str) -> None:
        search = {"size": 0, "track_total_hits": True, "aggs": {"amount": {"sum": {"field": "amount"}}}}
        found = self.cluster.post(f"{self.dest}/_search", search)
        assert found["hits"]["total"]["value"] == self.expected, f"{label} wrote {found['hits']['total']}"
        self.sums.add(round(found["aggregations"]["amount"]["value"] * 100))
        assert len(self.sums) == 1, f"the amounts that {label} wrote differ from the others'"
        if label in self.compared and label not in self.digests:
            self.digests[label] = index_digest(self.cluster, self.dest)
            assert (
                len(set(self.digests.values())) == 1
            ), f"{' and '.join(self.digests)} wrote different documents"

    def usual_contenders(self) -> Contenders:
        return {OURS: self.reindexd, NATIVE: self.native, TUNED: self.tuned}

    def finish(self) -> None:
        settle(self.cluster, self.dest)

    def race(self, title: str, contenders: Contenders) -> Outcome:
        return self.rig.race(Outcome(title, self.expected), contenders, self.prepare, self.check, self.finish)
