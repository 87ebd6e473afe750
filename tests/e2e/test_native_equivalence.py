"""Each _reindex request runs natively and through reindexd. Documents and counters must be the same."""

import json
import secrets

import pytest

from support.client import Cluster
from support.documents import doc
from support.programs import is_balanced

COUNTERS = "total created updated deleted noops version_conflicts timed_out requests_per_second".split()
MAPPINGS = {"properties": {"n": {"type": "long"}, "kind": {"type": "keyword"}, "text": {"type": "text"}}}
EVEN = {"term": {"kind": "even"}}


def numbered(numbers):
    for n in numbers:
        source = {
            "n": n,
            "kind": ("even", "odd")[n % 2],
            "text": "apple " * (1 + n % 3) if n % 4 else "pear",
            "user": {"name": f"user {n}", "secret": n, "tags": [{"a": 1, "b": 2}, {"b": 3}], "none": {}},
            "dotted.key": [],
            "@timestamp": "2024-01-01T00:00:00Z",
        }
        yield doc(f"d{n}", source, routing=f"r{n % 7}" if n % 5 == 0 else None, version=10 + n % 3)


# Older than, as old as and newer than the source's.
EXISTING = [doc(f"d{n}", {"n": -1}, version=11) for n in (1, 2, 3, 4, 6, 7)] + [doc("other", {"n": -2})]


@pytest.fixture(scope="module")
def sources(os3_url):
    """In a request, "~" stands for the prefix of these names."""
    cluster = Cluster(os3_url, f"t{secrets.token_hex(4)}-")
    name = cluster.name
    aliases = {name("both"): {}, name("evens"): {"filter": EVEN}, name("routed"): {"search_routing": "r3"}}
    cluster.create("src-a", numbered(range(60)), shards=3, mappings=MAPPINGS, aliases=aliases)
    cluster.create(
        "src-b", numbered(range(100, 130)), shards=2, mappings=MAPPINGS, aliases={name("both"): {}}
    )
    cluster.create("single", numbered(range(20)), mappings=MAPPINGS)
    cluster.create("empty", mappings=MAPPINGS)
    template = {"index_patterns": [name("stream*")], "data_stream": {}, "template": {"mappings": MAPPINGS}}
    cluster.put(f"_index_template/{name('stream')}", template)
    for numbers in (range(10), range(10, 25)):
        cluster.load(name("stream"), [doc(d.id, d.raw) for d in numbered(numbers)], action="create")
        cluster.post(f"{name('stream')}/_rollover")
    processors = [{"set": {"field": "piped", "value": True}}, {"remove": {"field": "user"}}]
    cluster.put(f"_ingest/pipeline/{name('pipe')}", {"processors": processors})
    cluster.put(f"_ingest/pipeline/{name('drop')}", {"processors": [{"drop": {"if": "ctx.n % 4 == 0"}}]})
    yield cluster
    cluster.clean()


class Both:
    """The same request, run each way into a destination of its own."""

    def __init__(self, sources, cluster, programs):
        self.sources, self.cluster, self.programs = sources, cluster, programs

    def body(self, dest_index, source=(), dest=(), **top):
        body = {"source": {"index": "~src-a", **dict(source)}, "dest": {"index": dest_index, **dict(dest)}}
        return json.dumps(body | top).replace("~", self.sources.prefix)

    def create_targets(self, existing=(), **options):
        return [self.cluster.create(side, existing, shards=2, **options) for side in ("native", "ours")]

    def run(self, targets, parameters="", **request):
        line = f"_reindex?{parameters}" if parameters else "_reindex"
        status, text = self.cluster.exchange("POST", line, self.body(targets[0], **request))
        result = self.programs.run(f"POST {line}\n{self.body(targets[1], **request)}", url=self.cluster.url)
        return status, json.loads(text), result

    def contents(self, index):
        return [(d.id, d.routing, d.version, d.source) for d in self.cluster.dump(index)]

    def same_counters(self, targets, parameters="", **request):
        status, native, result = self.run(targets, parameters, **request)
        assert status == 200, native
        report = result.ok().report
        assert {key: report[key] for key in COUNTERS} == {key: native[key] for key in COUNTERS}
        assert report["failures"] == native["failures"] == []
        assert set(native) - {"slices", "slice_id"} <= set(report)
        assert is_balanced(report)
        return native, report

    def same_result(self, targets, parameters="", **request):
        native, report = self.same_counters(targets, parameters, **request)
        assert self.contents(targets[1]) == self.contents(targets[0])
        return native, report


@pytest.fixture
def both(sources, os3, programs):
    return Both(sources, os3, programs)


