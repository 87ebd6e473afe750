"""The transforms that reshape fields, from file to file."""

import pytest
from support.documents import doc, hit_line, write_hits
from support.tables import SAME, SKIPPED, Fails, check_refused, check_table

EXISTS = Fails("already exists")


def check_values(programs, name, parameters, table):
    """The table has the JSON text of field "a" before and after."""
    rows = [
        (f'{{"a":{before}}}', f'{{"a":{after}}}' if isinstance(after, str) else after)
        for before, after in table.items()
    ]
    check_table(programs, {name: {"field": "a", **parameters}}, rows)


def test_rename(programs):
    check_table(
        programs,
        {"rename": {"field": "a.b", "target_field": "z"}},
        [
            ('{"a":{"b":1.10,"c":2}}', '{"a":{"c":2},"z":1.10}'),
            ('{"a.b":[1, 2]}', '{"z":[1, 2]}'),
            ({"a.b.x": 1, "a": {"b.y": 2}}, {"a": {}, "z": {"x": 1, "y": 2}}),
            ({"a": {"b": None}}, SAME),
            ({"a": 5}, SAME),
            ({"a.b": 1, "z": 2}, EXISTS),
            ({"a": [{"b": 1}, {"b": 2}]}, EXISTS),
            ({"a.b.secret": 1, "z": 2}, Fails("has no free place")),
        ],
    )


@pytest.mark.parametrize(
    "parameters, before, after",
    [
        (("a.b", "a.c"), {"a": [{"b": 1}, {}, {"b": 2}]}, {"a": [{"c": 1}, {}, {"c": 2}]}),
        (("a", "a.text"), {"a": "x"}, {"a": {"text": "x"}}),
        (("a", "b", {"override": True}), {"a": 1, "b": 2}, {"b": 1}),
        (("a", "b", {"ignore_missing": False}), {"b": 2}, Fails("is missing")),
    ],
)
def test_rename_variants(programs, parameters, before, after):
    field, target, *more = parameters
    check_table(programs, {"rename": dict(*more, field=field, target_field=target)}, [(before, after)])


def test_remove(programs):
    check_table(
        programs,
        {"remove": {"field": ["x", "a.b", "tmp_*"]}},
        [
            ('{"p":0.10,"x":1,"big":99926275868403174266}', '{"p":0.10,"big":99926275868403174266}'),
            ('{"x":1,"x":2,"x.y":3}', "{}"),
            ({"a": [{"b": 1, "c": 2}, [{"b": 3}]], "a.b": 4}, {"a": [{"c": 2}, [{}]]}),
            ({"tmp_1": 1, "tmp": 2}, {"tmp": 2}),
            ({"xx": 1, "a": "b"}, SAME),
        ],
    )


def test_set_constants_and_templates(programs):
    steps = [
        {"set": {"field": "meta.tags", "value": ["new", {"by": "{{user.name|upper}}"}]}},
        {"set": {"field": "label", "value": "{{ n }}/{{{ok}}}/{{_id}}"}},
        {"set": {"field": "copy", "copy_from": "user"}},
        {"set": {"field": "copy.name", "value": None}},
    ]
    check_table(
        programs,
        steps,
        [
            (
                '{"user":{"name":"stra\\u00dfe \\"1\\""},"n":1.50,"ok":true,"label":0}',
                {
                    "user": {"name": 'straße "1"'},
                    "n": 1.5,
                    "ok": True,
                    "label": "1.50/true/0",
                    "meta": {"tags": ["new", {"by": 'STRASSE "1"'}]},
                    "copy": {"name": None},
                },
            ),
            ({"n": 1, "ok": True}, Fails('"user.name", which is missing')),
            ({"user": {"name": ["a", "b"]}}, Fails("not one single value")),
        ],
    )


def test_set_without_override_fills_gaps(programs):
    check_table(
        programs,
        {"set": {"field": "items.unit", "value": "{{unit}}", "override": False}},
        [
            ({"items": {"unit": "g"}}, SAME),
            ({"items.unit": "g"}, SAME),
            ({"unit": "kg"}, {"unit": "kg", "items": {"unit": "kg"}}),
            (
                {"unit": "kg", "items": [{"unit": "g"}, {"unit": None}, {}]},
                {"unit": "kg", "items": [{"unit": "g"}, {"unit": "kg"}, {"unit": "kg"}]},
            ),
            ({}, Fails("missing")),
        ],
    )


