"""Writing to a cluster that refuses, loses and delays requests."""

import json
import threading
from dataclasses import replace

import pytest
from support.documents import doc, write_hits
from support.fault_proxy import (
    DISK_FULL,
    FaultProxy,
    cut_reply,
    fail_afterwards,
    fail_items,
    is_bulk,
    is_page,
    matching,
    refuse,
    slow_line,
    stall,
)
from support.loopback import Reply
from support.wait import wait_until

QUICK_RETRY = {"retry": {"initial": "5ms", "max_wait": "20ms"}}
NUMBERED = {str(n): {"n": n} for n in range(30)}
INTEGER_N = {"properties": {"n": {"type": "integer"}}}


@pytest.fixture
def proxy(os3):
    with FaultProxy(os3.url) as running:
        yield running


def load_job(programs, documents, index, dest=None, **keys):
    file = write_hits(programs.new_path("in", ".ndjson"), documents)
    return {"source": {"file": str(file)}, "dest": {"index": index} | (dest or {})} | QUICK_RETRY | keys


def counters(report):
    names = ("created", "updated", "deleted", "version_conflicts", "rejected")
    return {name: report[name] for name in names if report[name]}


def ids_sent(proxy):
    return [[item.id for item in request.bulk_items()] for request in proxy.seen(is_bulk)]


def test_an_overlong_id_is_rejected_alone(programs, os3, proxy):
    index = os3.create("dest")
    documents = {"é" * 256: {"n": -1}, "é" * 256 + "x": {"n": -2}} | {str(n): {"n": n} for n in range(98)}
    result = programs.run(load_job(programs, documents, index, max_failures=1), url=proxy.url).expect(3)
    assert counters(result.report) == {"created": 99, "rejected": 1}
    assert "512 bytes" in json.dumps(result.rejects)
    assert os3.count(index) == 99
    assert {request.status for request in proxy.seen(is_bulk)} == {200}


def test_an_item_that_sinks_its_request_is_found_by_halving(programs, cluster):
    index = cluster.create("dest")
    documents = NUMBERED | {"17": '{"n":1,"n":2}'}
    job = load_job(programs, documents, index, {"op_type": "update", "upsert": True}, max_failures=1)
    result = programs.run(job, url=cluster.url).expect(3)
    assert counters(result.report) == {"created": 29, "rejected": 1}
    assert cluster.sources(index).keys() == NUMBERED.keys() - {"17"}


def test_only_refused_items_are_resent(programs, os3, proxy):
    index = os3.create("dest", {"1": {"n": "theirs"}})
    proxy.on(is_bulk, fail_items(lambda place, item: 429 if place % 3 == 0 else None))
    job = load_job(programs, NUMBERED, index, {"op_type": "create"}, conflicts="proceed")
    report = programs.run(job, url=proxy.url).ok().report
    assert ids_sent(proxy) == [list(NUMBERED), list(NUMBERED)[::3]]
    assert counters(report) == {"created": 29, "version_conflicts": 1}
    assert report["retries"]["bulk"] == 1
    assert os3.sources(index) == NUMBERED | {"1": {"n": "theirs"}}


def test_a_resent_item_does_not_overtake_a_later_one(programs, os3, proxy):
    index = os3.create("dest")
    proxy.on(is_bulk, fail_items(lambda place, item: 429 if b"first" in item.body else None))
    documents = [doc("1", {"v": "first"}), doc("1", {"v": "second"})]
    programs.run(load_job(programs, documents, index, collisions="overwrite"), url=proxy.url).ok()
    assert os3.sources(index) == {"1": {"v": "second"}}


def test_a_refused_value_reaches_only_the_rejects_file(programs, cluster):
    index = cluster.create("dest", mappings=INTEGER_N)
    job = load_job(programs, NUMBERED | {"29": {"n": "confidential"}}, index, max_failures=1)
    result = programs.run(job, url=cluster.url).expect(3)
    assert 'field "n" does not fit' in str(result.report["failures"])
    assert "confidential" not in result.output + json.dumps(result.report)
    assert "confidential" in json.dumps(result.rejects)


