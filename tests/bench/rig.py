"""What the rows work with: servers, data that is kept between runs, and ways to run and time contenders."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from support.client import Cluster, bulk_bodies
from support.documents import Document, write_hits
from support.opensearch import running_nodes, server_url
from support.programs import REINDEXCTL, ROOT, Programs, Result

from .results import Outcome
from .shapes import PRODUCTS, Shape

KEPT = ROOT / "build-bench"
KEPT_PREFIX = "reindexd-bench-"
SCRATCH_PREFIX = f"{KEPT_PREFIX}scratch-"
HEAP = "3g"
SHARDS = 2

ELASTICDUMP_PACKAGE = "elasticdump@6.125.1"
# Left to its defaults, it limits itself to about a hundred documents a second.
ELASTICDUMP_TUNING = (
    "--limit=10000 --noRefresh --concurrency=4 --concurrencyInterval=1 --intervalCap=1000"
    " --throttleInterval=0 --quiet"
).split()
ELASTICDUMP_PRICE_SPLIT = (
    "--transform=const [amount, currency] = doc._source.price.split(' '); delete doc._source.price;"
    " doc._source.amount = Number(amount); doc._source.currency = currency"
)

Contenders = dict[str, Callable[[], object]]


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def digest(hits: Iterable[Any]) -> tuple[int, int]:
    """The number of hits, and a hash that ignores their order and the order of their keys."""
    hashes = [hash((hit["_id"], json.dumps(hit["_source"], sort_keys=True))) for hit in hits]
    return len(hashes), sum(hashes)


def loads_floats(text: str | bytes) -> Any:
    return json.loads(text, parse_int=float)


def index_digest(cluster: Cluster, index: str) -> tuple[int, int]:
    return digest(hit for page in cluster.pages(index) for hit in loads_floats(page)["hits"]["hits"])


def settle(cluster: Cluster, index: str) -> None:
    """A copy counts as done once it is searchable, on disk and replicated."""
    cluster.get(f"_cluster/health/{index}?wait_for_status=green&timeout=10m")
    cluster.refresh(index)
    cluster.post(f"{index}/_flush")


class Rig:
    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.documents = self.repeats = 0
        self.clusters: list[Cluster] = []
        self.programs = self.programs_under(KEPT)
        self.memory_programs = self.programs_under(Path("/dev/shm"))

    def programs_under(self, parent: Path) -> Programs:
        folder = self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent))
        programs = Programs(Path(folder))
        self.cleanup.callback(programs.close)
        return programs

    def adopt(self, url: str) -> Cluster:
        self.clusters.append(Cluster(url, SCRATCH_PREFIX))
        self.clusters[-1].clean()
        return self.clusters[-1]

    @cached_property
    def os3(self) -> Cluster:
        return self.adopt(self.cleanup.enter_context(server_url(3, HEAP)))

    @cached_property
    def os2(self) -> Cluster:
        return self.adopt(self.cleanup.enter_context(server_url(2, HEAP)))

    @cached_property
    def two_nodes(self) -> Cluster:
        return self.adopt(self.cleanup.enter_context(running_nodes(3, 2, HEAP))[0].url)

    def clean(self) -> None:
        for cluster in self.clusters:
            cluster.clean()
        for path in self.memory_programs.folder.glob("*.ndjson*"):
            path.unlink()

    def share(self, divisor: int) -> int:
        return max(10, self.documents // divisor)

    def data(self, shape: Shape, count: int) -> Iterator[Document]:
        path = KEPT / f"{shape.name}-{count}.tsv"
        if not path.exists():
            with path.with_suffix(".partial").open("w") as partial_file:
                partial_file.writelines(
                    f"{document.id}\t{document.raw}\n" for document in shape.generate(count)
                )
            path.with_suffix(".partial").rename(path)
        with path.open() as lines:
            for line in lines:
                id, raw = line.rstrip().split("\t")
                yield Document(id, raw)

    def source_file(self, count: int) -> Path:
        return write_hits(self.memory_programs.new_path("source", ".ndjson"), self.data(PRODUCTS, count))

    def source_index(
        self, cluster: Cluster, count: int, shape: Shape = PRODUCTS, shards: int = SHARDS
    ) -> str:
        """It stays on the server for the next run, and must not be written to."""
        kept = Cluster(cluster.url, KEPT_PREFIX)
        label = f"{shape.name}-{count}-{shards}"
        index = kept.name(label)
        if not kept.exists(index) or kept.count(index) != count:
            kept.exchange("DELETE", index)
            kept.create(label, shards=shards, mappings=shape.mappings, settings=shape.settings)
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(partial(kept.bulk, index), bulk_bodies(self.data(shape, count))))
            if shape.updated_every:
                kept.load(index, islice(self.data(shape, count), 0, None, shape.updated_every))
            settle(kept, index)
        return index

    def writable_source(self, count: int) -> str:
        kept, index = self.source_index(self.os3, count), self.os3.name(f"source-{count}")
        self.os3.put(f"{kept}/_block/write")
        self.os3.post(f"{kept}/_clone/{index}", {"settings": {"blocks.write": None, "number_of_replicas": 0}})
        self.os3.put(f"{kept}/_settings", {"blocks.write": None})
        settle(self.os3, index)
        return index

    def reindexd(self, job: Any, programs: Programs | None = None, **options: Any) -> Result:
        # A wait with a time-out polls, which would show in the figures.
        return (programs or self.programs).start(job, **options).wait(None).ok()

    def peak_megabytes(self, job: Any, url: str | None = None) -> float:
        """Of the largest process in the job, which is the worker."""
        programs = self.programs
        options = ["--state", programs.new_path("state"), "--config", programs.write_config(url=url)]
        command = ["/usr/bin/time", "--format=%M", REINDEXCTL, "run", programs.write_job(job), *options]
        return int(programs.spawn(*command).wait(None).ok().stderr.split()[-1]) * 1024 / 1e6

    def elasticdump(self, *options: str) -> Callable[[], object]:
        """Install it now, and return the price split to be timed."""
        program = KEPT / "node_modules/.bin/elasticdump"
        if not program.exists():
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(KEPT)]
            subprocess.run([*install, ELASTICDUMP_PACKAGE], check=True)
        command = [program, *ELASTICDUMP_TUNING, ELASTICDUMP_PRICE_SPLIT, *options]
        return lambda: self.programs.spawn(*command).wait(None).ok()

    def race(
        self,
        outcome: Outcome,
        contenders: Contenders,
        prepare: Callable[[], object],
        check: Callable[[str], object],
        finish: Callable[[], object] = lambda: None,
        repeats: int | None = None,
    ) -> Outcome:
        """Time each contender with `finish`, taking turns at going first. `check` gets its label."""
        labels = list(contenders)
        outcome.runs |= {label: [] for label in labels}
        for turn in range(repeats or self.repeats):
            first = turn % len(labels)
            for label in labels[first:] + labels[:first]:
                prepare()
                outcome.add(label, timed(contenders[label]) + timed(finish))
                check(label)
        return outcome
