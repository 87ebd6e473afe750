"""What the host does for every plugin: parameters, on_error, counts, addresses, and containing faults."""

import json

import pytest
from support.documents import doc, write_hits

MISBEHAVE = {"misbehave": {}}
PRICE = {"price_split": {"field": "price"}}


def around(fault):
    return {"before": {}, "bad": {"fault": fault}, "after": {}}


@pytest.mark.parametrize(
    "fault, reason",
    [
        ("invalid_json", "the plugin produced invalid JSON"),
        ("invalid_utf8", "the plugin produced invalid UTF-8"),
        ("invalid_key", "the plugin produced invalid UTF-8"),
        ("infinity", "JSON cannot hold"),
        ("cycle", "contains itself"),
        ("no_value", "passed no value"),
        pytest.param("crash", "misbehave", marks=pytest.mark.crashes),
        pytest.param("exit", "misbehave", marks=pytest.mark.crashes),
        pytest.param("hang", "misbehave", marks=pytest.mark.crashes),
    ],
)
def test_a_faulty_plugin_costs_one_document(programs, fault, reason):
    config = {"plugin_timeout": "1s"} if fault == "hang" else {}
    result = programs.transform(around(fault), MISBEHAVE, max_failures=1, config=config).expect(3)
    assert {hit.id: hit.source for hit in result.documents} == dict.fromkeys(
        ("before", "after"), {"seen": True}
    )
    (reject,) = result.rejects
    assert reject["_id"] == "bad"
    assert reason in json.dumps(reject) and "misbehave" in json.dumps(reject)


def test_invalid_json_cannot_break_the_framing_of_a_bulk(programs, os3):
    index = os3.create("dest", {"0": {"kept": True}})
    source = write_hits(programs.new_path("in", ".ndjson"), around("invalid_json"))
    transform = {"misbehave": {"on_error": "keep"}}
    job = {"source": {"file": str(source)}, "dest": {"index": index}, "transforms": [transform]}
    programs.run(job | {"max_failures": 1}, url=os3.url).expect(3)
    assert set(os3.sources(index)) == {"0", "before", "after"}


@pytest.mark.crashes
def test_a_crashing_plugin_spares_the_daemon_and_other_jobs(programs, start_daemon):
    daemon = start_daemon({"max_jobs": 2})
    for name, documents in (("crashing", around("crash")), ("sound", [{}] * 1000)):
        source = write_hits(programs.new_path("in", ".ndjson"), documents)
        job = {"source": {"file": str(source)}, "dest": {"file": str(programs.new_path("out", ".ndjson"))}}
        daemon.drop(name, job | {"transforms": [MISBEHAVE], "max_failures": 1})
    crashing, sound = daemon.report("crashing"), daemon.report("sound")
    assert (crashing["state"], crashing["created"], crashing["rejected"]) == ("completed_with_rejects", 2, 1)
    assert (sound["state"], sound["created"], sound["restarts"]) == ("completed", 1000, 0)


@pytest.mark.parametrize(
    "fault, reason",
    [("abort", "it was asked to abort"), ("undeclared_id", "without declaring RX_CHANGES_ID")],
)
def test_what_ends_the_job_whatever_on_error_says(programs, fault, reason):
    result = programs.transform(around(fault), {"misbehave": {"on_error": "skip"}}, max_failures=-1).expect(1)
    assert reason in result.report["error"]


@pytest.mark.parametrize(
    "on_error, written",
    [
        ("skip", []),
        ("keep", ['{"fault": "fail","amount":1.50,"currency":"USD"}']),
        (
            {"store": "e.why"},
            ['{"fault": "fail","amount":1.50,"currency":"USD","e":{"why":"it was asked to fail"}}'],
        ),
    ],
)
def test_on_error_undoes_the_failed_transform_and_no_other(programs, on_error, written):
    documents = [doc("1", '{"fault": "fail", "price": "1.50 USD"}', routing="r")]
    result = programs.transform(documents, [PRICE, {"misbehave": {"on_error": on_error}}]).ok()
    assert [(hit.raw, hit.routing) for hit in result.documents] == [(raw, "r") for raw in written]
    assert result.report["noops"] == 1 - len(written)


def test_a_default_stands_in_for_the_failing_value_alone(programs):
    convert = {"field": "items.n", "type": "integer", "on_error": {"default": 0}}
    result = programs.transform([{"items": [{"n": "1"}, {"n": "x"}]}], {"convert": convert}).ok()
    assert result.sources == [{"items": [{"n": 1}, {"n": 0}]}]


