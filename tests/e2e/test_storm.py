"""Seeded storms: faults on the wire and kills at random, while a writer changes the source.

REINDEXD_STORM_SEEDS=FIRST-LAST runs other seeds than the usual few.
"""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest
from support.documents import read_hits
from support.fault_proxy import FaultProxy, is_document_page
from support.interruption import QUICK_RETRY, Writer
from support.programs import is_balanced

FIRST_SEED, LAST_SEED = map(int, os.environ.get("REINDEXD_STORM_SEEDS", "0-5").split("-"))
DOCUMENTS = {str(n): {"n": n} for n in range(1000)}
KINDS = ["index", "create", "file", "scroll", "generated ids", "follow"]


def storm_job(kind, source, dest, file):
    job = {"source": {"index": source, "size": 40}, "dest": {"index": dest}, "retry": QUICK_RETRY}
    # Slow enough for checkpoints to fall between the kills.
    job["requests_per_second"] = 500
    if kind == "create":
        job["dest"]["op_type"] = "create"
    elif kind == "file":
        job["dest"] = {"file": str(file)}
    elif kind == "scroll":
        job["source"] |= {"min_score": 0, "size": 100}
    elif kind == "generated ids":
        job["script"] = "ctx._source.was = ctx._id; ctx._id = null"
    elif kind == "follow":
        job["cutover"] = {"alias": f"{dest}-alias", "when": "manual", "block_source": False}
    return job


def run_with_kills(programs, job, url, rng):
    run = programs.start(job, url=url)
    for _ in range(rng.randint(1, 3)):
        time.sleep(rng.uniform(0.1, 1.6))
        workers = run.workers()
        if not workers:
            continue
        if rng.random() < 0.5:
            with suppress(ProcessLookupError):
                os.kill(workers[0], signal.SIGKILL)
        elif run.kill().code == -signal.SIGKILL and not run.wait().report["state"].startswith("completed"):
            run = programs.start(job, url=url, state=run.state)
    return run


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_nothing_is_lost_or_duplicated(programs, os3, seed):
    rng = random.Random(seed)
    kind = KINDS[seed % len(KINDS)]
    source = os3.create("source", DOCUMENTS, shards=rng.randint(1, 3))
    dest, file = os3.create("dest", shards=rng.randint(1, 2)), programs.folder / "out.ndjson"

    with FaultProxy(os3.url, seed) as proxy:
        rules = proxy.storm(chance=0.12)
        # A shard is swept only if it has few deleted documents when the job opens it.
        writes_at_once = rng.random() < 0.5
        with Writer(
            os3, source, DOCUMENTS, seed, lambda: writes_at_once or proxy.seen(is_document_page)
        ) as writer:
            run = run_with_kills(programs, storm_job(kind, source, dest, file), proxy.url, rng)
            if kind != "follow":
                run.wait()
        if kind == "follow":
            # Until a run has a worker, the command might take the folder's lock from under it.
            run.worker_pid()
            programs.steer(run, "cutover").ok()
        report = run.wait().report
    assert report["state"] == "completed", report["error"]
    assert is_balanced(report) and report["version_conflicts"] == 0
    assert sum(rule.fired for rule in rules) > 0

    copies = [(d.id, d.source) for d in (read_hits(file) if kind == "file" else os3.scan(dest))]
    copies = [(source.pop("was", id), source) for id, source in copies]
    assert [id for id, count in Counter(id for id, _ in copies).items() if count > 1] == []
    assert writer.lasting - {id for id, _ in copies} == set()
    assert [id for id, source in copies if source not in writer.versions[id]] == []
    if kind == "follow":
        assert dict(copies) == writer.current
