"""Start the daemon on a scratch spool, drop a price-split job into it, and show what comes out."""

import argparse
import itertools
import json
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from support.catalogue import MAPPINGS, PRICE_SPLIT, products
from support.client import Cluster
from support.daemon import Daemon
from support.documents import parse_hit, write_hits
from support.opensearch import Unavailable, server_url
from support.programs import Programs, read_report

DOCUMENTS = 20_000
SHOWN = 3


def show(title: str, text: str) -> None:
    print(f"\n== {title}\n{text}", flush=True)


def show_products(title: str, sources: list[Any]) -> None:
    fields = ("sku", "name", "price", "amount", "currency")
    brief = [{field: source[field] for field in fields if field in source} for source in sources]
    show(
        f"{title} ({SHOWN} of {DOCUMENTS:,} documents, some of their fields)",
        "\n".join(map(json.dumps, brief)),
    )


def run_job(programs: Programs, job: dict[str, Any], url: str | None = None) -> None:
    with closing(Daemon(programs, url=url).start()) as daemon:
        show(f"Dropping prices.json into {daemon.spool}/incoming", json.dumps(job, indent=2))
        folder = daemon.wait(daemon.drop("prices", job))
        show("The daemon's log", daemon.log.rstrip())
        report = read_report(folder)
        show(f"{folder.relative_to(daemon.spool)}/report.json", json.dumps(report, indent=2))
    if report["state"] != "completed":
        sys.exit("The job did not complete.")


def on_files(programs: Programs) -> list[Any]:
    source = write_hits(programs.folder / "products.ndjson", products(DOCUMENTS), "products")
    dest = programs.folder / "products-split.ndjson"
    run_job(
        programs, {"source": {"file": str(source)}, "dest": {"file": str(dest)}, "transforms": [PRICE_SPLIT]}
    )
    with dest.open() as lines:
        return [parse_hit(line).source for line in itertools.islice(lines, SHOWN)]


def on_cluster(programs: Programs) -> list[Any]:
    print("Starting OpenSearch. The first time, this also installs it.", flush=True)
    with ExitStack() as cleanup:
        cluster = Cluster(cleanup.enter_context(server_url(3)), "reindexd-demo-")
        cleanup.callback(cluster.clean)
        source = cluster.create("products-v1", products(DOCUMENTS), shards=2, mappings=MAPPINGS)
        dest = cluster.name("products-v2")
        job = {
            "source": {"index": source},
            "dest": {"index": dest, "create": {"from_source": True}},
            "transforms": [PRICE_SPLIT],
            "verify": "full",
        }
        run_job(programs, job, cluster.url)
        after = [cluster.get(f"{dest}/_source/{id}") for id, _ in products(SHOWN)]
    return after


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("--cluster", action="store_true", help="copy an index of a real OpenSearch server")
    demo = on_cluster if parser.parse_args().cluster else on_files
    with tempfile.TemporaryDirectory(prefix="reindexd-demo-") as folder:
        try:
            after = demo(Programs(Path(folder)))
        except Unavailable as error:
            sys.exit(str(error))
    show_products("Before", [source for _, source in products(SHOWN)])
    show_products("After", after)


if __name__ == "__main__":
    main()