def test_a_full_disk_is_waited_out_beyond_the_retries(programs, os3, proxy):
    index = os3.create("dest")
    proxy.on(is_bulk, fail_items(lambda *_: DISK_FULL), times=6)
    job = load_job(programs, NUMBERED, index, retry={"max": 1, "initial": "5ms", "max_wait": "5ms"})
    result = programs.run(job, url=proxy.url).ok()
    assert "waiting until disk space is freed" in result.stderr
    assert os3.sources(index) == NUMBERED


@pytest.mark.parametrize(
    "fault, attempts, words",
    [
        (refuse(503), 3, "gave up after 3 attempts"),
        (lambda request, forward: Reply.of(200, {"items": []}), 3, "does not account for its items"),
        (refuse(401), 1, "credentials"),
        (fail_items(lambda *_: 403), 1, "security_exception"),
    ],
    ids=["unavailable", "items missing", "unauthorised", "forbidden"],
)
def test_lasting_trouble_fails_the_job_and_rejects_nothing(programs, os3, proxy, fault, attempts, words):
    proxy.on(is_bulk, fault, times=None)
    job = load_job(
        programs, NUMBERED, os3.create("dest"), retry={"max": 2, "initial": "5ms"}, max_failures=-1
    )
    result = programs.run(job, url=proxy.url).expect(1)
    assert words in result.output
    assert len(proxy.seen(is_bulk)) == attempts
    assert counters(result.report) == {}


def test_retry_after_is_obeyed(programs, os3, proxy):
    proxy.on(is_bulk, refuse(429, retry_after=1))
    report = programs.run(load_job(programs, NUMBERED, os3.create("dest")), url=proxy.url).ok().report
    assert report["took"] >= 1000
    assert counters(report) == {"created": 30}


@pytest.mark.parametrize(
    "fault", [cut_reply(0), cut_reply(0.5), fail_afterwards(504)], ids=["0", "half", "504"]
)
@pytest.mark.parametrize("op_type", ["index", "create"])
def test_a_lost_reply_leaves_the_counters_true(programs, os3, proxy, fault, op_type):
    index = os3.create("dest")
    proxy.on(is_bulk, fault)
    result = programs.run(load_job(programs, NUMBERED, index, {"op_type": op_type}), url=proxy.url).ok()
    assert counters(result.report) == {"created": 30}
    assert len(proxy.seen(is_bulk)) == 2


def test_our_own_creates_are_told_from_older_documents(programs, cluster):
    theirs = {str(n): {"n": n} for n in range(0, 30, 3)}
    index = cluster.create("dest", theirs, shards=3)
    with FaultProxy(cluster.url) as proxy:
        proxy.on(is_bulk, cut_reply())
        job = load_job(programs, NUMBERED, index, {"op_type": "create"}, conflicts="proceed")
        report = programs.run(job, url=proxy.url).ok().report
    assert counters(report) == {"created": 20, "version_conflicts": 10}


@pytest.mark.parametrize(
    "refused", ["_search", "_search|_count|_stats|_refresh"], ids=["search", "any reading"]
)
def test_an_account_that_may_not_search_claims_no_conflict(programs, os3, proxy, refused):
    index = os3.create("dest", {"1": {"n": "theirs"}})
    proxy.on(matching(refused), refuse(403), times=None)
    proxy.on(is_bulk, refuse(502))
    result = programs.run(load_job(programs, NUMBERED, index, {"op_type": "create"}), url=proxy.url).expect(1)
    assert counters(result.report) == {"created": 29, "version_conflicts": 1}
    assert "may not search" in result.report["error"]


def test_an_account_that_may_only_write_knows_an_index_that_it_made(programs, os3, proxy):
    index = os3.name("dest")
    proxy.on(matching(f"^(GET|POST) /{index}"), refuse(403), times=None)
    proxy.on(is_bulk, cut_reply())
    job = load_job(programs, NUMBERED, index, {"op_type": "create", "create": {"mappings": INTEGER_N}})
    assert counters(programs.run(job, url=proxy.url).ok().report) == {"created": 30}


