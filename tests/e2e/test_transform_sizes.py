"""Documents so large that a transform would never finish if its cost grew faster than they do."""

import pytest
from support.tables import with_key

MANY = 100_000
LONG = 10_000_000


def run(programs, source, step):
    return programs.transform([source], step, config=with_key(programs, "k" * 32)).ok().sources[0]


@pytest.mark.parametrize(
    "step, expected",
    [
        ({"remove": "k*"}, {}),
        ({"mask": {"allow": "k7", "method": "remove"}}, {"k7": 7}),
        ({"mask": {"field": "k*", "replacement": 0}}, {f"k{n}": 0 for n in range(MANY)}),
    ],
    ids=["remove", "allow", "mask"],
)
def test_many_keys(programs, step, expected):
    assert run(programs, {f"k{n}": n for n in range(MANY)}, step) == expected


@pytest.mark.parametrize(
    "step, expected",
    [
        ({"price_split": "a.p"}, {"n": 1, "amount": 5, "currency": "EUR"}),
        ({"rename": {"field": "a.p", "target_field": "a.q"}}, {"n": 1, "q": "5 EUR"}),
        ({"merge_fields": {"fields": ["a.n", "a.p"], "target_field": "a.m"}}, {"m": "1 5 EUR"}),
        ({"set": {"field": "a.x", "value": 0, "override": False}}, {"n": 1, "p": "5 EUR", "x": 0}),
        ({"mask": {"allow": "a.n", "method": "remove"}}, {"n": 1}),
    ],
    ids=["price_split", "rename", "merge_fields", "set", "mask"],
)
def test_many_elements(programs, step, expected):
    assert run(programs, {"a": [{"n": 1, "p": "5 EUR"}] * MANY}, step) == {"a": [expected] * MANY}


def test_removing_a_long_array(programs):
    assert run(programs, {"a": [1] * (10 * MANY)}, {"mask": {"field": "a", "method": "remove"}}) == {}


@pytest.mark.parametrize(
    "piece, scrubbed",
    [("a", "a"), ("1", "1"), ("1 x", "1 x"), ("( ", "( "), ("a@b.c 5551234567;", "[EMAIL] [PHONE];")],
)
def test_scrubbing_a_long_text(programs, piece, scrubbed):
    count = LONG // len(piece)
    result = run(programs, {"a": piece * count}, {"mask": {"field": "a", "method": "scrub"}})
    assert hash(result["a"]) == hash(scrubbed * count)  # a failure would otherwise print a 10 MB diff


def test_many_batches_share_the_transforms_between_threads(programs):
    sources = [
        {"t": f"Shop{n % 300}", "at": "2024-07-01 12:00 Asia/Tokyo", "m": "a@b.c", "x": "." * 400}
        for n in range(30_000)
    ]
    steps = [
        {"date": {"field": "at", "formats": ["yyyy-MM-dd HH:mm VV"], "timezone": "Europe/Berlin"}},
        {"set": {"field": "_index", "value": "{{t|lower}}"}},
        {"lookup": {"field": "x", "table": {}, "default": {"seen": True}}},
        {"mask": {"field": "m", "method": "scrub"}},
        {"mask": {"field": "t", "method": "hmac", "key": "pseudonyms", "check_address": False}},
    ]
    documents = programs.transform(sources, steps, config=with_key(programs, "k" * 32)).ok().documents
    assert [document.index for document in documents] == [source["t"].lower() for source in sources]
    assert len({document.raw for document in documents}) == 300
    assert documents[-1].source["at"] == "2024-07-01T05:00:00.000+02:00"


def test_deep_nesting(programs):
    deep = '{"a":' + "[" * 1900 + "%s" + "]" * 1900 + "}"
    steps = [{"convert": {"field": "a", "type": "long"}}, {"mask": {"field": "a", "replacement": 0}}]
    result = programs.transform([deep % '"5"'], steps).ok()
    assert deep % "0" in result.dest_file.read_text()
