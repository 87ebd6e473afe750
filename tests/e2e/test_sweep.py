"""Most shards are read in stored order, which need not be the order of their positions."""

import random
from collections import Counter

import pytest
from support.fault_proxy import FaultProxy, is_bulk, is_document_page, partial_page
from support.interruption import QUICK_RETRY, checkpointed, halted
from support.wait import wait_until

BAND_PAGES = 1024
SCATTERED = {
    "mappings": {"properties": {"rank": {"type": "double"}}},
    "settings": {"sort.field": "rank"},
}


def ranked(count):
    dice = random.Random(1)
    return {str(n): {"rank": dice.random()} for n in range(count)}


def copy_job(cluster, source, size, dest=None, **keys):
    return {
        "source": {"index": source, "size": size},
        "dest": {"index": cluster.name("dest")} | (dest or {}),
        "retry": QUICK_RETRY,
    } | keys


def is_sweep(request):
    return is_document_page(request) and request.json["sort"][0] == "_doc"


def kill_after(programs, proxy, job, bulks):
    with halted(proxy, bulks) as await_checkpoint:
        first = programs.start(job, url=proxy.url)
        await_checkpoint(first.state)
        first.kill()
    assert proxy.seen(is_sweep)
    return first.state


def assert_resumes_exactly(programs, cluster, proxy, job, state, documents):
    done, sent_before = checkpointed(state), len(proxy.seen(is_bulk))
    report = programs.run(job, url=proxy.url, state=state).ok().report
    assert (report["total"], report["created"]) == (len(documents), len(documents))
    assert sum(len(bulk.bulk_items()) for bulk in proxy.seen(is_bulk)[sent_before:]) == len(documents) - done
    assert cluster.sources(cluster.name("dest")) == documents


@pytest.mark.threaded
@pytest.mark.parametrize(
    "keys", [{"verify": "full"}, {"dest": {"op_type": "create"}}], ids=["ledger", "create"]
)
def test_killed_within_a_band(programs, cluster, keys):
    documents = ranked(1500)
    job = copy_job(cluster, cluster.create("source", documents, **SCATTERED), 50, **keys)
    with FaultProxy(cluster.url) as proxy:
        state = kill_after(programs, proxy, job, bulks=12)
        assert_resumes_exactly(programs, cluster, proxy, job, state, documents)


@pytest.mark.threaded
def test_shard_goes_band_by_band_and_a_finished_one_is_not_read_again(programs, os3):
    documents = ranked(BAND_PAGES + 100)
    job = copy_job(os3, os3.create("source", documents, **SCATTERED), 1)
    with FaultProxy(os3.url) as proxy:
        with halted(proxy, bulks=BAND_PAGES + 20):
            first = programs.start(job, url=proxy.url)
            wait_until(lambda: checkpointed(first.state) > BAND_PAGES, "the second band")
            first.kill()
        read_before = len(proxy.seen(is_document_page))
        assert_resumes_exactly(programs, os3, proxy, job, first.state, documents)
        assert len(proxy.seen(is_document_page)) - read_before < BAND_PAGES / 2


def test_band_stays_small_where_all_matches_lie_at_one_end(programs, os3):
    source = os3.create("source", {str(n): {"n": n} for n in range(5000)})
    job = copy_job(os3, source, 1)
    job["source"]["query"] = {"range": {"n": {"gte": 3900}}}
    with FaultProxy(os3.url) as proxy:
        assert programs.run(job, url=proxy.url).ok().report["created"] == 1100
        bands = Counter(str(page.json["query"]) for page in proxy.seen(is_sweep))
    assert 0 < max(bands.values()) < BAND_PAGES + 20


def test_page_that_always_fails_ends_the_job_though_its_band_begins_well(programs, os3):
    job = copy_job(os3, os3.create("source", ranked(500)), 50, retry=QUICK_RETRY | {"max": 3})

    def is_late(request):
        return is_sweep(request) and request.json.get("search_after", [0])[0] > 200

    with FaultProxy(os3.url) as proxy:
        proxy.on(is_late, partial_page(), times=None)
        assert "failed on a shard" in programs.run(job, url=proxy.url).expect(1).report["error"]