def test_our_own_versions_are_told_from_equal_and_newer_ones(programs, os3, proxy):
    source = os3.create("source", [doc(id, {"v": "ours"}, version=5) for id in ("older", "equal", "newer")])
    theirs = {"older": 4, "equal": 5, "newer": 6}
    dest = os3.create("dest", [doc(id, {"v": "theirs"}, version=version) for id, version in theirs.items()])
    proxy.on(is_bulk, cut_reply())
    job = {"source": {"index": source}, "dest": {"index": dest, "version_type": "external"}}
    report = programs.run(job | QUICK_RETRY | {"conflicts": "proceed"}, url=proxy.url).ok().report
    assert counters(report) == {"updated": 1, "version_conflicts": 2}
    assert os3.sources(dest) == {"older": {"v": "ours"}, "equal": {"v": "theirs"}, "newer": {"v": "theirs"}}


@pytest.fixture
def stream(os3):
    stream = os3.name("stream")
    settings = {"settings": {"number_of_replicas": 0}}
    os3.put(
        f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}, "template": settings}
    )
    os3.put(f"_data_stream/{stream}")
    return stream


def test_a_rollover_between_attempts_makes_no_duplicates(programs, os3, proxy, stream):
    def half_written_then_rolled_over(request, forward):
        fail_items(lambda place, item: 429 if place % 2 else None)(request, forward)
        os3.post(f"{stream}/_rollover")
        return Reply(502, b"")

    proxy.on(is_bulk, half_written_then_rolled_over)
    events = {str(n): {"@timestamp": n} for n in range(30)}
    report = (
        programs.run(load_job(programs, events, stream, {"op_type": "create"}), url=proxy.url).ok().report
    )
    assert counters(report) == {"created": 30}
    stored = os3.dump(stream)
    assert sorted(document.id for document in stored) == sorted(events)
    assert len({document.index for document in stored}) == 2


def rollover_alias(cluster, **properties):
    alias = cluster.name("logs")
    cluster.create("logs-000001", {"theirs": {"n": -1}}, aliases={alias: properties})
    return alias


def assert_one_copy_each(cluster, documents):
    stored = cluster.dump(cluster.name("logs-0*"))
    assert sorted(document.id for document in stored) == sorted([*documents, "theirs"])
    assert {document.id: document.source for document in stored} == documents | {"theirs": {"n": -1}}


HIDING = {"is_write_index": True, "routing": "r", "filter": {"term": {"n": -1}}}


@pytest.mark.parametrize("op_type", ["index", "create"])
@pytest.mark.parametrize(
    "properties", [{}, {"is_write_index": True}, HIDING], ids=["moving", "staying", "routed and filtered"]
)
def test_an_alias_that_rolls_over_between_attempts_gets_no_duplicates(
    programs, os3, proxy, op_type, properties
):
    alias = rollover_alias(os3, **properties)

    def half_written_then_rolled_over(request, forward):
        fail_items(lambda place, item: 429 if place % 2 else None)(request, forward)
        os3.post(f"{alias}/_rollover", {"settings": {"number_of_shards": 3}})
        return Reply(502, b"")

    proxy.on(is_bulk, half_written_then_rolled_over)
    job = load_job(programs, NUMBERED, alias, {"op_type": op_type}, require_alias=True)
    programs.run(job | {"verify": "full"}, url=proxy.url).ok()
    assert_one_copy_each(os3, NUMBERED)
    assert os3.count(os3.name("logs-000002")) == 15
    assert {stored.routing for stored in os3.dump(os3.name("logs-000002"))} == {properties.get("routing")}


