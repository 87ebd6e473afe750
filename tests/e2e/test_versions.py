"""Reading and writing each generation of Elasticsearch, played by the stand-in."""

import json

import pytest
from support.documents import doc, write_hits
from support.fault_proxy import FaultProxy, cut_reply, is_bulk, matching, refuse
from support.painless import JOIN_SCRIPT
from support.standin import StandIn, TypedDocument

READABLE = [
    "1.7.6",
    "2.0.2",
    "2.4.6",
    "5.0.2",
    "5.6.16",
    "6.2.4",
    "6.8.23",
    "7.9.3",
    "7.17.0",
    "8.15.0",
    "9.2.0",
]
WRITABLE = ["5.6.16", "6.0.1", "6.8.23", "7.9.3", "7.17.0", "8.15.0", "9.2.0"]
PROPERTIES = {"properties": {"n": {"type": "long"}}}
POSTS = [TypedDocument("post", str(n), {"n": n}, routing="r" if n % 5 == 0 else None) for n in range(25)]


def mappings_for(server):
    return {"post": PROPERTIES} if server.release < (7, 0) else PROPERTIES


def migrate(programs, source, dest, job):
    """Run a job given as text or as a value between two clusters."""
    clusters = {"old": {"url": source.url}, "new": {"url": dest.url}}
    if isinstance(job, dict):
        job = job | {"source": job["source"] | {"cluster": "old"}, "dest": job["dest"] | {"cluster": "new"}}
    return programs.run(job, config={"clusters": clusters})


def contents(cluster, index):
    return {stored.id: (stored.source, stored.routing) for stored in cluster.dump(index)}


def open_contexts(server):
    opened = server.seen(lambda r: r.method == "POST" and ("scroll" in r.query or r.path.endswith("/_pit")))
    return len([r for r in opened if r.path != "/_search/scroll"]) - len(server.seen(matching("^DELETE /_")))


@pytest.mark.parametrize("version, flavor", [(v, "default") for v in READABLE] + [("7.10.2", "oss")])
def test_every_version_is_read(programs, os2, os3, version, flavor):
    with StandIn(os2, version, flavor) as old:
        index = old.create("source", mappings_for(old), POSTS, shards=2)
        source = {"index": index, "size": 4, "query": {"range": {"n": {"gte": 3}}}}
        migrate(programs, old, os3, {"source": source, "dest": {"index": os3.name("dest")}}).ok()
    assert contents(os3, os3.name("dest")) == {post.id: (post.source, post.routing) for post in POSTS[3:]}
    assert os3.get(f"{os3.name('dest')}/_mapping")[os3.name("dest")]["mappings"] == PROPERTIES
    assert old.refusals == []
    assert open_contexts(old) == 0


@pytest.mark.parametrize("version", WRITABLE)
def test_every_version_from_5_6_is_written(programs, os2, os3, version):
    documents = [doc(post.id, post.source, routing=post.routing) for post in POSTS]
    source = os3.create("source", documents, mappings=PROPERTIES)
    with StandIn(os2, version) as new:
        job = {"source": {"index": source}, "dest": {"index": os2.name("dest")}, "verify": "full"}
        migrate(programs, os3, new, job).ok()
    stored = {id.removeprefix("doc#"): value for id, value in contents(os2, os2.name("dest")).items()}
    assert stored == contents(os3, source)
    assert new.refusals == []


def test_an_older_destination_is_refused_before_any_write(programs, os2, os3):
    with StandIn(os2, "2.4.6") as new:
        job = {"source": {"index": os3.create("source", [{}])}, "dest": {"index": os2.name("dest")}}
        result = migrate(programs, os3, new, job).expect(2)
    assert "Elasticsearch 2.4.6" in result.output
    assert os2.indices() == []


def test_own_writes_are_recognised_without_sequence_numbers(programs, os2):
    file = write_hits(programs.new_path("in", ".ndjson"), {"1": {"n": 1}, "2": {"n": 2}})
    with StandIn(os2, "5.6.16") as new:
        index = new.create("dest", {"post": PROPERTIES}, [TypedDocument("post", "1", {"n": -1})])
        new.on(is_bulk, cut_reply())
        job = {"source": {"file": str(file)}, "dest": {"index": index, "op_type": "create"}}
        report = programs.run(job | {"conflicts": "proceed"}, url=new.url).ok().report
    assert (report["created"], report["version_conflicts"]) == (1, 1)
    assert new.refusals == []


@pytest.mark.parametrize("version", ["1.7.6", "5.0.2", "5.6.16"])
def test_a_filtered_alias_keeps_its_filter(programs, os2, os3, version):
    with StandIn(os2, version) as old:
        aliases = {os2.name("low"): {"filter": {"range": {"n": {"lt": 4}}}}}
        old.create("source", mappings_for(old), POSTS, shards=2, aliases=aliases)
        migrate(
            programs, old, os3, {"source": {"index": os2.name("low")}, "dest": {"index": os3.name("dest")}}
        ).ok()
    assert os3.sources(os3.name("dest")).keys() == {"0", "1", "2", "3"}
    assert old.refusals == []


@pytest.mark.parametrize("version", ["1.7.6", "5.6.16"])
def test_a_scroll_page_lost_without_a_byte_is_not_skipped(programs, os2, os3, version):
    with StandIn(os2, version) as old:
        index = old.create("source", mappings_for(old), POSTS)
        rule = old.on(matching("POST /_search/scroll"), cut_reply(0), skip=1)
        job = {"source": {"index": index, "size": 4}, "dest": {"index": os3.name("dest")}}
        migrate(programs, old, os3, job).ok()
    assert rule.fired == 1
    assert os3.sources(os3.name("dest")) == {post.id: post.source for post in POSTS}


