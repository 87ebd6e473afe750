"""Ids, routing and index names arrive as they left, and so does every document that a search would find."""

from urllib.parse import quote

import pytest

from support.client import escape
from support.documents import doc
from support.interruption import rule_out_sweeps

AWKWARD_IDS = ["a/b", "a%2Fb", 'q"\\', "_search", "line\nbreak", " padded ", "a+b?c#d", "..", "é😀", "x" * 512]


def copy(programs, cluster, source, dest, *, by_file=False, **job):
    if not by_file:
        return programs.run(
            {"source": {"index": source}, "dest": {"index": dest}} | job, url=cluster.url
        ).ok()
    file = {"file": str(programs.new_path("dump", ".ndjson"))}
    programs.run({"source": {"index": source}, "dest": file}, url=cluster.url).ok()
    return programs.run({"source": file, "dest": {"index": dest}} | job, url=cluster.url).ok()


def identities(cluster, index):
    return sorted((d.id, d.routing or "", d.raw) for d in cluster.dump(index))


either_way = pytest.mark.parametrize("by_file", [False, True], ids=["directly", "by way of a file"])


@either_way
def test_custom_routing_is_kept(programs, cluster, by_file):
    documents = [doc(str(n), {"n": n}, routing=f'tenant "{n % 7}"/é') for n in range(20)]
    source = cluster.create("source", documents, shards=3)
    dest = cluster.create("dest", shards=5, mappings={"_routing": {"required": True}})
    copy(programs, cluster, source, dest, by_file=by_file, verify="full")
    for document in documents:
        found = cluster.get(f"{dest}/_doc/{document.id}?routing={quote(document.routing)}")
        assert (found["_routing"], found["_source"]) == (document.routing, document.source)


@either_way
def test_families_stay_together(programs, os3, by_file):
    mappings = {"properties": {"family": {"type": "join", "relations": {"question": "answer"}}}}
    parents = [doc(f"q{n}", {"family": "question"}) for n in range(8)]
    children = [
        doc(f"a{n}", {"family": {"name": "answer", "parent": f"q{n % 8}"}}, routing=f"q{n % 8}")
        for n in range(24)
    ]
    source = os3.create("source", parents + children, shards=3, mappings=mappings)
    dest = os3.create("dest", shards=4, mappings=mappings)
    copy(programs, os3, source, dest, by_file=by_file)
    everything = {"match_all": {}}
    assert os3.count(dest, {"has_child": {"type": "answer", "query": everything, "min_children": 3}}) == 8
    assert os3.count(dest, {"has_parent": {"parent_type": "question", "query": everything}}) == 24
    assert all(os3.get(f"{dest}/_doc/{child.id}?routing={child.routing}")["found"] for child in children)


@either_way
def test_awkward_ids_and_index_names(programs, cluster, by_file):
    source = cluster.create("s;v=1%2f+é", {id: {"id": id} for id in AWKWARD_IDS}, shards=2)
    dest = cluster.create("t;v=1") if by_file else cluster.name("t;v=1")
    result = copy(programs, cluster, source, dest, by_file=by_file, verify="full")
    assert result.report["created"] == len(AWKWARD_IDS)
    assert identities(cluster, dest) == identities(cluster, source)
    assert cluster.indices() == [source, dest]
    programs.ctl("verify", "--state", result.state).ok()


def test_awkward_ids_survive_a_replay(programs, os3):
    source = os3.create("s;v=1", [doc(id, {"id": id}, routing=f"{id}/r") for id in AWKWARD_IDS], shards=2)
    dest = os3.create("t;v=1", mappings={"dynamic": "strict"})
    job = {"source": {"index": source}, "dest": {"index": dest}, "max_failures": -1, "verify": "full"}
    result = programs.run(job, url=os3.url).expect(3)
    assert result.report["rejected"] == len(AWKWARD_IDS)

    os3.put(f"{escape(dest)}/_mapping", {"properties": {"id": {"type": "keyword"}}})
    programs.ctl("replay", "--state", result.state).ok()
    assert identities(os3, dest) == identities(os3, source)
    assert os3.indices() == [source, dest]