@pytest.mark.parametrize("verify", ["counts", "full"])
def test_copies_are_found_in_an_index_that_the_alias_has_passed_through(programs, cluster, verify):
    alias = rollover_alias(cluster)

    def between_rollovers(request, forward):
        cluster.post(f"{alias}/_rollover")
        forward(request)
        cluster.post(f"{alias}/_rollover")
        return Reply(502, b"")

    with FaultProxy(cluster.url) as proxy:
        proxy.on(is_bulk, between_rollovers)
        report = programs.run(load_job(programs, NUMBERED, alias, verify=verify), url=proxy.url).ok().report
    assert_one_copy_each(cluster, NUMBERED)
    assert report["verify"]["found"] == 31


@pytest.mark.parametrize("verify", ["counts", "full"])
def test_more_generations_are_verified_than_one_request_can_name(programs, os3, proxy, verify):
    alias = os3.name("l" * 200)
    os3.create("l" * 200 + "-000001", aliases={alias: {}}, settings={"refresh_interval": -1})

    def then_rolled_over(request, forward):
        reply = forward(request)
        for _ in range(20):
            os3.post(f"{alias}/_rollover", {"settings": {"number_of_replicas": 0}})
        os3.load(alias, {"theirs": {"n": -1}})
        return reply

    proxy.on(is_bulk, then_rolled_over)
    report = programs.run(load_job(programs, NUMBERED, alias, verify=verify), url=proxy.url).ok().report
    assert report["verify"]["found"] == 31


def test_refresh_reaches_an_index_that_the_alias_has_left(programs, os3, proxy):
    alias = os3.name("logs")
    first = os3.create("logs-000001", aliases={alias: {}}, settings={"refresh_interval": -1})

    def rolled_over_before_the_write(request, forward):
        os3.post(f"{alias}/_rollover")
        return forward(
            replace(request, body=request.body.replace(f'"{alias}"'.encode(), f'"{first}"'.encode()))
        )

    proxy.on(is_bulk, rolled_over_before_the_write)
    programs.run(load_job(programs, NUMBERED, alias, verify="none", refresh=True), url=proxy.url).ok()
    assert os3.get(f"{first}/_count")["count"] == len(NUMBERED)


def test_an_alias_that_rolls_over_under_a_resend_gets_no_duplicates(programs, os3, proxy):
    alias = rollover_alias(os3, is_write_index=True)

    def rolled_over_first(request, forward):
        os3.post(f"{alias}/_rollover")
        return forward(request)

    proxy.on(is_bulk, cut_reply())
    proxy.on(is_bulk, rolled_over_first)
    programs.run(load_job(programs, NUMBERED, alias), url=proxy.url).ok()
    assert_one_copy_each(os3, NUMBERED)


def test_an_alias_that_rolls_over_during_a_crash_gets_no_duplicates(programs, os3, proxy):
    alias, released = rollover_alias(os3, is_write_index=True), threading.Event()
    job = programs.write_job(load_job(programs, NUMBERED, alias))
    proxy.on(is_bulk, stall(released, afterwards=True))
    process = programs.start(job, url=proxy.url)
    wait_until(lambda: os3.count(alias) == 31, "the first attempt")
    process.kill()
    released.set()
    os3.post(f"{alias}/_rollover")
    programs.run(job, url=proxy.url, state=process.state).ok()
    assert_one_copy_each(os3, NUMBERED)


@pytest.mark.parametrize("dest", [{}, {"op_type": "create"}, {"version_type": "external"}], ids=str)
def test_changes_find_their_copies_in_every_generation_of_an_alias(programs, os3, dest):
    alias = os3.name("logs")
    archive = os3.create("archive", {"first": {"n": -2}}, aliases={alias: {"is_write_index": False}})
    rollover_alias(os3, is_write_index=True)
    source = os3.create("source", {"first": {"n": 1}, "deleted": {"n": 1}})
    job = {"source": {"index": source}, "dest": {"index": alias} | dest, "follow": True}
    process = programs.start(job, url=os3.url)

    def await_copy():
        expected = os3.sources(source) | {"theirs": {"n": -1}}
        wait_until(lambda: not process.running or os3.sources(os3.name("logs-0*")) == expected, "the copy")
        assert_one_copy_each(os3, os3.sources(source))

    await_copy()
    os3.post(f"{alias}/_rollover")
    os3.load(source, {"second": {"n": 1}})
    await_copy()
    os3.post(f"{alias}/_rollover")
    os3.load(source, {"first": {"n": 2}, "second": {"n": 2}})
    os3.delete(f"{source}/_doc/deleted")
    await_copy()
    assert os3.sources(archive) == {"first": {"n": -2}}


