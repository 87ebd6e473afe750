"""A job goes on from its checkpoint, whatever was killed, cut or lost."""

import os
import random
import shutil
import signal
import subprocess
import threading

import pytest
from support.client import Cluster
from support.documents import doc, read_hits, write_hits
from support.fault_proxy import (
    FaultProxy,
    cut_reply,
    is_bulk,
    is_document_page,
    is_page,
    matching,
    partial_page,
    refuse,
    stall,
)
from support.interruption import QUICK_RETRY, Writer, checkpointed, halted, rule_out_sweeps
from support.programs import BUILD, is_balanced
from support.wait import wait_until

COUNT = 1200
DOCUMENTS = {str(n): {"n": n} for n in range(COUNT)}
READERS = {"sweep": {}, "scroll": {"sort": "_doc"}, "windows": {}}


@pytest.fixture
def proxy(os3):
    with FaultProxy(os3.url) as proxy:
        yield proxy


@pytest.fixture
def source(os3, request):
    index = os3.create("source", DOCUMENTS, shards=2)
    if "reader" in request.fixturenames and request.getfixturevalue("reader") == "windows":
        rule_out_sweeps(os3, index)
    return index


def copy_job(cluster, source, reader="sweep", dest=None, **keys):
    return {
        "source": {"index": source, "size": 50} | READERS[reader],
        "dest": dest or {"index": cluster.name("dest")},
        "retry": QUICK_RETRY,
    } | keys


def open_contexts(cluster, index):
    return cluster.get(f"{index}/_stats/search")["_all"]["total"]["search"]["open_contexts"]


def assert_exact(result, cluster):
    report = result.ok().report
    assert (report["total"], report["created"], report["version_conflicts"]) == (COUNT, COUNT, 0)
    assert is_balanced(report)
    assert cluster.sources(cluster.name("dest")) == DOCUMENTS


@pytest.mark.threaded
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("op_type", ["index", "create"])
def test_everything_killed(programs, os3, proxy, source, reader, op_type):
    job = copy_job(os3, source, reader, {"index": os3.name("dest"), "op_type": op_type})
    with halted(proxy, bulks=8) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    done = checkpointed(first.state)
    sent_before = len(proxy.seen(is_bulk))

    assert_exact(programs.run(job, url=proxy.url, state=first.state), os3)
    resent = sum(len(request.bulk_items()) for request in proxy.seen(is_bulk)[sent_before:])
    assert resent == COUNT - done
    by_windows = [
        page for page in proxy.seen(is_document_page) if "_doc" not in page.json.get("sort", ["_doc"])
    ]
    assert bool(by_windows) == (reader == "windows")
    assert open_contexts(os3, source) == 0


def test_worker_killed_is_restarted(programs, os3, proxy, source):
    with halted(proxy, bulks=8) as await_checkpoint:
        run = programs.start(copy_job(os3, source), url=proxy.url)
        await_checkpoint(run.state)
        os.kill(run.worker_pid(), signal.SIGKILL)
    assert_exact(run.wait(), os3)
    assert run.wait().report["restarts"] == 1


@pytest.mark.parametrize("op_type", ["index", "create"])
def test_updates_between_attempts_are_not_lost(programs, os3, proxy, source, op_type):
    job = copy_job(os3, source, dest={"index": os3.name("dest"), "op_type": op_type})
    with halted(proxy, bulks=6) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    moved = {id: document | {"moved": True} for id, document in DOCUMENTS.items()}
    os3.load(source, moved, refresh=False)

    report = programs.run(job, url=proxy.url, state=first.state).ok().report
    assert os3.sources(os3.name("dest")) == moved
    assert report["version_conflicts"] == 0 and is_balanced(report)


def test_unsent_documents_deleted_before_the_resume_are_not_missed(programs, os3, proxy, source):
    job = copy_job(os3, source, verify="full")
    rule = proxy.on(is_bulk, refuse(503), skip=3, times=None)
    first = programs.start(job, url=proxy.url)
    wait_until(lambda: rule.fired and checkpointed(first.state))
    first.kill()
    proxy.clear()
    os3.post(f"{source}/_delete_by_query?refresh", {"query": {"match_all": {}}})
    assert programs.run(job, url=proxy.url, state=first.state).ok().report["verify"]["ok"]


