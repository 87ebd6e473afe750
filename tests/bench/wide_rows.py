"""Inputs unlike the product catalogue, each against native _reindex."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from support.catalogue import MAPPINGS, PRICE_SCRIPT, PRICE_SPLIT
from support.daemon import Daemon
from support.documents import doc

from .copying import NATIVE, TUNED, Copy, native_reindex
from .results import OURS, Outcome
from .rig import SHARDS, Contenders, Rig, settle
from .shapes import (
    ARCHIVED_LOGS,
    ESCAPES,
    LOGS,
    ORDERS,
    PRODUCTS,
    UPDATED_PRODUCTS,
    VECTORS,
    Shape,
    logged_at,
)

DAEMON_JOBS = 2
REFRESHING = f"{NATIVE}, refreshing"  # as every verified job does


def against_native(copy: Copy, title: str) -> Outcome:
    outcome = copy.race(title, copy.usual_contenders())
    outcome.faster(NATIVE)
    outcome.faster(TUNED)
    return outcome


def other_shape(
    title: str, shape: Shape, divisor: int, tuned_page: int, rig: Rig, query: Any = None
) -> Outcome:
    source = rig.source_index(rig.os3, rig.share(divisor), shape)
    copy = Copy(
        rig, rig.os3, source, rig.os3.count(source, query), query=query, shape=shape, tuned_page=tuned_page
    )
    copy.transform = {"set": {"field": "migrated", "value": True}}
    copy.script = "ctx._source.migrated = true"
    return against_native(copy, title)


logs = partial(other_shape, "100-byte log lines", LOGS, 2, 10_000)
nested = partial(other_shape, "50 KB nested documents", ORDERS, 500, 100)
vectors = partial(other_shape, "Vectors of 384 numbers", VECTORS, 50, 1000)
escapes = partial(other_shape, "Non-ASCII text full of escapes", ESCAPES, 10, 5000)


def time_range(rig: Rig) -> Outcome:
    query = {"range": {"at": {"gte": logged_at(rig.share(2))}}}
    return other_shape("The later half of logs with best_compression", ARCHIVED_LOGS, 1, 10_000, rig, query)


def other_source(title: str, shape: Shape, shards: int, rig: Rig) -> Outcome:
    count = rig.share(2)
    source = rig.source_index(rig.os3, count, shape, shards)
    return against_native(Copy(rig, rig.os3, source, count, shards=shards, compared=()), title)


one_shard = partial(other_source, "One large shard", PRODUCTS, 1)
updated = partial(other_source, "A source with 1% updated", UPDATED_PRODUCTS, SHARDS)


def by_query(title: str, terms: dict[str, Any], rig: Rig) -> Outcome:
    source = rig.source_index(rig.os3, rig.documents)
    query = {"bool": {"filter": [{"term": {field: value}} for field, value in terms.items()]}}
    return against_native(Copy(rig, rig.os3, source, rig.os3.count(source, query), query=query), title)


broad_query = partial(by_query, "A query that matches about half", {"in_stock": "yes"})
sparse_query = partial(by_query, "A query that matches 0.1%", {"in_stock": "yes", "qty": 7})


def add_template(rig: Rig, label: str) -> str:
    pattern = rig.os3.name(f"{label}-*")
    template = {"settings": {"number_of_shards": 1, "number_of_replicas": 0}, "mappings": MAPPINGS}
    rig.os3.put(f"_index_template/{rig.os3.name(label)}", {"index_patterns": [pattern], "template": template})
    return pattern


def into_many(
    rig: Rig, outcome: Outcome, source: str, targets: int, template: str, expression: str
) -> Outcome:
    """Both sides create the targets, which takes most of the time."""
    cluster, pattern, stem = rig.os3, add_template(rig, "dest"), rig.os3.name("dest-")
    job = {"source": {"index": source}, "dest": {"index": stem + template}, "transforms": [PRICE_SPLIT]}
    script = {"source": f"{PRICE_SCRIPT} ctx._index = '{stem}' + {expression}"}
    request = {"source": {"index": source}, "dest": {"index": f"{stem}unused"}, "script": script}

    def check(label: str) -> None:
        assert cluster.count(pattern, {"exists": {"field": "amount"}}) == outcome.documents, label
        assert len(cluster.get(f"{pattern}/_alias")) == targets, label

    contenders: Contenders = {
        OURS: partial(rig.reindexd, job, url=cluster.url),
        NATIVE: partial(native_reindex, cluster, request),
    }
    rig.race(outcome, contenders, partial(cluster.delete, pattern), check, partial(settle, cluster, pattern))
    outcome.faster(NATIVE)
    return outcome


def many_sources(rig: Rig) -> Outcome:
    count, pattern = min(400, rig.share(1000)), add_template(rig, "day")
    names = itertools.cycle(rig.os3.name(f"day-{day}") for day in range(count))
    documents = [replace(document, index=next(names)) for document in rig.data(PRODUCTS, 25 * count)]
    rig.os3.load(next(names), documents, refresh=False)
    settle(rig.os3, pattern)
    outcome = Outcome(f"{count} tiny indices, each to its own", len(documents))
    return into_many(rig, outcome, pattern, count, "{{_index}}", "ctx._index")


def fan_out(rig: Rig) -> Outcome:
    count = min(500, rig.share(1000))
    products = enumerate(rig.data(PRODUCTS, rig.share(10)))
    documents = [doc(product.id, product.source | {"qty": number % count}) for number, product in products]
    source = rig.os3.create("source", documents, shards=2, mappings=MAPPINGS)
    outcome = Outcome(f"Fan-out to {count} indices", len(documents))
    return into_many(rig, outcome, source, count, "{{qty}}", "ctx._source.qty")


def small_jobs(rig: Rig, title: str, count: int, repeats: int | None = None) -> Outcome:
    """Jobs of ten documents, from the drop to the report. Native runs as many at once as the daemon does."""
    copy = Copy(rig, rig.os3, rig.source_index(rig.os3, 10 * count), 10 * count)
    shares = [
        replace(copy, query={"ids": {"values": [f"p{10 * job + n}" for n in range(10)]}})
        for job in range(count)
    ]
    numbers = itertools.count()

    def through_spool(daemon: Daemon) -> None:
        for id in [daemon.drop(f"job{next(numbers)}", share.job()) for share in shares]:
            while not daemon.finished_folder(id):
                time.sleep(0.002)
            assert daemon.report(id)["state"] == "completed", daemon.report(id)

    def prepare() -> None:
        """An index that is in use: a job takes an empty one for its own."""
        copy.prepare()
        rig.os3.load(copy.dest, {"p0": {}})

    def natively(parameters: str = "") -> None:
        with ThreadPoolExecutor(DAEMON_JOBS) as pool:
            list(pool.map(partial(Copy.native, parameters=parameters), shares))

    with closing(Daemon(rig.programs, {"max_jobs": DAEMON_JOBS}, rig.os3.url).start()) as daemon:
        contenders: Contenders = {
            OURS: partial(through_spool, daemon),
            NATIVE: natively,
            REFRESHING: partial(natively, "refresh=true"),
        }
        outcome = rig.race(Outcome(title, 10 * count), contenders, prepare, copy.check, copy.finish, repeats)
    outcome.faster(NATIVE)
    outcome.faster(REFRESHING, None)
    return outcome


def tiny_job(rig: Rig) -> Outcome:
    return small_jobs(rig, "A ten-document job", 1, 3 * rig.repeats)


def many_jobs(rig: Rig) -> Outcome:
    count = min(1000, rig.share(500))
    return small_jobs(rig, f"{count:,} ten-document jobs at once", count)