def test_counts_and_where_a_failures_detail_goes(programs):
    documents = [{"price": "1 USD"}, {"price": None}, {"fault": "fail", "secret": "s3cret"}]
    result = programs.transform(documents, [PRICE, MISBEHAVE], max_failures=1).expect(3)
    counts = [(step["changed"], step["missed"], step["failed"]) for step in result.report["transforms"]]
    assert counts == [(1, 2, 0), (2, 0, 1)]
    assert 'by {\\"fault' in json.dumps(result.rejects)
    assert "s3cret" not in json.dumps(result.report) + result.output


@pytest.mark.threaded
def test_threads_share_parameters_and_each_document_gets_its_own_copy(programs):
    value = {f"key{number}": ["a\n"] for number in range(60)}
    transforms = [
        {"set": {"field": "v", "value": value}},
        {"rename": {"field": "n", "target_field": "v.n"}},
    ]
    documents = [{"n": number, "padding": "x" * 2000} for number in range(3000)]
    result = programs.transform(documents, transforms).ok()
    assert [source["v"] for source in result.sources] == [value | {"n": number} for number in range(3000)]


def test_a_value_stored_twice_is_two_values_to_the_next_transform(programs):
    script = "ctx._source.b = ctx._source.a; ctx._source.b.n = 2"
    result = programs.transform([{"a": {"x": 1}}], {"remove": {"field": "a.x"}}, script=script).ok()
    assert result.sources == [{"a": {"n": 2}, "b": {"x": 1, "n": 2}}]


@pytest.mark.parametrize(
    "transform, words",
    [
        ({"price_split": {"feild": "p"}}, 'did you mean "field"?'),
        ({"price_split": {"field": 1}}, 'parameter "field" must be a string'),
        ({"price_split": {"field": ""}}, "a field name is empty"),
        ({"convert": {"field": "a"}}, 'parameter "type" is missing'),
        ({"convert": {"field": "a", "type": "colour"}}, 'parameter "type" must be "'),
        ({"misbehave": {"on_error": "ignore"}}, 'on_error must be "reject"'),
        ({"misbehave": {"on_error": {"default": 1}}}, "on_error cannot be a default"),
        ({"mask": {"field": "a", "method": "redact", "on_error": "keep"}}, "would get through"),
        ({"set": {"field": "_version", "value": 2}}, "dest.version_type"),
    ],
)
def test_wrong_parameters_fail_the_job_before_it_writes(programs, transform, words):
    result = programs.transform([{"a": 1}], transform).expect(2)
    assert words in result.output and "line " in result.output
    assert not result.dest_file.exists()


def assign(field, value):
    return [{"set": {"field": field, "value": value}}]


@pytest.mark.parametrize(
    "dest, transforms, expected",
    [
        ({}, [], [("old", "r"), ("old", "p")]),
        ({"index": "new", "routing": "discard"}, [], [("new", None), ("new", None)]),
        ({"index": "{{_index}}-{{k}}", "routing": "=x"}, [], [("old-a", "x"), ("old-b", "x")]),
        ({"index": "{{missing}}"}, assign("_index", "old"), [("old", "r"), ("old", "p")]),
        ({"routing": "=x"}, assign("_routing", "{{k}}"), [("old", "a"), ("old", "b")]),
    ],
)
def test_addresses(programs, dest, transforms, expected):
    source = programs.new_path("hits", ".ndjson")
    source.write_text(
        '{"_index":"old","_id":"1","_routing":"r","_parent":"p","_version":7,"_source":{"k":"a"}}\n'
        '{"_index":"old","_id":"2","fields":{"_parent":"p"},"_source":{"k":"b"}}\n'
    )
    result = programs.transform([], transforms, source={"file": str(source)}, dest=dest).ok()
    assert [(hit.index, hit.routing) for hit in result.documents] == expected
    assert [hit.version for hit in result.documents] == [None, None]


def test_a_delete_is_addressed_like_the_write_that_it_undoes(programs, os3):
    index = os3.create("dest", {"x-1": {}, "1": {}})
    source = programs.new_path("bulk", ".ndjson")
    source.write_text('{"delete":{"_id":"1"}}\n')
    transforms = assign("_id", "x-{{_id}}") + assign("copy", "{{needs_a_source}}")
    job = {"source": {"file": str(source)}, "dest": {"index": index}, "transforms": transforms}
    assert programs.run(job, url=os3.url).ok().report["deleted"] == 1
    assert set(os3.sources(index)) == {"1"}
