"""join_field: from old types and from fields, ending in real parent and child queries."""

import pytest
from support.documents import doc
from support.painless import JOIN_SCRIPT
from support.standin import StandIn, TypedDocument
from support.tables import Fails, check_refused, check_table, hits_file, typed_hit

FAMILIES = range(14)


def run(programs, hits, transforms, **job):
    return programs.transform([], transforms, source=hits_file(programs, hits), **job)


def addresses(result):
    return [(d.id, d.routing, d.source.get("join")) for d in result.ok().documents]


def join_index(cluster, relations, field="join"):
    return cluster.create(
        "to", shards=4, mappings={"properties": {field: {"type": "join", "relations": relations}}}
    )


def found(cluster, index, query):
    reply = cluster.post(f"{index}/_search", {"query": query, "_source": False})
    return {hit["_id"] for hit in reply["hits"]["hits"]}


def has_child(type, query):
    return {"has_child": {"type": type, "query": query}}


def has_parent(type, query):
    return {"has_parent": {"parent_type": type, "query": query}}


def ids(*values):
    return {"ids": {"values": values}}


@pytest.mark.parametrize("parameters", [{"parent_type": "company"}, {"relations": {"company": "employee"}}])
def test_it_does_what_the_usual_script_does(programs, parameters):
    hits = [
        typed_hit("old", "company", "1"),
        typed_hit("old", "employee", "1", parent="1"),
        typed_hit("old", "employee", "2", parent="1", routing="1"),
    ]
    child = {"name": "employee", "parent": "company_1"}
    expected = [
        ("company_1", None, {"name": "company"}),
        ("employee_1", "company_1", child),
        ("employee_2", "company_1", child),
    ]
    assert addresses(run(programs, hits, {"join_field": parameters})) == expected
    assert addresses(run(programs, hits, [{"type_to_field": {}}, {"join_field": parameters}])) == expected
    assert addresses(run(programs, hits, None, script={"source": JOIN_SCRIPT})) == expected


def test_custom_routing_and_types_outside_the_family(programs):
    hits = [
        typed_hit("old", "company", "1", routing="eu"),
        typed_hit("old", "employee", "7", parent="1", routing="eu"),
        typed_hit("old", "company", "2", routing="2"),
        typed_hit("old", "note", "1", routing="x"),
    ]
    assert addresses(run(programs, hits, {"join_field": {"parent_type": "company"}})) == [
        ("company_1", "eu", {"name": "company"}),
        ("employee_7", "eu", {"name": "employee", "parent": "company_1"}),
        ("company_2", "company_2", {"name": "company"}),
        ("note_1", "x", None),
    ]


def test_documents_that_do_not_fit_the_relations_are_rejected(programs):
    table = {
        "has no _parent": typed_hit("old", "b", "1"),
        "is no child": typed_hit("old", "x", "1", parent="1"),
        "grandchild has no _routing": typed_hit("old", "c", "1", parent="1"),
        "already exists": typed_hit("old", "a", "1", {"join": 1}),
        "has no _type": {"_index": "old", "_id": "1", "_source": {}},
    }
    step = {"join_field": {"relations": {"a": "b", "b": "c"}}}
    result = run(programs, list(table.values()), step, max_failures=-1).expect(3)
    assert [Fails(reject["reason"]) for reject in result.rejects] == [Fails(words) for words in table]


@pytest.mark.parametrize("generations", [2, 3])
def test_old_families_are_found_on_several_shards(programs, cluster, generations):
    relations = {"company": ["employee", "office"]} | ({"employee": "badge"} if generations == 3 else {})
    hits = []
    for n in FAMILIES:
        custom = {"routing": f"region{n % 7}"} if n % 2 else {}
        hits.append(typed_hit("old", "company", f"{n}", **custom))
        hits.append(typed_hit("old", "employee", f"{n + 1}", parent=f"{n}", **custom))
        hits.append(typed_hit("old", "office", f"{n}", parent=f"{n}", **{"routing": f"{n}"} | custom))
        if generations == 3:
            hits.append(typed_hit("old", "badge", f"{n}", parent=f"{n + 1}", **{"routing": f"{n}"} | custom))
    index = join_index(cluster, relations)
    job = {"source": hits_file(programs, hits), "dest": {"index": index}, "verify": "full"}
    programs.run(job | {"transforms": [{"join_field": {"relations": relations}}]}, url=cluster.url).ok()

    cluster.refresh(index)
    for n in FAMILIES:
        children = found(cluster, index, has_parent("company", ids(f"company_{n}")))
        assert children == {f"employee_{n + 1}", f"office_{n}"}
        descendant = has_child("badge", ids(f"badge_{n}")) if generations == 3 else ids(f"employee_{n + 1}")
        assert found(cluster, index, has_child("employee", descendant)) == {f"company_{n}"}


