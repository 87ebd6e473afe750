"""Time reindexd, on default settings, beside its peers. Every run's output is checked.

Generated data and results stay in build-bench/. With REINDEXD_TEST_OS3_URL and REINDEXD_TEST_OS2_URL set,
those servers are used, and the loaded source indices stay on them for the next run."""

import argparse
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from support.client import Cluster

from . import cluster_rows, file_rows, floor_rows, live_rows, memory_rows, wide_rows
from .chart import chart
from .results import Outcome, Results
from .rig import KEPT, KEPT_PREFIX, Rig

Row = Callable[[Rig], Outcome]

GROUPS: dict[str, dict[str, Row]] = {
    "main": {
        "file": file_rows.price_split,
        "one-cluster": cluster_rows.one_cluster,
        "two-clusters": cluster_rows.two_clusters,
        "far-1g": cluster_rows.far_fast_link,
        "far-100m": cluster_rows.far_slow_link,
        "catch-up": live_rows.catch_up,
        "replica": cluster_rows.replica,
    },
    "costs": {
        "built-ins": file_rows.built_ins,
        "verify": cluster_rows.full_verify,
        "checkpoints": cluster_rows.checkpoints,
        "cutover": live_rows.cutover,
        "memory": memory_rows.memory,
    },
    "floor": {"bulks": floor_rows.bulk_shapes, "unchanged": floor_rows.unchanged},
    "wide": {
        "logs": wide_rows.logs,
        "nested": wide_rows.nested,
        "vectors": wide_rows.vectors,
        "escapes": wide_rows.escapes,
        "one-shard": wide_rows.one_shard,
        "time-range": wide_rows.time_range,
        "updated": wide_rows.updated,
        "broad": wide_rows.broad_query,
        "sparse": wide_rows.sparse_query,
        "gzip": file_rows.compressed,
        "tiny-job": wide_rows.tiny_job,
        "many-jobs": wide_rows.many_jobs,
        "many-sources": wide_rows.many_sources,
        "fan-out": wide_rows.fan_out,
    },
}
ROWS = {name: row for group in GROUPS.values() for name, row in group.items()}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"{group}: {' '.join(rows)}" for group, rows in GROUPS.items())
    parser = argparse.ArgumentParser(
        "./run bench",
        description=__doc__,
        epilog=listing,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="rows or groups of rows (default: all)")
    parser.add_argument(
        "--documents", type=int, default=500_000, help="catalogue size; other inputs follow it"
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs of each contender; the median counts")
    parser.add_argument(
        "--no-warm-up", action="store_true", help="do not first run each row at 1/10 the size"
    )
    parser.add_argument(
        "--results", type=Path, default=KEPT / "results.json", help="the chart goes beside it"
    )
    parser.add_argument("--show", action="store_true", help="only print and chart the stored results")
    parser.add_argument("--clean", action="store_true", help="delete the source indices afterwards")
    arguments = parser.parse_args()
    arguments.rows = [name for word in arguments.rows or GROUPS for name in GROUPS.get(word, [word])]
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}\n{listing}")
    return arguments


def measure(row: Row, rig: Rig, documents: int, repeats: int) -> Outcome:
    rig.documents, rig.repeats = documents, repeats
    try:
        return row(rig)
    finally:
        rig.clean()


def run_rows(arguments: argparse.Namespace, results: Results) -> list[str]:
    """Return the rows that broke. One that breaks does not cost the others their run."""
    broken = []
    with ExitStack() as cleanup:
        rig = Rig(cleanup)
        for name in arguments.rows:
            start = time.monotonic()
            try:
                if not arguments.no_warm_up:
                    measure(ROWS[name], rig, arguments.documents // 10, 1)
                results.record(name, measure(ROWS[name], rig, arguments.documents, arguments.repeats))
                print(f"[{name}, {time.monotonic() - start:.0f} s] {results.rows[name].table()}", flush=True)
            except Exception:
                traceback.print_exc()
                broken.append(name)
        for cluster in rig.clusters if arguments.clean else []:
            Cluster(cluster.url, KEPT_PREFIX).clean()
    return broken


def main() -> None:
    arguments = parse_arguments()
    KEPT.mkdir(exist_ok=True)
    results = Results(arguments.results)
    broken = []
    if arguments.show:
        print(*(results.rows[name].table() for name in arguments.rows if name in results.rows), sep="\n")
    else:
        broken = run_rows(arguments, results)
    chart_path = arguments.results.with_suffix(".svg")
    chart_path.write_text(chart(results, arguments.rows if arguments.show else list(ROWS)))
    print(f"{results.hardware}\nResults: {arguments.results}, {chart_path}")
    if broken:
        sys.exit(f"These rows broke: {' '.join(broken)}")


if __name__ == "__main__":
    main()
