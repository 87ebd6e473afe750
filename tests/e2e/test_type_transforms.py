"""type_to_field and type_to_index, with Migration Assistant's configurations as they are written."""

import pytest
from support.documents import read_hits
from support.standin import StandIn, TypedDocument
from support.tables import check_refused, hits_file, typed_hit

PAIRS = [
    "activity/user",
    "activity/post",
    "logs/error",
    "logs/debug",
    "orders_eu/a",
    "orders_eu/b",
    "new/_doc",
]
HITS = [typed_hit(*pair.split("/"), id=pair) for pair in PAIRS]
BY_DEFAULT = ["logs_error", "logs_debug", "orders_eu_a", "orders_eu_b", "new"]
VERSION_6 = {"sourceProperties": {"version": {"major": 6, "minor": 8}}}


def rule(index, type, target):
    return {"sourceIndexPattern": index, "sourceTypePattern": type, "targetIndexPattern": target}


def transformation(options):
    return [{"TypeMappingSanitizationTransformerProvider": options | VERSION_6}]


def run(programs, hits, transforms, **job):
    return programs.transform([], transforms, source=hits_file(programs, hits), **job)


def targets(programs, parameters, hits=HITS):
    """Each hit's new index, or None if it is dropped."""
    result = run(programs, hits, {"type_to_index": parameters}).ok()
    written = {document.id: document.index for document in result.documents}
    assert result.report["noops"] == len(hits) - len(written)
    assert b'"_type"' not in result.dest_file.read_bytes()
    return [written.get(hit["_id"]) for hit in hits]


@pytest.mark.parametrize(
    "options, expected",
    [
        (
            {"staticMappings": {"activity": {"user": "new_users", "post": "new_posts"}}},
            ["new_users", "new_posts", *BY_DEFAULT],
        ),
        (
            {"staticMappings": {"activity": {"user": "activity", "post": "activity"}}},
            ["activity", "activity", *BY_DEFAULT],
        ),
        ({"staticMappings": {"activity": {"user": "users_only"}}}, ["users_only", None, *BY_DEFAULT]),
        ({"regexMappings": [rule("(.*)", ".*", "$1")]}, [pair.split("/")[0] for pair in PAIRS]),
        (
            {
                "staticMappings": {
                    "activity": {"user": "users_activity", "post": "posts_activity"},
                    "logs": {"error": "logs_error", "info": "logs_info"},
                },
                "regexMappings": [rule("orders.*", ".*", "all_orders")],
            },
            ["users_activity", "posts_activity", "logs_error", None, "all_orders", "all_orders", None],
        ),
        ({}, ["activity_user", "activity_post", *BY_DEFAULT]),
        ({"staticMappings": {"activity": {}}, "regexMappings": []}, [None] * 7),
        (
            {"regexMappings": [rule("log|new", ".*", "x"), rule("(?<i>logs)", "(e|d).*", "$<i>-$20$$")]},
            [None, None, "logs-e0$", "logs-d0$", None, None, "x"],
        ),
    ],
)
def test_migration_assistant_configurations(programs, options, expected):
    assert targets(programs, {"config": transformation(options)}) == expected
    assert targets(programs, options) == expected


def test_a_transformation_file_is_taken_as_it_is(programs):
    first = {"staticMappings": {"activity": {"user": "people"}}, "featureFlags": {"index": True}}
    second = {
        "TypeMappingsSanitizationTransformerProvider": {"regexMappings": [rule("(p.*)", "_doc", "$1-v2")]}
    }
    assert targets(programs, [*transformation(first), second], HITS[:3]) == ["people-v2", None, None]


def test_the_one_type_of_a_version_6_index_counts_as_doc(programs):
    hits = [typed_hit("six", "doc", "1")]
    assert targets(programs, transformation({}), hits) == ["six"]
    assert targets(programs, transformation({"staticMappings": {"six": {"_doc": "a"}}}), hits) == ["a"]
    assert targets(programs, transformation({"staticMappings": {"six": {"doc": "b"}}}), hits) == ["b"]
    assert targets(programs, {"sourceProperties": {"version": {"major": 5}}}, hits) == ["six_doc"]


