"""Transforms named after an ingest processor give what that processor gives for the same parameters."""

import pytest
from support.tables import Fails, check_table


def values(*items):
    return [{"a": item} for item in items]


def date(*formats, **more):
    return {"date": {"field": "a", "target_field": "b", "formats": list(formats), **more}}


CASES = [
    (
        {"rename": {"field": "a.b", "target_field": "c.d"}},
        [{"a": {"b": [1]}}, {"a": {"b": 1}, "c": {"d": 2}}],
    ),
    ({"rename": {"field": "a", "target_field": "a.b", "ignore_missing": False}}, [{"a": 1}, {}]),
    (
        {"remove": {"field": ["a", "b.c"], "ignore_missing": True}},
        [{"a": 1, "b": {"c": 2, "d": 3}}, {"e": 1}],
    ),
    ({"remove": {"field": "a", "ignore_missing": False}}, [{"a": {"b": 1}}, {"b": 1}]),
    ({"set": {"field": "b.c", "value": "{{a}}-{{{_id}}}"}}, [*values("x", 5, True), {"a": 1, "b": 2}]),
    ({"set": {"field": "a", "value": [1, {"b": "{{c}}"}]}}, [{"a": 0, "c": "x"}]),
    ({"set": {"field": "a", "value": 7, "override": False}}, [*values(1, None), {}]),
    (
        {"convert": {"field": "a", "type": "integer"}},
        values("42", "-7", "+7", "007", 3, ["1", "2"], "2147483648", "1.5", "x", "", True),
    ),
    ({"convert": {"field": "a", "type": "long"}}, values("9223372036854775807", "9223372036854775808")),
    ({"convert": {"field": "a", "type": "double"}}, values("19.99", "5", 5, "1e3", ".5", " 2 ", "1,5")),
    ({"convert": {"field": "a", "type": "boolean"}}, values("true", "FALSE", True, "maybe")),
    ({"convert": {"field": "a", "type": "string", "target_field": "b"}}, values(1, 1.5, True, "x", [1, 2])),
    (
        date("ISO8601", timezone="Europe/Berlin"),
        values("2024-02-29", "2024-07-01T10:00:00.5", "2024-01-01T10:00:00-05:00", "2023-02-29", "x"),
    ),
    (date("UNIX"), values(1700000000, "1700000000.25", 0)),
    (date("UNIX_MS", timezone="+05:30"), values(1700000000123, "-1")),
    (
        date("dd/MM/yyyy HH:mm", "MMM d, yyyy h:mm a", "yyyyMMdd", timezone="America/New_York"),
        values(
            "10/03/2024 02:30", "03/11/2024 01:30", "Feb 3, 2024 12:05 AM", "20240102", "31/04/2024 00:00"
        ),
    ),
    (date("yyyy-MM-dd HH:mm:ss Z", output_format="EEE dd MMM yy"), values("2024-12-31 23:00:00 -0200")),
    (date("d MMMM yyyy", locale="fr"), values("3 février 2024", "3 February 2024")),
]


@pytest.mark.parametrize("processor, sources", CASES, ids=[next(iter(case[0])) for case in CASES])
def test_same_result_as_the_processor(programs, os3, processor, sources):
    documents = [{"_id": str(number), "_source": source} for number, source in enumerate(sources)]
    reply = os3.post(
        "_ingest/pipeline/_simulate", {"pipeline": {"processors": [processor]}, "docs": documents}
    )
    expected = [entry["doc"]["_source"] if "doc" in entry else Fails("") for entry in reply["docs"]]
    assert any(isinstance(source, dict) for source in expected)
    check_table(programs, processor, list(zip(sources, expected, strict=True)))
