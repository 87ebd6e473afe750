"""Ways to make the destination's own work smaller."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from support.client import bulk_lines
from support.documents import Document

from .cluster_rows import local_copy
from .copying import FLOOR_WRITERS, Copy
from .results import Outcome
from .rig import SHARDS, Contenders, Rig
from .shapes import SPLIT_PRODUCTS

USUAL_SIZE = 3000
USUAL = f"bulks of {USUAL_SIZE:,}"


def bulks_of(documents: list[Document], size: int = USUAL_SIZE) -> list[bytes]:
    lines = [bulk_lines(document, "index").encode() for document in documents]
    return [b"".join(lines[start : start + size]) for start in range(0, len(lines), size)]


def send(copy: Copy, bulks: list[bytes], writers: int = FLOOR_WRITERS) -> None:
    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(partial(copy.cluster.bulk, copy.dest), bulks))


def send_by_shard(copy: Copy, shards: list[list[bytes]], writers_each: int) -> None:
    with ThreadPoolExecutor(len(shards)) as pool:
        list(pool.map(partial(send, copy, writers=writers_each), shards))


def bulks_of_shard(copy: Copy, documents: list[Document], shard: int) -> list[bytes]:
    pages = copy.cluster.pages(copy.source, _source=False, slice={"id": shard, "max": SHARDS})
    ids = {hit["_id"] for page in pages for hit in json.loads(page)["hits"]["hits"]}
    return bulks_of([document for document in documents if document.id in ids])


def bulk_shapes(rig: Rig) -> Outcome:
    copy = local_copy(rig, rig.share(2))
    documents = list(rig.data(SPLIT_PRODUCTS, copy.expected))
    shards = [bulks_of_shard(copy, documents, shard) for shard in range(SHARDS)]
    contenders: Contenders = {
        USUAL: partial(send, copy, bulks_of(documents)),
        "bulks of 500": partial(send, copy, bulks_of(documents, 500)),
        "bulks of 16,000": partial(send, copy, bulks_of(documents, 16_000)),
        "ids ascending": partial(send, copy, bulks_of(sorted(documents, key=lambda d: d.id or ""))),
        "ids shuffled": partial(send, copy, bulks_of(random.Random(1).sample(documents, len(documents)))),
        "grouped by shard": partial(send_by_shard, copy, shards, 2),
        "one bulk a shard at a time": partial(send_by_shard, copy, shards, 1),
    }

    def prepare() -> None:
        copy.prepare()
        copy.cluster.put(f"{copy.dest}/_settings", {"refresh_interval": -1})

    outcome = Outcome("Ready-made bulks, with no reading", copy.expected)
    rig.race(outcome, contenders, prepare, copy.check, copy.finish)
    for label in list(contenders)[1:]:
        outcome.within(USUAL, None, label)
    return outcome


def unchanged(rig: Rig) -> Outcome:
    copy = local_copy(rig, rig.share(2))

    def prepare() -> None:
        copy.prepare()
        copy.reindexd()
        copy.finish()

    merging = {"index": copy.dest, "op_type": "update", "upsert": True}
    contenders: Contenders = {"index": copy.reindexd, "update": partial(copy.reindexd, dest=merging)}
    outcome = Outcome("A second copy over the first, by op_type", copy.expected)
    rig.race(outcome, contenders, prepare, copy.check, copy.finish)
    outcome.faster("index", None, "update")
    return outcome