def test_update_that_changes_the_target_leaves_no_earlier_copy(programs, os3, proxy):
    source = os3.create("source", {str(n): {"key": f"a{n}"} for n in range(COUNT)}, shards=2)
    dest = os3.create("dest")
    job = copy_job(os3, source, transforms=[{"set": {"field": "_id", "value": "{{key}}"}}])
    with halted(proxy, bulks=6) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    os3.load(source, {str(n): {"key": f"b{n}"} for n in range(COUNT)})

    programs.run(job, url=proxy.url, state=first.state).ok()
    assert os3.sources(dest) == {f"b{n}": {"key": f"b{n}"} for n in range(COUNT)}


@pytest.mark.parametrize("reader", READERS)
def test_file_gets_each_document_once(programs, os3, source, reader):
    file = programs.folder / "out.ndjson"
    job = copy_job(os3, source, reader, {"file": str(file)})
    first = programs.start(job | {"requests_per_second": 100}, url=os3.url)
    wait_until(lambda: checkpointed(first.state))
    first.kill()
    writer = Writer(os3, source, DOCUMENTS, seed=1)
    writer.change(600)

    report = programs.run(job, url=os3.url, state=first.state).ok().report
    ids = [document.id for document in read_hits(file)]
    assert len(ids) == len(set(ids)) == report["total"]
    assert writer.lasting <= set(ids)


def test_generated_ids_repeat_after_a_crash(programs, os3, proxy):
    file = programs.folder / "bare.ndjson"
    file.write_text("".join(f'{{"n":{n}}}\n' for n in range(COUNT)))
    dest = os3.create("dest")
    job = {"source": {"file": str(file), "size": 50}, "dest": {"index": dest}}
    with halted(proxy, bulks=12) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    assert programs.run(job, url=proxy.url, state=first.state).ok().report["created"] == COUNT
    assert sorted(source["n"] for source in os3.sources(dest).values()) == list(range(COUNT))


def test_data_stream_has_no_duplicates(programs, os3, proxy):
    source, dest = os3.name("logs-old"), os3.name("logs-new")
    template = {"index_patterns": [os3.name("logs-*")], "data_stream": {}}
    os3.put(f"_index_template/{os3.name('logs')}", template)
    events = [doc(str(n), {"@timestamp": "2024-01-01T00:00:00Z", "n": n}) for n in range(COUNT)]
    os3.load(source, events[:500], action="create")
    os3.post(f"{source}/_rollover")
    os3.load(source, events[500:], action="create")
    os3.put(f"_data_stream/{dest}")
    job = copy_job(os3, source, dest={"index": dest, "op_type": "create"})
    with halted(proxy, bulks=8) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    os3.post(f"{dest}/_rollover")

    report = programs.run(job, url=proxy.url, state=first.state).ok().report
    assert (report["total"], report["created"]) == (COUNT, COUNT)
    assert sorted(document.source["n"] for document in os3.scan(dest)) == list(range(COUNT))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "fault", [cut_reply(), partial_page(), partial_page(timed_out=True)], ids=["cut", "shard", "time-out"]
)
def test_bad_page_leaves_no_gap(programs, os3, proxy, source, reader, fault):
    # Nobody can close a scroll whose opening reply was cut, since that held its id.
    def is_later_page(request):
        return is_document_page(request) and not request.target.startswith(f"/{source}")

    rule = proxy.on(is_later_page, fault, times=4, chance=0.5)
    assert_exact(programs.run(copy_job(os3, source, reader), url=proxy.url), os3)
    assert rule.fired > 0
    assert open_contexts(os3, source) == 0


@pytest.mark.parametrize("reader", READERS)
def test_pages_that_always_fail_fail_the_job(programs, os3, proxy, source, reader):
    proxy.on(is_document_page, partial_page(), skip=2, times=None)
    job = copy_job(os3, source, reader, retry=QUICK_RETRY | {"max": 3})
    result = programs.run(job, url=proxy.url).expect(1)
    assert "failed on a shard" in result.report["error"]


@pytest.mark.parametrize("reader", READERS)
def test_page_that_hides_its_loss_is_caught_by_the_count(programs, os3, proxy, source, reader):
    def lose_quietly(request, forward):
        reply = partial_page(timed_out=True)(request, forward)
        reply.body = reply.body.replace(b'"timed_out":true', b'"timed_out":false')
        return reply

    rule = proxy.on(is_document_page, lose_quietly, skip=2)
    report = programs.run(copy_job(os3, source, reader), url=proxy.url).ok().report
    assert rule.fired == 1 and is_balanced(report)
    assert os3.sources(os3.name("dest")) == DOCUMENTS