def test_set_metadata(programs):
    steps = [
        {"set": {"field": "_index", "value": "sales-{{country|lower}}-{{sold|date:yyyy.MM}}"}},
        {"set": {"field": "_routing", "value": "{{country}}", "override": False}},
        {"set": {"field": "_id", "value": "{{_index}}:{{_id}}"}},
    ]
    sales = [
        doc("1", {"country": "DE", "sold": "2024-01-31T23:30:00-02:00"}),
        doc("2", {"country": "ÅL", "sold": 1704067200000}, routing="own"),
    ]
    assert [(d.index, d.id, d.routing) for d in programs.transform(sales, steps).ok().documents] == [
        ("sales-de-2024.02", "sales-de-2024.02:1", "DE"),
        ("sales-ål-2024.01", "sales-ål-2024.01:2", "own"),
    ]


@pytest.mark.parametrize("place", ["set", "dest.index"])
def test_two_values_must_not_fold_into_one_index(programs, place):
    def check(template, second):
        rows = [({"t": "Acme"}, SAME), ({"t": "acme"}, second), ({"t": "Acme"}, SAME), ({"t": "B"}, SAME)]
        if place == "set":
            return check_table(programs, {"set": {"field": "_index", "value": template}}, rows)
        return check_table(programs, None, rows, dest={"index": template})

    check("t-{{t|lower}}", Fails("lower:merge"))
    assert [d.index for d in check("t-{{t|lower:merge}}", SAME).documents] == ["t-acme"] * 3 + ["t-b"]


def test_a_resumed_job_remembers_how_its_index_names_were_spelled(programs):
    source = write_hits(programs.new_path("in"), [{"t": "Acme"}, {}])
    job = {
        "source": {"file": str(source)},
        "dest": {"file": str(programs.new_path("out")), "index": "{{t|lower}}"},
    }
    stopped = programs.run(job).expect(1)
    with source.open("a") as file:
        file.write(hit_line(doc("last", {"t": "acme"}), "source"))
    resumed = programs.run(job | {"max_failures": -1}, state=stopped.state).expect(3)
    assert resumed.rejects[-1]["_id"] == "last"


def test_template_dates(programs):
    value = "{{t|date:YYYY-'w'ww}} {{t|date:MMM|lower}} {{t|zone:Asia/Tokyo|date:dd HH:mm}}"
    check_table(
        programs,
        {"set": {"field": "t", "value": value}},
        [
            ({"t": "2024-12-30T20:00:00Z"}, {"t": "2025-w01 dec 31 05:00"}),
            ({"t": 1735588800}, Fails("over ten digits")),
            ({"t": "2021-01-03"}, {"t": "2020-w53 jan 03 09:00"}),
            ({"t": "03/01/2021"}, Fails("ISO 8601")),
        ],
    )


def test_convert_to_whole_numbers(programs):
    no = Fails("not a whole number")
    table = {'"42"': "42", '" +007 "': "7", "5.0": "5", '"1e3"': "1000", '"-0"': "0", "12": "12"}
    table |= {'"-2147483648"': "-2147483648", '["1",null,["2"]]': "[1,null,[2]]"}
    table |= {
        bad: no for bad in ['"2147483648"', "5.5", '"1,234"', '""', "true", "{}", '"1e999999"', '"1 2"']
    }
    check_values(programs, "convert", {"type": "integer"}, table)
    table = {'"9223372036854775807"': "9223372036854775807", '"9223372036854775808"': no}
    check_values(programs, "convert", {"type": "long"}, table)


def test_convert_to_double_keeps_digits(programs):
    table = {'"19.990"': "19.990", '"5"': "5.0", "5": "5.0", '".5"': "0.5", '"-1.5E-3"': "-0.0015"}
    table |= {"1e2": "1e2", '"01.5"': "1.5", '"0.1234567890123456789012345"': "0.1234567890123456789012345"}
    table |= {bad: Fails("not a number") for bad in ['"NaN"', '"1e309"', '"1,5"', '"."', '"-"', '"0x10"']}
    check_values(programs, "convert", {"type": "double"}, table)