def test_hidden_vectors_are_asked_for_by_the_copy_and_the_verifier(programs, os2):
    mappings = {"properties": {"v": {"type": "dense_vector", "dims": 2}}}
    with StandIn(os2, "9.2.0") as server:
        source = server.create("source", mappings, [TypedDocument("_doc", "1", {"n": 1, "v": [0.5, 0.25]})])
        dest = server.create("dest", mappings, [])
        programs.run(
            {"source": {"index": source}, "dest": {"index": dest}, "verify": "full"}, url=server.url
        ).ok()
    assert os2.raw_sources(dest) == {"1": '{"n":1,"v":[0.5,0.25]}'}
    assert server.refusals == []


def test_an_account_that_may_only_search_can_be_read_from(programs, os2, os3):
    alias = os2.name("low")
    filtered = {alias: {"filter": {"range": {"n": {"lt": 4}}}}}
    os2.create("source", [{"n": n} for n in range(10)], shards=2, aliases=filtered)
    job = {
        "source": {"cluster": "old", "index": alias},
        "dest": {"cluster": "new", "index": os3.create("dest")},
    }
    with FaultProxy(os2.url) as old:
        old.on(lambda r: not r.path.endswith(("/_search", "/scroll", "/_count")), refuse(403), times=None)
        clusters = {"old": {"url": old.url}, "new": {"url": os3.url}}
        assert '"version"' in programs.run(job, config={"clusters": clusters}).expect(1).output
        clusters["old"]["version"] = "opensearch 2.19"
        report = programs.run(job, config={"clusters": clusters}).ok().report
    assert os3.sources(os3.name("dest")).keys() == {"0", "1", "2", "3"}
    assert report["notes"]


def test_an_alias_with_search_routing_yields_what_a_search_would(programs, os3):
    alias = os3.name("routed")
    os3.create("source", [{"n": n} for n in range(40)], shards=3, aliases={alias: {"search_routing": "x"}})
    programs.run({"source": {"index": alias}, "dest": {"index": os3.name("dest")}}, url=os3.url).ok()
    assert 0 < os3.count(alias) < 40
    assert os3.sources(os3.name("dest")) == os3.sources(alias)


# The migration from several types to one, as it is pasted from Kibana's console.

COMPANY_MAPPINGS = {
    "company": {"properties": {"name": {"type": "keyword"}}},
    "employee": {"_parent": {"type": "company"}, "properties": {"name": {"type": "keyword"}}},
}
COMPANIES = [TypedDocument("company", str(n), {"name": f"company {n}"}) for n in range(1, 4)]
EMPLOYEES = [
    TypedDocument("employee", str(n), {"name": f"employee {n}"}, parent=str(n % 3 + 1)) for n in range(1, 10)
]
ONE_TYPE = "ctx._source.type = ctx._type;\nctx._type = 'doc';"


@pytest.fixture
def run_script(programs, os2, os3):
    def run(script, version="5.6.16"):
        with StandIn(os2, version) as old:
            source = {
                "cluster": "old",
                "index": old.create("old", COMPANY_MAPPINGS, COMPANIES + EMPLOYEES, shards=2),
            }
            dest = {"cluster": "new", "index": os3.name("new")}
            job = f'''POST _reindex
            {{"source": {json.dumps(source)}, "dest": {json.dumps(dest)},
              "script": {{"source": """{script}""", "lang": "painless"}}}}'''
            result = migrate(programs, old, os3, job)
        assert old.refusals == []
        return result

    return run


def test_merged_types_with_equal_ids_fail_and_name_both(run_script, os3):
    os3.create("new")
    output = run_script(ONE_TYPE).expect(1).output
    assert "company" in output and "employee" in output


def test_types_merge_under_prefixed_ids(run_script, os3):
    index = os3.create("new")
    run_script('ctx._id = ctx._type + "_" + ctx._id;\n' + ONE_TYPE).ok()
    assert os3.sources(index) == {
        f"{d.type}_{d.id}": d.source | {"type": d.type} for d in COMPANIES + EMPLOYEES
    }


def test_types_split_into_indices(run_script, os3):
    companies, employees = os3.create("new_company"), os3.create("new_employee")
    run_script(f'ctx._index = "{os3.name("new_")}" + ctx._type;').ok()
    assert os3.sources(companies) == {d.id: d.source for d in COMPANIES}
    assert os3.sources(employees) == {d.id: d.source for d in EMPLOYEES}


@pytest.mark.parametrize("version", ["1.7.6", "2.4.6", "5.6.16"])
def test_parents_and_children_become_a_join(run_script, os3, version):
    join = {"type": "join", "relations": {"company": "employee"}}
    index = os3.create("new", shards=3, mappings={"properties": {"join": join, "name": {"type": "keyword"}}})
    assert run_script(JOIN_SCRIPT, version).ok().report["created"] == 12
    for employee in EMPLOYEES:
        parent = f"company_{employee.parent}"
        stored = os3.get(f"{index}/_doc/employee_{employee.id}?routing={parent}")["_source"]
        assert stored == employee.source | {"join": {"name": "employee", "parent": parent}}
    assert os3.count(index, {"has_parent": {"parent_type": "company", "query": {"match_all": {}}}}) == 9