@pytest.mark.parametrize("reader", READERS)
def test_context_expires_while_the_destination_stalls(programs, os3, proxy, source, reader):
    release = threading.Event()
    rule = proxy.on(is_bulk, stall(release), skip=2, times=None)
    run = programs.start(copy_job(os3, source, reader), url=proxy.url)
    wait_until(lambda: rule.fired)
    for page in proxy.seen(is_page):
        body = page.json
        if "pit" in body:
            os3.exchange("DELETE", "_search/point_in_time", {"pit_id": [body["pit"]["id"]]})
        elif "scroll_id" in body:
            os3.exchange("DELETE", "_search/scroll", {"scroll_id": body["scroll_id"]})
    release.set()

    assert_exact(run.wait(), os3)
    openings = proxy.seen(matching(r"POST /[^_/][^/]*/_search(/point_in_time|\?scroll)"))
    assert len(openings) > (1 if reader == "scroll" else 2)
    assert open_contexts(os3, source) == 0


@pytest.mark.threaded
@pytest.mark.parametrize("reader", READERS)
def test_tiny_documents_then_large_ones(programs, os3, reader):
    mappings = {"properties": {"text": {"type": "keyword", "index": False, "doc_values": False}}}
    documents = DOCUMENTS | {f"big{n}": {"text": "x" * 1_000_000} for n in range(30)}
    documents["huge"] = {"text": "y" * 17_000_000}
    source = os3.create("source", documents, mappings=mappings)
    if reader == "windows":
        rule_out_sweeps(os3, source)
    job = {"source": {"index": source} | READERS[reader], "dest": {"index": os3.name("dest")}}
    assert programs.run(job | {"verify": "full"}, url=os3.url).ok().report["created"] == len(documents)
    assert os3.count(os3.name("dest")) == len(documents)


def test_no_page_of_large_documents_is_fetched_in_vain(programs, os3, proxy):
    dice = random.Random(1)
    documents = {str(n): {"text": dice.randbytes(25_000).hex()} for n in range(200)}
    source = os3.create("source", documents, mappings={"dynamic": False})
    job = {"source": {"index": source}, "dest": {"index": os3.name("dest")}}
    assert programs.run(job, url=proxy.url).ok().report["created"] == len(documents)
    starts = [
        str([page.json["query"], page.json.get("search_after")]) for page in proxy.seen(is_document_page)
    ]
    assert len(set(starts)) == len(starts) > 1


def test_account_that_may_only_read(programs, os3, proxy, source):
    proxy.on(matching(rf"{source}/_(refresh|stats)"), refuse(403), times=None)
    job = copy_job(os3, source)
    with halted(proxy, bulks=8) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    report = programs.run(job, url=proxy.url, state=first.state).ok().report
    assert os3.sources(os3.name("dest")) == DOCUMENTS
    assert is_balanced(report) and any("could not be refreshed" in note for note in report["notes"])


def test_restart_of_the_cluster(programs, private_node):
    cluster = Cluster(private_node.url, "restart-")
    job = copy_job(
        cluster, cluster.create("source", DOCUMENTS, shards=2), retry={"max_wait": "1s", "max": 500}
    )
    run = programs.start(job | {"requests_per_second": 200}, url=private_node.url)
    wait_until(lambda: checkpointed(run.state))
    private_node.restart(signal.SIGKILL)
    assert_exact(run.wait(), cluster)


@pytest.fixture
def stopped(programs, os3, source):
    """A job that was killed half-way, and its folder."""
    job = copy_job(os3, source)
    first = programs.start(job | {"requests_per_second": 100}, url=os3.url)
    wait_until(lambda: checkpointed(first.state))
    first.stop(signal.SIGINT)
    return job, first.state


def test_changed_job_is_not_mixed_in(programs, os3, stopped):
    job, state = stopped
    changed = job | {"transforms": [{"remove": {"field": "n"}}]}
    result = programs.run(changed, url=os3.url, state=state)
    assert result.code != 0 and "changed" in result.output and "--fresh" in result.output
    assert_exact(programs.run(job, url=os3.url, state=state), os3)


@pytest.mark.parametrize("reader", READERS)
def test_resume_keeps_to_the_index_behind_an_alias_that_has_moved(programs, os3, source, reader):
    alias = os3.name("alias")
    os3.put(f"{source}/_alias/{alias}")
    job = copy_job(os3, alias, reader)
    first = programs.start(job | {"requests_per_second": 100}, url=os3.url)
    wait_until(lambda: checkpointed(first.state))
    first.stop(signal.SIGINT)
    os3.delete(f"{source}/_alias/{alias}")
    os3.create("other", {"stranger": {}}, aliases={alias: {}})
    assert_exact(programs.run(job, url=os3.url, state=first.state), os3)