def test_convert_to_boolean_and_string(programs):
    table = {text: "true" for text in ['"yes"', '"Y"', "1", "1.0", '"1"', '" TRUE "', '"on"', "true"]}
    table |= {text: "false" for text in ['"No"', '"n"', "0", '"false"', '"OFF"']}
    table |= {text: Fails("not one of true") for text in ["2", '""', '"maybe"', '"y\\u0000"', "1e999"]}
    check_values(programs, "convert", {"type": "boolean"}, table)
    table = {"1.50": '"1.50"', "true": '"true"', '"\\u0041"': '"\\u0041"', "{}": Fails("single value")}
    check_values(programs, "convert", {"type": "string"}, table)


def test_convert_with_a_target_and_a_default(programs):
    step = {"field": "a", "type": "long", "target_field": "b", "on_error": {"default": -1}}
    rows = [({"a": ["1", "x"]}, {"a": ["1", "x"], "b": [1, -1]}), ({"a": [1]}, {"a": [1], "b": [1]})]
    check_table(programs, {"convert": step}, [*rows, ({"a": "1", "b": 0}, EXISTS)])


def test_split_field(programs):
    check_table(
        programs,
        {"split_field": {"field": "a", "separator": ", ", "target_fields": ["n.last", "n.first"]}},
        [
            ({"a": "Doe, Jane, Jr."}, {"n": {"last": "Doe", "first": "Jane, Jr."}}),
            ({"a": "Cher"}, {"n": {"last": "Cher"}}),
            ({"a": ", "}, {"n": {"last": "", "first": ""}}),
            ({"a": ["x, y", "z"]}, {"n": {"last": ["x", "z"], "first": ["y", None]}}),
            ({"a": "x, y", "n": {"first": 1}}, EXISTS),
            ({"a": {"b": 1}}, Fails("it is an object")),
            ({}, SAME),
        ],
    )
    step = {"field": "a", "separator": " ", "target_fields": ["a", "b"], "trim": True}
    check_table(programs, {"split_field": step}, [({"a": "  x   y z "}, {"a": "x", "b": "y z"})])
    step = {"field": "_id", "separator": "-", "target_fields": ["b"]}
    check_table(programs, {"split_field": step}, [({}, {"b": "0"})])


def test_merge_fields_into_a_string(programs):
    step = {"fields": ["first", "last"], "target_field": "name"}
    rows = [
        ('{"last":1.50,"first":"x"}', {"name": "x 1.50"}),
        ({"first": "x", "last": "y", "name": "z"}, EXISTS),
        ({"first": "x", "last": ["y"]}, Fails("not one single value")),
        ({}, SAME),
    ]
    check_table(programs, {"merge_fields": step}, [*rows, ({"first": "x", "last": None}, SAME)])
    check_table(programs, {"merge_fields": step | {"skip_missing": True}}, [({"last": "y"}, {"name": "y"})])


def test_merge_fields_pairs_the_fields_of_each_element(programs):
    step = {"fields": ["stops.y", "stops.x"], "target_field": "stops.at", "keys": ["lat", "lon"]}
    rows = [
        ('{"stops":{"x":13.40,"y":52.50}}', '{"stops":{"at":{"lat":52.50,"lon":13.40}}}'),
        (
            {"stops": [{"x": 1}, {"y": 2}, {"x": 3, "y": 4}]},
            {"stops": [{"x": 1}, {"y": 2}, {"at": {"lat": 4, "lon": 3}}]},
        ),
    ]
    check_table(programs, {"merge_fields": step}, rows)
    step = {"fields": ["_id", "a.n"], "target_field": "a.key", "separator": "/", "keep": True}
    rows = [({"a": [{"n": 1}, {"n": 2}]}, {"a": [{"n": 1, "key": "0/1"}, {"n": 2, "key": "0/2"}]})]
    check_table(programs, {"merge_fields": step}, rows)


def test_lookup(programs):
    table = {"U.S.": "US", "Österreich": "AT", "1": {"n": 1}, "true": None}
    rows = {'"U.S."': '"US"', '"u.s."': '"u.s."', '["U.S.","DE"]': '["US","DE"]', "1.0": '{"n": 1}'}
    result = programs.transform([f'{{"a":{a}}}' for a in rows], {"lookup": {"field": "a", "table": table}})
    assert [source["a"] for source in result.ok().sources] == ["US", "u.s.", ["US", "DE"], {"n": 1}]
    rows = {'"u.s."': '"US"', '"ÖSTERREICH"': '"AT"', '"DE"': '"other"', "true": "null", "null": "null"}
    check_values(programs, "lookup", {"table": table, "ignore_case": True, "default": "other"}, rows)


