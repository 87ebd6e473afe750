"""What no transform touches arrives byte for byte, and the `_source` filter keeps what a server's would."""

import json

import pytest

UNINDEXED = {"enabled": False}
NUMBERS = (
    '"a":9223372036854775807,"b":99926275868403174266,"p":0.1234567890123456789012345,"q":1.0,'
    '"id":"000111222333444555666"'
)


def copy(programs, cluster, documents, source=None, **job):
    job["source"] = {"index": cluster.create("source", documents, mappings=UNINDEXED)} | (source or {})
    job["dest"] = {"index": cluster.create("dest", mappings=UNINDEXED)}
    programs.run(job, url=cluster.url).ok()
    return cluster.raw_sources(job["dest"]["index"])


@pytest.mark.parametrize(
    "job", [{"transforms": [{"remove": {"field": "x"}}]}, {"source": {"_source": {"excludes": ["x"]}}}]
)
def test_numbers_keep_their_spelling_beside_an_edit(programs, os3, job):
    assert copy(programs, os3, {"1": "{" + NUMBERS + ',"x":1}'}, **job) == {"1": "{" + NUMBERS + "}"}


def test_odd_strings_are_copied_unchanged(programs, cluster):
    documents = {"1": '{"a":1}', "2": '{"s":"\\ud800","n":"a\\u0000b","e":"😀"}', "3": '{"a":3}'}
    assert copy(programs, cluster, documents) == documents


@pytest.mark.parametrize("transforms, tail", [([], ""), ([{"misbehave": {}}], ',"seen":true')])
def test_a_pretty_printed_document_becomes_one_line(programs, os3, transforms, tail):
    source, dest = os3.create("source"), os3.create("dest")
    os3.put(f"{source}/_doc/1?refresh=true", '{\r\n  "s": "a\\r\\n  b",\r\n  "l": [\r\n 1\r\n]\r\n}')
    job = {"source": {"index": source}, "dest": {"index": dest}, "transforms": transforms}
    programs.run(job, url=os3.url).ok()
    assert os3.raw_sources(dest) == {"1": '{  "s": "a\\r\\n  b",  "l": [ 1]' + tail + "}"}


def test_a_path_finds_dotted_keys_and_nested_objects(programs):
    rename = {"rename": {"field": "a.b", "target_field": "c"}}
    result = programs.transform([{"a.b": 1}, {"a": {"b": 2}}], rename).ok()
    assert result.sources == [{"c": 1}, {"a": {}, "c": 2}]


def test_wide_documents_and_long_strings_are_edited(programs):
    wide = {f"key{number}": number for number in range(10_000)}
    long = {"text": "é\n" * 1_250_000}
    documents = [source | {"price": "2 EUR"} for source in (wide, long)]
    result = programs.transform(documents, {"price_split": {"field": "price"}}).ok()
    assert result.sources == [source | {"amount": 2, "currency": "EUR"} for source in (wide, long)]


SHAPES = [
    {"a": {"b": 1, "c": {"d": 2, "b": None}}, "ab": 3, "e": {}, "l": []},
    {"a.b": 1, "a.c": {"d": 2}, "a.c.d.e": 3, "x": {"a": {"b": 4}}},
    {"a": [{"b": 1, "c": 2}, {"c": 3}, 4, [{"b": 5}, 6], [], {}], "l": [1, None]},
    {"a": {"b": {}, "c": []}, "e": [{"b": 1}]},
    {"a": 1, "e": {"f": {}}},
    {"a": {}, "l": [[]]},
]
FILTERS = [
    (["a"], []),
    (["a.b"], []),
    (["a.*"], []),
    (["*.b", "l"], []),
    (["a*"], ["*.d"]),
    (["a.c", "e"], ["a.c.d"]),
    (["*"], ["a"]),
    (["nothing"], []),
    ([], ["a.b"]),
    ([], ["*.b"]),
    ([], ["a.*", "l.x", "e.f.g"]),
    ([], ["a"]),
]


@pytest.mark.parametrize("includes, excludes", FILTERS, ids=json.dumps)
def test_the_source_filter_agrees_with_the_server(programs, os2, includes, excludes):
    wanted = {"includes": includes, "excludes": excludes}
    index = os2.create("source", SHAPES, mappings=UNINDEXED)
    hits = os2.post(f"{index}/_search", {"_source": wanted})["hits"]["hits"]
    result = programs.transform(SHAPES, source={"_source": wanted}).ok()
    assert {hit.id: hit.source for hit in result.documents} == {hit["_id"]: hit["_source"] for hit in hits}