def test_relations_come_from_the_source_mappings(programs, os3):
    mappings = {"company": {}, "employee": {"_parent": {"type": "company"}}}
    mappings["badge"] = {"_parent": {"type": "employee"}}
    documents = [
        TypedDocument("company", "1", {}),
        TypedDocument("employee", "2", {}, parent="1"),
        TypedDocument("badge", "3", {}, parent="2", routing="1"),
    ]
    with StandIn(os3, "5.6.16") as old:
        source = {"index": old.create("old", mappings, documents), "remote": {"host": old.url}}
        job = {
            "source": source,
            "dest": {"index": join_index(os3, {"company": "employee", "employee": "badge"})},
        }
        wrong = programs.run(job | {"transforms": [{"join_field": {"parent_type": "company"}}]}, url=os3.url)
        assert 'the parent of type "badge" is "employee"' in wrong.expect(2).output
        programs.run(job | {"transforms": [{"join_field": {}}]}, url=os3.url).ok()
    family = os3.dump(job["dest"]["index"], has_child("employee", has_child("badge", ids("badge_3"))))
    assert [document.id for document in family] == ["company_1"]


def test_a_destination_without_the_join_mapping_is_refused(programs, os3):
    job = {"source": {"index": os3.create("source", [{}])}, "transforms": [{"join_field": {"name": "a"}}]}
    plain, missing = os3.create("plain"), os3.name("missing")
    for dest in {"index": plain}, {"index": missing, "create": "dynamic"}:
        assert 'to map "join" as "join"' in programs.run(job | {"dest": dest}, url=os3.url).expect(2).output
    assert os3.count(plain) == 0 and os3.get(f"/{missing}*") == {}

    mappings = {"properties": {"join": {"type": "join", "relations": {"a": "b"}}}}
    programs.run(job | {"dest": {"index": missing, "create": {"mappings": mappings}}}, url=os3.url).ok()


def test_parent_and_child_jobs_by_fields(programs, cluster):
    articles = [doc(f"{n}", {"title": "t"}, routing="old" if n % 2 else None) for n in FAMILIES]
    comments = {f"c{n}": {"article_id": n} for n in FAMILIES}
    index = join_index(cluster, {"article": "comment"}, "doc_relation")
    for label, documents, parameters in [
        ("articles", articles, {"name": "article"}),
        ("comments", comments, {"name": "comment", "parent_field": "article_id"}),
    ]:
        step = {"join_field": {"field": "doc_relation", **parameters}}
        job = {"source": {"index": cluster.create(label, documents)}, "dest": {"index": index}}
        programs.run(job | {"transforms": [step]}, url=cluster.url).ok()

    sources = cluster.sources(index)
    assert sources["1"] == {"title": "t", "doc_relation": "article"}
    assert sources["c1"] == {"article_id": 1, "doc_relation": {"name": "comment", "parent": "1"}}
    for n in FAMILIES:
        assert found(cluster, index, has_child("comment", ids(f"c{n}"))) == {f"{n}"}
        assert found(cluster, index, has_parent("article", ids(f"{n}"))) == {f"c{n}"}


def test_a_child_needs_exactly_one_parent(programs):
    step = {"join_field": {"name": "vote", "parent_field": "comment", "routing_field": "article"}}
    orphan = Fails("the family cannot be found")
    good = {"comment": 7.0, "article": "a"}
    rows = [(good, good | {"join": {"name": "vote", "parent": "7"}}), ({"comment": "c"}, orphan)]
    rows += [({"comment": wrong, "article": "a"}, orphan) for wrong in (None, "", ["1", "2"], {}, True)]
    assert check_table(programs, step, rows).documents[0].routing == "a"


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({}, "no _parent mappings"),
        ({"name": "a", "parent_type": "b"}, "only one of"),
        ({"parent_field": "a"}, '"name" must give'),
        ({"relations": {"a": "c", "b": "c"}}, "two parents"),
        ({"relations": {"a": "b", "b": "a"}}, "circle"),
        ({"relations": {"a": {"b": "c"}}}, "must have the form"),
    ],
)
def test_wrong_parameters(programs, parameters, words):
    check_refused(programs, {"join_field": parameters}, words)