@pytest.mark.parametrize("statistics", ["allowed", "forbidden"])
def test_replaced_source_is_not_mixed_in(programs, os3, proxy, stopped, source, statistics):
    job, state = stopped
    os3.delete(source)
    os3.create("source", DOCUMENTS, shards=2)
    if statistics == "forbidden":
        proxy.on(matching(rf"{source}/_(refresh|stats)"), refuse(403), times=None)
    assert "was replaced" in programs.run(job, url=proxy.url, state=state).expect(1).report["error"]


@pytest.mark.parametrize("deleted", ["read", "unread"])
def test_source_index_deleted_before_the_resume(programs, os3, deleted):
    os3.create("logs-read", {"first": {}})
    os3.create("logs-unread", DOCUMENTS)
    job = copy_job(os3, os3.name("logs-*"), slices=1)
    first = programs.start(job | {"requests_per_second": 50}, url=os3.url)
    wait_until(lambda: checkpointed(first.state) > 1)
    first.kill()
    os3.delete(os3.name(f"logs-{deleted}"))

    result = programs.run(job, url=os3.url, state=first.state)
    if deleted == "read":
        assert result.ok().report["total"] == os3.count(os3.name("dest")) == COUNT + 1
    else:
        assert "before it was read in full" in result.expect(1).report["error"]


def test_one_huge_document_does_not_reduce_a_scroll_to_single_documents(programs, os3, proxy):
    source = os3.create("source", DOCUMENTS | {"huge": {"t": "y" * 17_000_000}}, mappings={"dynamic": False})
    job = {"source": {"index": source} | READERS["scroll"], "dest": {"index": os3.name("dest")}}
    assert programs.run(job, url=proxy.url).ok().report["created"] == COUNT + 1
    assert len(proxy.seen(is_page)) < COUNT / 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"garbage" * 1000,
        lambda data: data[:5000],
        lambda data: data.replace(b'"unread":[[', b'"unread":[ ').replace(b'"total":', b'"tota1":'),
    ],
    ids=["overwritten", "cut", "altered"],
)
def test_damaged_state_says_why_it_cannot_resume(programs, os3, stopped, damage):
    job, state = stopped
    (state / "state.db").write_bytes(damage((state / "state.db").read_bytes()))
    result = programs.run(job, url=os3.url, state=state).expect(1)
    assert "is damaged" in result.output and "cannot be resumed" in result.output


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small file system takes root")
def test_full_disk_leaves_the_job_resumable(programs, os3, source):
    disk = programs.folder / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], check=True)
    try:
        job = copy_job(os3, source)
        first = programs.start(job | {"requests_per_second": 50}, url=os3.url, state=disk / "state")
        wait_until(lambda: checkpointed(first.state))
        with pytest.raises(OSError):
            (disk / "filler").write_bytes(bytes(3_000_000))
        assert "No space left" in first.wait().expect(1).output
        (disk / "filler").unlink()
        assert_exact(programs.run(job, url=os3.url, state=first.state), os3)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_throttle_sends_small_bulks_and_counts_its_waits(programs, os3, proxy, source):
    job = {"source": {"index": source}, "dest": {"index": os3.name("dest")}, "requests_per_second": 600}
    result = programs.run(job, url=proxy.url)
    assert_exact(result, os3)
    assert max(len(request.bulk_items()) for request in proxy.seen(is_bulk)) <= 61
    assert result.report["throttled_millis"] > 0


def test_job_resumes_after_an_upgrade_rebuilt_its_plugins(programs):
    upgraded = programs.folder / "upgraded"
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, upgraded / part)
    with (upgraded / "lib/reindexd/plugins/remove.so").open("ab") as plugin:
        plugin.write(b"another build")
    source, dest = write_hits(programs.folder / "in.ndjson", DOCUMENTS), programs.folder / "out.ndjson"
    job = {
        "source": {"file": str(source)},
        "dest": {"file": str(dest)},
        "transforms": [{"remove": {"field": "n"}}],
    }
    first = programs.start(job | {"requests_per_second": 100})
    wait_until(lambda: checkpointed(first.state))
    first.stop(signal.SIGINT)

    programs.spawn(
        upgraded / "bin/reindexctl", "run", programs.write_job(job), "--state", first.state
    ).wait().ok()
    assert [(hit.id, hit.source) for hit in read_hits(dest)] == [(id, {}) for id in DOCUMENTS]