SOURCES = {
    "index": {},
    "list": {"index": ["~src-a", "~src-b"]},
    "comma list": {"index": "~src-a,~src-b"},
    "named twice": {"index": ["~src-a", "~both"]},
    "wildcard": {"index": "~src-*"},
    "exclusion": {"index": "~src-*,-~src-a"},
    "alias": {"index": "~both"},
    "filtered alias": {"index": "~evens"},
    "filtered alias and query": {"index": "~evens", "query": {"range": {"n": {"gte": 30}}}},
    "filtered alias and its index": {"index": "~evens,~src-a"},
    "routed alias": {"index": "~routed"},
    "data stream": {"index": "~stream"},
    "empty": {"index": "~empty"},
    "query": {"query": EVEN},
    "scoring query": {"query": {"match": {"text": "apple"}}},
    "no match": {"query": {"match_none": {}}},
    "post_filter": {"post_filter": EVEN},
    "min_score": {
        "query": {"function_score": {"field_value_factor": {"field": "n"}}},
        "min_score": 40,
    },
    "size": {"size": 7},
    "sort": {"sort": [{"n": "desc"}], "size": 11},
    "_source true": {"_source": True},
    "_source name": {"_source": "n"},
    "_source list": {"_source": ["n", "user.name", "dotted.key"]},
    "_source wildcards": {"_source": ["k*", "*.name", "user.tags.a"]},
    "_source excludes": {"_source": {"excludes": ["user.secret", "*.b", "text"]}},
    "_source both": {"_source": {"includes": ["user"], "excludes": ["user.tags"]}},
    "_source nothing": {"_source": ["absent"]},
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_source_keys(both, source):
    both.same_result(both.create_targets(), source=source)


WRITES = {
    "overwrite": {},
    "index": {"dest": {"op_type": "index", "version_type": "internal", "routing": "keep"}},
    "create": {"dest": {"op_type": "create"}, "conflicts": "proceed"},
    "external": {"dest": {"version_type": "external"}, "conflicts": "proceed"},
    "external_gt": {"dest": {"version_type": "external_gt"}, "conflicts": "proceed"},
    "external_gte": {"dest": {"version_type": "external_gte"}, "conflicts": "proceed"},
    "discard routing": {"dest": {"routing": "discard"}},
    "set routing": {"dest": {"routing": "=one place"}},
    "pipeline": {"dest": {"pipeline": "~pipe"}},
    "pipeline that drops": {"dest": {"pipeline": "~drop"}},
    "script": {
        "script": {
            "source": "if (ctx._source.n % params.m == 0) { ctx.op = 'noop' }"
            " else if (ctx._source.n < 3 || ctx._source.n == 59) { ctx.op = 'delete' }"
            " else { ctx._source.n++ }",
            "lang": "painless",
            "params": {"m": 4},
        },
    },
}


@pytest.mark.parametrize("keys", WRITES.values(), ids=WRITES)
def test_writing_over_existing_documents(both, keys):
    both.same_result(both.create_targets(EXISTING), **keys)


@pytest.mark.parametrize(
    "parameters",
    [
        "slices=auto",
        "slices=2",
        "slices=7",
        "timeout=30s&scroll=1m&wait_for_completion=true",
        "wait_for_active_shards=all",
        "wait_for_active_shards=1",
        "requests_per_second=-1",
        "requests_per_second=5000.5",
        "require_alias=false&refresh=false&pretty",
    ],
)
def test_url_parameters(both, parameters):
    both.same_result(both.create_targets(), parameters)


def test_refresh_makes_the_copy_searchable(both):
    targets = both.create_targets(EXISTING, settings={"refresh_interval": -1})
    both.same_counters(targets, "refresh")
    assert [both.cluster.get(f"{index}/_count")["count"] for index in targets] == [61, 61]


def test_throttling_waits(both):
    native, report = both.same_result(both.create_targets(), "requests_per_second=100", source={"size": 10})
    assert native["throttled_millis"] > 0 and report["throttled_millis"] > 0


def test_size_limits_a_batch(both):
    native, report = both.same_result(both.create_targets(), source={"index": "~single", "size": 3})
    assert report["batches"] == native["batches"] == 7


@pytest.mark.parametrize(
    "parameters, keys", [("max_docs=13", {}), ("", {"max_docs": 13}), ("", {"size": 13}), ("max_docs=99", {})]
)
def test_max_docs_with_a_sort_takes_the_first(both, parameters, keys):
    both.same_result(both.create_targets(), parameters, source={"sort": {"n": "desc"}, "size": 5}, **keys)


@pytest.mark.parametrize("parameters", ["max_docs=12", "max_docs=12&slices=3"])
def test_max_docs_without_a_sort_takes_as_many(both, parameters):
    targets = both.create_targets()
    both.same_counters(targets, parameters)
    copied = both.cluster.sources(targets[1])
    assert len(copied) == 12
    assert copied.items() <= both.cluster.sources(both.sources.name("src-a")).items()


@pytest.mark.parametrize("dest", [{"op_type": "create"}, {"version_type": "external"}], ids=str)
def test_a_conflict_aborts_after_its_batch(both, dest):
    targets = both.create_targets(EXISTING)
    status, native, result = both.run(targets, source={"index": "~single"}, dest=dest)
    report = result.expect(1).report

    def failures(reply):
        return sorted((f["id"], f["status"], f["cause"]["type"]) for f in reply["failures"])

    assert status == 409
    assert failures(report) == failures(native)
    assert {key: report[key] for key in COUNTERS} == {key: native[key] for key in COUNTERS}
    assert both.contents(targets[1]) == both.contents(targets[0])


def test_an_alias_takes_writes_at_its_write_index(both):
    targets = both.create_targets()
    spare = both.cluster.create("spare")
    for index in targets:
        both.cluster.put(f"{index}/_alias/{index}-alias", {"is_write_index": True})
        both.cluster.put(f"{spare}/_alias/{index}-alias")
    both.same_result([f"{index}-alias" for index in targets], "require_alias=true")
    assert both.cluster.count(spare) == 0


def test_into_a_data_stream(both):
    name = both.cluster.name
    template = {"index_patterns": [name("to-*")], "data_stream": {}, "template": {"mappings": MAPPINGS}}
    both.cluster.put(f"_index_template/{name('to')}", template)
    targets = [name("to-native"), name("to-ours")]
    both.same_result(targets, source={"index": "~stream"}, dest={"op_type": "create"})


def test_from_a_remote_cluster(sources, os2, programs):
    both = Both(sources, os2, programs)
    remote = {
        "host": sources.url,
        "socket_timeout": "1m",
        "connect_timeout": "10s",
        "headers": {"X-Why": "test"},
    }
    source = {"remote": remote, "query": EVEN, "size": 9, "_source": ["n", "user.name"]}
    both.same_result(both.create_targets(), source=source, dest={"version_type": "external"})


@pytest.mark.parametrize(
    "source, count",
    [("~src-a", 2), ("~src-a", 3), ("~src-a", 5), ("~both", 4), ("~evens", 2), ("~single", 3)],
)
@pytest.mark.parametrize("by", [{}, {"field": "n"}], ids=["by id", "by field"])
def test_slices_are_disjoint_complete_and_the_same_as_natives(both, source, count, by):
    targets = both.create_targets()
    for id in range(count):
        # With `create`, a document in two shares would be a conflict.
        share = {"index": source, "slice": {"id": id, "max": count} | by}
        both.same_result(targets, source=share, dest={"op_type": "create"})
    assert both.cluster.sources(targets[1]) == both.cluster.sources(source.replace("~", both.sources.prefix))


REFUSED = {
    "missing source": ("", {"source": {"index": "~absent"}}),
    "one source missing": ("", {"source": {"index": "~src-a,~absent"}}),
    "bad query": ("", {"source": {"query": {"no_such_query": {}}}}),
    "query that fails on the shards": ("", {"source": {"query": {"term": {"n": "text"}}}}),
    "unmapped sort": ("", {"source": {"sort": "absent"}}),
    "from": ("", {"source": {"from": 5}}),
    "stored_fields": ("", {"source": {"stored_fields": ["n"]}}),
    "_source false": ("", {"source": {"_source": False}}),
    "size 0": ("", {"source": {"size": 0}}),
    "slice and slices": ("slices=2", {"source": {"slice": {"id": 0, "max": 2}}}),
    "slice out of range": ("", {"source": {"slice": {"id": 2, "max": 2}}}),
    "unknown key": ("", {"colour": "red"}),
    "unknown source key": ("", {"source": {"colour": "red"}}),
    "unknown dest key": ("", {"dest": {"colour": "red"}}),
    "unknown parameter": ("colour=red", {}),
    "bad routing": ("", {"dest": {"routing": "elsewhere"}}),
    "bad conflicts": ("", {"conflicts": "ignore"}),
    "create with external versions": ("", {"dest": {"op_type": "create", "version_type": "external"}}),
    "missing pipeline": ("", {"dest": {"pipeline": "~absent"}}),
    "pipeline in the URL": ("pipeline=p", {}),
    "negative max_docs": ("", {"max_docs": -5}),
    "two max_docs": ("max_docs=3", {"max_docs": 4}),
    "no slices": ("slices=0", {}),
    "no rate": ("requests_per_second=0", {}),
    "require_alias": ("require_alias=true", {}),
}


@pytest.fixture(scope="module")
def untouched(sources):
    return sources.create("untouched", mappings=MAPPINGS)


@pytest.mark.parametrize("parameters, keys", REFUSED.values(), ids=REFUSED)
def test_what_native_refuses_is_refused(both, untouched, parameters, keys):
    status, _, result = both.run([untouched, untouched], parameters, **keys)
    assert status >= 400
    assert result.code in (1, 2) and result.stderr, result.output
    assert both.cluster.count(untouched) == 0


@pytest.mark.parametrize("source", ["~single", "~sing*"])
def test_a_source_is_no_destination(both, source):
    status, _, result = both.run(["~single", "~single"], source={"index": source})
    assert status == 400
    assert both.sources.name("single") in result.expect(2).stderr