def test_an_older_index_of_an_alias_is_spared_once_the_first_generation_is_deleted(programs, os3):
    alias, theirs = os3.name("logs"), {"changed": {"n": -2}, "deleted": {"n": -2}}
    archive = os3.create("archive", theirs, aliases={alias: {"is_write_index": False}})
    rollover_alias(os3, is_write_index=True)
    source = os3.create("source", {"changed": {"n": 1}, "deleted": {"n": 1}})
    process = programs.start(
        {"source": {"index": source}, "dest": {"index": alias}, "follow": True}, url=os3.url
    )

    def status():
        assert process.running, process.stderr
        return programs.steer(process, "status", "--json").json

    wait_until(lambda: os3.count(alias) == 5 and status()["state"] == "following", "the copy")
    os3.post(f"{alias}/_rollover")
    os3.delete(os3.name("logs-000001"))
    os3.load(source, {"changed": {"n": 2}})
    os3.delete(f"{source}/_doc/deleted")
    wait_until(lambda: status().get("changes", {}).get("total") == 2, "the changes")
    assert os3.sources(archive) == theirs
    assert os3.sources(os3.name("logs-000002")) == {"changed": {"n": 2}}


@pytest.mark.parametrize("kind", ["new index", "shared index", "stream"])
def test_a_followed_create_replaces_and_deletes_only_its_own_copies(programs, os3, request, kind):
    source = os3.create("source", {id: {"@timestamp": 1} for id in ("changed", "deleted", "shared")})
    theirs = {"shared": {"@timestamp": 0}} if kind == "shared index" else {}
    dest = request.getfixturevalue("stream") if kind == "stream" else os3.create("dest", theirs, shards=2)
    job = {"source": {"index": source}, "dest": {"index": dest, "op_type": "create"}}
    process = programs.start(job | {"follow": True, "conflicts": "proceed"}, url=os3.url)
    wait_until(lambda: not process.running or os3.count(dest) == 3, "the copy")
    if kind == "stream":
        os3.post(f"{dest}/_rollover")
    os3.load(source, {"shared": {"@timestamp": 2}, "changed": {"@timestamp": 2}})
    os3.delete(f"{source}/_doc/deleted")
    expected = os3.sources(source) | theirs
    wait_until(lambda: not process.running or os3.sources(dest) == expected, "the changes")
    assert process.running, process.stderr
    assert os3.count(dest) == 2


@pytest.mark.threaded
@pytest.mark.parametrize("seed", [1, 2])
def test_creates_are_counted_exactly_through_a_storm(programs, os3, seed):
    documents = {str(n): {"n": n} for n in range(400)}
    source = os3.create("source", documents, shards=2)
    dest = os3.create("dest", dict(list(documents.items())[::10]), shards=2)
    job = {"source": {"index": source, "size": 20}, "dest": {"index": dest, "op_type": "create"}}
    with FaultProxy(os3.url, seed) as proxy:
        rules = proxy.storm(0.3)
        report = programs.run(job | QUICK_RETRY | {"conflicts": "proceed"}, url=proxy.url).ok().report
    assert sum(rule.fired for rule in rules) > 0
    assert counters(report) == {"created": 360, "version_conflicts": 40}
    assert os3.sources(dest) == documents


def test_a_resend_waits_for_the_request_that_may_still_run(programs, os3, proxy):
    running = {"nodes": {"n": {"tasks": {"n:1": {"running_time_in_nanos": 10**15}}}}}
    proxy.on(is_bulk, fail_afterwards(504))
    proxy.on(matching("GET /_tasks"), lambda *_: Reply.of(200, running), times=2)
    proxy.on(matching("GET /_tasks"), lambda *_: Reply.of(200, {"nodes": {}}))
    programs.run(load_job(programs, NUMBERED, os3.create("dest")), url=proxy.url).ok()
    paths = [request.path for request in proxy.seen(matching("/_bulk|/_tasks"))]
    assert paths == ["/_bulk", "/_tasks", "/_tasks", "/_tasks", "/_bulk"]