@pytest.mark.parametrize(
    "when, meeting, others",
    [
        ({"field": "a", "exists": True}, [{"a": 0}, {"a": ""}, {"a.b": 1}], [{}, {"a": None}, {"a": []}]),
        ({"field": "a", "exists": False}, [{}, {"a": [None]}], [{"a": False}]),
        ({"field": "a", "equals": 5}, [{"a": 5.0}, {"a": "5"}, {"a": [1, 5]}], [{"a": 50}, {"a": "5.0"}, {}]),
        ({"field": "a", "equals": 9007199254740993}, [{"a": 9007199254740993}], [{"a": 9007199254740992}]),
        ({"field": "a.b", "in": ["x", True]}, [{"a": [{"b": "x"}]}, {"a.b": True}], [{"a": {"b": "X"}}]),
        ({"field": "a", "matches": "^t.st"}, [{"a": "tést 1"}, {"a": "test\ud800"}], [{"a": "a test"}]),
        ({"not": {"not": {"field": "_id", "equals": 0}}}, [{}], [{}]),
        (
            {"all": [{"field": "a", "exists": True}, {"not": {"any": [{"field": "b", "equals": 1}]}}]},
            [{"a": 1}, {"a": 1, "b": 2}],
            [{"a": 1, "b": 1}, {}],
        ),
    ],
)
def test_filter(programs, when, meeting, others):
    rows = [(source, SKIPPED) for source in meeting] + [(source, SAME) for source in others]
    assert check_table(programs, {"filter": {"when": when}}, rows).report["noops"] == len(meeting)


def test_a_runaway_regular_expression_costs_one_document(programs):
    rows = [({"a": "a" * 60 + "!"}, Fails("too many steps")), ({"a": "aa"}, SKIPPED)]
    check_table(programs, {"filter": {"when": {"field": "a", "matches": "^(a|aa)+$"}}}, rows)


def test_filter_deletes_at_the_destination(programs, os3):
    source = os3.create("from", {"1": {"gone": True}, "2": {"gone": False}})
    dest = os3.create("to", {"1": {}, "3": {}})
    step = {"filter": {"when": {"field": "gone", "equals": True}, "op": "delete"}}
    job = {"source": {"index": source}, "dest": {"index": dest}, "transforms": [step]}
    assert programs.run(job, url=os3.url).ok().report["deleted"] == 1
    assert os3.sources(dest) == {"2": {"gone": False}, "3": {}}


@pytest.mark.parametrize(
    "step, words",
    [
        ({"rename": {"field": "a", "target_field": "a"}}, "are the same"),
        ({"remove": {"field": []}}, "is empty"),
        ({"remove": {"field": [1]}}, "other than a field's name"),
        ({"set": {"field": "a"}}, '"value" or "copy_from"'),
        ({"set": {"field": "a", "value": "{{b"}}, "{{ without }}"),
        ({"set": {"field": "a", "value": "{{}}"}}, "no field"),
        ({"set": {"field": "a", "value": "{{b|lowr}}"}}, "wrong filter"),
        ({"set": {"field": "a", "value": "{{b|date:YYYY.MM}}"}}, "write y"),
        ({"set": {"field": "_version", "value": 1}}, "version_type"),
        ({"convert": {"field": "a", "type": "int"}}, '"integer"'),
        ({"split_field": {"field": "a", "separator": "", "target_fields": ["b"]}}, "is empty"),
        ({"merge_fields": {"fields": ["a", "b"], "target_field": "c", "keys": ["x", "x"]}}, "different name"),
        ({"lookup": {"field": "a", "table": {"a": 1, "A": 2}, "ignore_case": True}}, "two different entries"),
        ({"filter": {"when": {"field": "a", "equal": 1}}}, "a condition is"),
        ({"filter": {"when": {"field": "a", "equals": 1, "exists": True}}}, "a condition is"),
        ({"filter": {"when": {"all": []}}}, "a list of conditions"),
        ({"filter": {"when": {"field": "a", "matches": "("}}}, "invalid regular expression"),
    ],
)
def test_wrong_parameters(programs, step, words):
    check_refused(programs, step, words)
