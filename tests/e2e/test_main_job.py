"""The whole path: a file dropped in the spool becomes a transformed index on another cluster."""

import pytest

from support.catalogue import MAPPINGS, PRICE_SCRIPT, PRICE_SPLIT, products
from support.client import bulk_bodies
from support.documents import read_hits
from support.programs import is_balanced


@pytest.mark.threaded
def test_a_dropped_job_writes_what_native_writes(os3, os2, start_daemon):
    source = os3.create("products", products(12_000), shards=2, mappings=MAPPINGS)
    ours, native = (os2.create(side, shards=2, mappings=MAPPINGS) for side in ("ours", "native"))
    daemon = start_daemon({"clusters": {"old": {"url": os3.url}, "new": {"url": os2.url}}})
    job = {
        "source": {"cluster": "old", "index": source},
        "dest": {"cluster": "new", "index": ours},
        "transforms": [PRICE_SPLIT],
    }
    assert daemon.wait(daemon.drop("prices", job)) == daemon.spool / "done/prices"
    report = daemon.report("prices")
    assert (report["state"], report["created"]) == ("completed", 12_000) and is_balanced(report)

    remote = {"remote": {"host": os3.url}, "index": source}
    os2.post("_reindex", {"source": remote, "dest": {"index": native}, "script": {"source": PRICE_SCRIPT}})
    assert os2.sources(ours) == os2.sources(native)


def test_sources_come_back_byte_for_byte_through_two_clusters(os3, os2, programs, tmp_path):
    sources = {
        "integers": '{"a":9223372036854775807,"b":99926275868403174266}',
        "decimals": '{"p":0.1234567890123456789012345,"q":1.0}',
        "spelling": '{ "z" : 1E+2,\t"a": -0.0, "id":"000111222333444555666" }',
        "strings": r'{"s":"\ud800","n":"a\u0000b","e":"😀","escaped":"\ud83d\ude00\/"}',
        "empty": "{}",
    }
    first, last = tmp_path / "first.ndjson", tmp_path / "last.ndjson"
    first.write_bytes(b"".join(bulk_bodies(sources)))
    old = {"cluster": "old", "index": os2.create("old", mappings={"enabled": False})}
    new = {"cluster": "new", "index": os3.name("new")}
    config = {"clusters": {"old": {"url": os2.url}, "new": {"url": os3.url}}}
    stops = [{"file": str(first)}, old, new, {"file": str(last)}]
    for source, dest in zip(stops, stops[1:]):
        programs.run({"source": source, "dest": dest}, config=config).ok()
    assert {document.id: document.raw for document in read_hits(last)} == sources


@pytest.mark.parametrize("exists", [False, True], ids=["missing destination", "empty destination"])
def test_several_hosts_share_one_job(os3, programs, exists):
    settings = {"refresh_interval": "7s"}
    source = os3.create("source", products(900), shards=2, mappings=MAPPINGS, settings=settings)
    dest = os3.create("dest", mappings=MAPPINGS, settings=settings) if exists else os3.name("dest")
    shares = [{"index": source, "slice": {"id": id, "max": 3}} for id in range(3)]
    hosts = [programs.start({"source": share, "dest": {"index": dest}}, url=os3.url) for share in shares]
    assert sum(host.wait().ok().report["created"] for host in hosts) == 900
    assert os3.raw_sources(dest) == os3.raw_sources(source)
    assert os3.get(f"{dest}/_settings")[dest]["settings"]["index"]["refresh_interval"] == "7s"