def test_a_silent_server_is_asked_again(programs, os3, proxy):
    index, released = os3.create("dest"), threading.Event()
    proxy.on(is_bulk, stall(released, afterwards=True))
    config = {"clusters": {"default": {"url": proxy.url, "socket_timeout": "2s"}}}
    result = programs.run(load_job(programs, NUMBERED, index, timeout="100ms"), config=config)
    released.set()
    assert counters(result.ok().report) == {"created": 30}


def test_a_stop_does_not_wait_for_a_stalled_request(programs, os3, proxy):
    released = threading.Event()
    rule = proxy.on(is_bulk, stall(released, afterwards=True))
    job = programs.write_job(load_job(programs, NUMBERED, os3.create("dest"), {"op_type": "create"}))
    process = programs.start(job, url=proxy.url)
    wait_until(lambda: rule.fired, "a bulk request")
    process.stop().expect(1)
    released.set()
    assert counters(programs.run(job, url=proxy.url, state=process.state).ok().report) == {"created": 30}


def test_the_jobs_parameters_reach_the_server(programs, os3, proxy):
    alias, pipeline = os3.name("alias"), os3.name("pipe")
    index = os3.create("dest", aliases={alias: {}})
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"set": {"field": "piped", "value": True}}]})
    keys = {"timeout": "7s", "wait_for_active_shards": "all", "require_alias": True}
    job = load_job(programs, {"1": {}}, alias, {"pipeline": pipeline, "routing": "=r"}, **keys)
    programs.run(job, url=proxy.url).ok()
    expected = {"timeout": "7000ms", "wait_for_active_shards": "all", "require_alias": "true"}
    assert expected.items() <= proxy.seen(is_bulk)[0].query.items()
    assert [(stored.source, stored.routing) for stored in os3.dump(index)] == [({"piped": True}, "r")]


@pytest.mark.parametrize("gateway_takes_gzip", [True, False])
def test_requests_are_compressed_where_that_is_understood(programs, os3, proxy, gateway_takes_gzip):
    if not gateway_takes_gzip:
        proxy.on(lambda request: "content-encoding" in request.headers, refuse(415), times=None)
    index, documents = os3.create("dest"), {str(n): {"text": "word " * 1000} for n in range(30)}
    config = {"clusters": {"default": {"url": proxy.url, "compression": "on"}}}
    programs.run(load_job(programs, documents, index), config=config).ok()
    encodings = [request.headers.get("content-encoding") for request in proxy.seen(is_bulk)]
    assert encodings == (["gzip"] if gateway_takes_gzip else ["gzip", None])
    assert os3.sources(index) == documents


def test_compressed_replies_are_read(programs, os3):
    documents = {str(n): {"text": "word " * 1000} for n in range(30)}
    job = {"source": {"index": os3.create("source", documents)}, "dest": {"index": os3.create("dest")}}
    programs.run(job, config={"clusters": {"default": {"url": os3.url, "compression": "on"}}}).ok()
    assert os3.sources(os3.name("dest")) == documents


def test_a_slow_line_turns_compression_on(programs, os3, proxy):
    documents = [{"text": "x" * 20_000} for _ in range(300)]
    source = os3.create("source", documents, mappings={"dynamic": False})
    proxy.on(is_page, slow_line(1_000_000), times=16)
    job = {"source": {"index": source, "size": 5}, "dest": {"file": str(programs.new_path("out", ".ndjson"))}}
    programs.run(job, url=proxy.url).ok()
    asked = [request.headers.get("accept-encoding") for request in proxy.seen(is_page)]
    assert (asked[0], asked[-1]) == (None, "gzip")