@pytest.mark.parametrize("version, suffix", [("5.6.16", "_post"), ("6.8.23", "")])
def test_a_cluster_tells_which_version_created_an_index(programs, os3, version, suffix):
    with StandIn(os3, version) as old:
        index = old.create("blog", {"post": {}}, [TypedDocument("post", "1", {})])
        dest = programs.new_path("out")
        job = {"source": {"index": index}, "dest": {"file": str(dest)}, "transforms": [{"type_to_index": {}}]}
        programs.run(job, url=old.url).ok()
    assert [document.index for document in read_hits(dest)] == [index + suffix]


def test_more_types_than_are_remembered(programs):
    hits = [typed_hit("old", f"t{number % 50}", str(number)) for number in range(200)]
    assert targets(programs, {}, hits) == [f"old_t{number % 50}" for number in range(200)]


STAFF = [typed_hit("old", "company", "1", {"n": 1}), typed_hit("old", "employee", "1", {"n": 2})]


def test_an_index_for_each_type(programs):
    result = run(programs, STAFF, {"type_to_index": {"index": "new_{{_type}}"}}).ok()
    assert [(d.index, d.id) for d in result.documents] == [("new_company", "1"), ("new_employee", "1")]


def test_type_to_field(programs):
    result = run(programs, STAFF, {"type_to_field": {}}, dest={"index": "new"}).ok()
    assert [(d.index, d.id, d.source) for d in result.documents] == [
        ("new", "company_1", {"n": 1, "type": "company"}),
        ("new", "employee_1", {"n": 2, "type": "employee"}),
    ]
    result = run(programs, STAFF[:1], {"type_to_field": {"field": "kind", "prefix_id": False}}).ok()
    assert [(d.id, d.source) for d in result.documents] == [("1", {"n": 1, "kind": "company"})]
    result = run(programs, [typed_hit("old", "t", "1", {"type": "own"})], {"type_to_field": {}}).expect(1)
    assert "already exists" in result.output


def test_an_id_is_prefixed_once_whatever_it_looks_like(programs):
    steps = [{"type_to_field": {}}, {"type_to_index": {"index": "{{_type}}s", "prefix_id": True}}]
    result = run(programs, [typed_hit("old", "user", id) for id in ("1", "user_1")], steps).ok()
    assert [(d.index, d.id) for d in result.documents] == [("users", "user_1"), ("users", "user_user_1")]


@pytest.mark.parametrize(
    "script, transform",
    [
        ("ctx._source.type = ctx._type; ctx._type = 'doc';", {"type_to_field": {"prefix_id": False}}),
        (
            "ctx._id = ctx._type + \"_\" + ctx._id; ctx._source.type = ctx._type; ctx._type = 'doc';",
            {"type_to_field": {}},
        ),
        ('ctx._index = "new_" + ctx._type;', {"type_to_index": {"index": "new_{{_type}}"}}),
    ],
)
def test_the_usual_scripts_give_the_same(programs, script, transform):
    hits = [STAFF[0], STAFF[1] | {"_id": "2"}]
    scripted = run(programs, hits, None, script={"source": script}, dest={"index": "new"}).ok()
    assert scripted.documents == run(programs, hits, transform, dest={"index": "new"}).ok().documents


def test_equal_ids_of_merged_types_collide_unless_prefixed(programs, os3):
    def merge(label, **more):
        index = os3.create(label)
        step = {"staticMappings": {"old": {"company": index, "employee": index}}, **more}
        job = {"source": hits_file(programs, STAFF), "dest": {"index": index}}
        return programs.run(job | {"transforms": [{"type_to_index": step}]}, url=os3.url), index

    output = merge("plain")[0].expect(1).output
    assert "company" in output and "employee" in output
    result, index = merge("prefixed", prefix_id=True)
    result.ok()
    assert os3.sources(index) == {"company_1": {"n": 1}, "employee_1": {"n": 2}}


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"index": "a", "staticMappings": {}}, "only one of"),
        ({"staticMappings": {"a": "b"}}, "must have the form"),
        ({"regexMappings": [{"sourceIndexPattern": "a"}]}, "needs exactly"),
        ({"regexMappings": [rule("(", "a", "b")]}, "invalid regular expression"),
        ({"regexMappings": [rule("(a)", "b", "$2")]}, "refers to a group"),
        ([{"JsonJoltTransformerProvider": {}}], "JsonJoltTransformerProvider"),
        (transformation({"staticMapping": {}}), "unknown option"),
        ([], "is empty"),
    ],
)
def test_wrong_parameters(programs, parameters, words):
    check_refused(programs, {"type_to_index": parameters}, words)