def test_twin_of_a_swept_document_is_still_owed(programs, os3):
    documents = ranked(1200)
    wide, source = os3.create("wide", documents, shards=4), os3.name("source")
    os3.put(f"{wide}/_block/write")
    settings = {"number_of_shards": 1, "number_of_replicas": 0}
    os3.post(f"{wide}/_shrink/{source}?wait_for_active_shards=1", {"settings": settings})
    job = copy_job(os3, source, 50)
    with FaultProxy(os3.url) as proxy:
        state = kill_after(programs, proxy, job, bulks=8)
        assert_resumes_exactly(programs, os3, proxy, job, state, documents)


@pytest.mark.threaded
@pytest.mark.parametrize("deleted", [range(7, 6000, 60), range(2000, 2130)], ids=["spread", "together"])
def test_pages_that_skip_deleted_documents_do_not_overlap(programs, os3, deleted):
    documents = ranked(6000)
    source = os3.create("source", documents)
    os3.post(f"{source}/_delete_by_query?refresh", {"query": {"ids": {"values": list(deleted)}}})
    with FaultProxy(os3.url) as proxy:
        report = programs.run(copy_job(os3, source, 40), url=proxy.url).ok().report
        assert all(map(is_sweep, proxy.seen(is_document_page)))
    assert report["total"] == report["created"] == len(documents) - len(deleted)
    assert os3.sources(os3.name("dest")) == os3.sources(source)


def test_finished_job_gives_back_the_room_of_its_marks(programs, os3):
    documents = ranked(40_000)
    result = programs.run(copy_job(os3, os3.create("source", documents), 1000), url=os3.url).ok()
    assert sum(file.stat().st_size for file in result.state.glob("state.db*")) < 4 * len(documents)


@pytest.mark.threaded
@pytest.mark.parametrize("wanted", ["thin", "stretches", "end"])
def test_query_gets_each_match_once_and_little_is_fetched_twice(programs, os3, wanted):
    dice = random.Random(2)
    rule = {
        "thin": lambda n: dice.random() < 0.3,
        "stretches": lambda n: n // 700 % 3 == 1,
        "end": lambda n: n > 6000,
    }[wanted]
    documents = {str(n): {"wanted": rule(n)} for n in range(9000)}
    matches = {id: source for id, source in documents.items() if source["wanted"]}
    job = copy_job(os3, os3.create("source", documents), 50)
    job["source"]["query"] = {"term": {"wanted": True}}
    with FaultProxy(os3.url) as proxy:
        report = programs.run(job, url=proxy.url).ok().report
        assert len(matches) <= sum(page.json["size"] for page in proxy.seen(is_sweep)) < 2 * len(matches)
    assert report["total"] == report["created"] == len(matches)
    assert os3.sources(os3.name("dest")) == matches


@pytest.mark.parametrize("gaps", ["deleted", "nested"])
def test_shard_with_gaps_everywhere_is_read_by_windows(programs, os3, gaps):
    mappings = {"properties": {"lines": {"type": "nested" if gaps == "nested" else "object"}}}
    documents = {str(n): {"n": n, "lines": [{"a": 1}]} for n in range(1000)}
    source = os3.create("source", documents, mappings=mappings)
    if gaps == "deleted":
        os3.post(f"{source}/_delete_by_query?refresh", {"query": {"range": {"n": {"lt": 60}}}})
    with FaultProxy(os3.url) as proxy:
        assert programs.run(copy_job(os3, source, 20), url=proxy.url).ok().report["created"] == os3.count(
            source
        )
        assert not proxy.seen(is_sweep)


def test_verification_that_loses_its_snapshot_counts_no_document_twice(programs, os3):
    documents = ranked(9000)
    job = copy_job(os3, os3.create("source", documents), 5000, verify="full")

    def expire(request, forward):
        os3.delete("_search/point_in_time", {"pit_id": [request.json["pit"]["id"]]})
        return forward(request)

    with FaultProxy(os3.url) as proxy:

        def is_verifying(request):
            return is_sweep(request) and sum(len(bulk.bulk_items()) for bulk in proxy.seen(is_bulk)) == len(
                documents
            )

        rule = proxy.on(is_verifying, expire, skip=2)
        verdict = programs.run(job, url=proxy.url).ok().report["verify"]
    assert rule.fired == 1 and (verdict["found"], verdict["extra"]) == (len(documents), 0)