@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("sort", [{}, {"sort": "_doc"}], ids=["unsorted", "sorted"])
def test_more_slices_than_documents(programs, os3, count, sort):
    source, dest = os3.create("source", [{"n": n} for n in range(count)], shards=2), os3.name("dest")
    job = {"source": {"index": source} | sort, "dest": {"index": dest}, "slices": 16}
    report = programs.run(job, url=os3.url).ok().report
    assert (report["state"], report["total"], report["created"]) == ("completed", count, count)
    assert identities(os3, dest) == identities(os3, source)


@pytest.mark.threaded
@pytest.mark.parametrize(("size", "reader"), [(3, "windows"), (50, "windows"), (3, "sweep")])
def test_a_shrunk_index_whose_sequence_numbers_repeat(programs, cluster, size, reader):
    wide = cluster.create("wide", [{"n": n} for n in range(300)], shards=8)
    cluster.put(f"{wide}/_block/write")
    source, dest = cluster.name("shrunk"), cluster.name("dest")
    settings = {"number_of_shards": 1, "number_of_replicas": 0, "blocks.write": None}
    cluster.post(f"{wide}/_shrink/{source}?wait_for_active_shards=1", {"settings": settings})
    cluster.load(source, {f"new{n}": {"n": n} for n in range(10)})
    job = {"source": {"index": source, "size": size}, "dest": {"index": dest}, "verify": "full"}
    if reader == "windows":
        rule_out_sweeps(cluster, source)
    assert programs.run(job, url=cluster.url).ok().report["total"] == 310
    assert identities(cluster, dest) == identities(cluster, source)


def test_more_sources_than_a_url_can_name(programs, os3):
    plain = [os3.create(f"{n:02}" + "x" * 200, {f"plain{n}": {"n": n}}) for n in range(25)]
    low, high, dest = os3.name("low"), os3.name("high"), os3.name("dest")
    filters = {low: {"filter": {"range": {"n": {"lt": 2}}}}, high: {"filter": {"range": {"n": {"gt": 7}}}}}
    os3.create("filtered", {str(n): {"n": n} for n in range(10)}, shards=2, aliases=filters)
    source = {"index": [low, *plain, high, plain[0]], "query": {"exists": {"field": "n"}}}
    os3.create("dest")
    report = programs.run({"source": source, "dest": {"index": dest}}, url=os3.url).ok().report
    ours = os3.sources(dest)

    os3.post("_reindex", {"source": source, "dest": {"index": os3.name("native")}})
    assert ours == os3.sources(os3.name("native")) and report["total"] == len(ours) == 29


def test_an_alias_with_a_filter_for_each_index(programs, cluster):
    alias, dest = cluster.name("alias"), cluster.name("dest")
    filters = {"a": {"filter": {"range": {"n": {"lt": 10}}}}, "b": {"filter": {"term": {"n": 33}}}, "c": {}}
    for shards, (label, options) in enumerate(filters.items(), 1):
        documents = {f"{label}{n}": {"n": n} for n in range(40)}
        cluster.create(label, documents, shards=shards, aliases={alias: options})
    assert copy(programs, cluster, alias, dest).report["total"] == 51
    assert identities(cluster, dest) == identities(cluster, alias)


@pytest.mark.parametrize("sort", [{}, {"sort": "n"}], ids=["unsorted", "sorted"])
def test_changes_that_are_not_refreshed_yet(programs, cluster, sort):
    source = cluster.create(
        "source", [{"n": n} for n in range(10)], shards=2, settings={"refresh_interval": -1}
    )
    cluster.load(source, {"0": {"n": -1}, "late": {"n": 10}}, refresh=False)
    cluster.delete(f"{source}/_doc/1")
    dest = cluster.name("dest")
    programs.run({"source": {"index": source} | sort, "dest": {"index": dest}}, url=cluster.url).ok()
    assert cluster.sources(dest) == {str(n): {"n": n} for n in range(2, 10)} | {
        "0": {"n": -1},
        "late": {"n": 10},
    }
