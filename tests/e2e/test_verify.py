"""Verification and pruning, against destinations that are damaged on purpose."""

import json

import pytest
from support.documents import doc, write_hits
from support.fault_proxy import FaultProxy, is_bulk, matching, refuse
from support.indices import job_of

DOCUMENTS = [doc(str(n), {"n": n, "price": "1.50 USD"}, routing="r" if n == 9 else None) for n in range(40)]
SPLIT = [{"price_split": {"field": "price"}}]


def lose(cluster, index):
    cluster.delete(f"{index}/_doc/3")


def add(cluster, index):
    cluster.load(index, {"stray": {"n": 3}})


def swap(cluster, index):
    lose(cluster, index)
    add(cluster, index)


def alter(cluster, index):
    cluster.load(index, [doc("5", cluster.raw_sources(index)["5"].replace('"n":5', '"n":6'))])


def reroute(cluster, index):
    raw = cluster.raw_sources(index)["9"]
    cluster.delete(f"{index}/_doc/9?routing=r")
    cluster.load(index, [doc("9", raw)])


DAMAGES = [
    (swap, {"missing": ["3"], "extra": ["stray"]}),
    (alter, {"different": ["5"]}),
    (reroute, {"different": ["9"]}),
]


def run_damaged(programs, cluster, job, damage):
    """The damage is done between the copy and its verification."""
    dest = job["dest"]["index"]

    def fault(request, forward):
        damage(cluster, dest)
        return forward(request)

    with FaultProxy(cluster.url) as proxy:
        rule = proxy.on(
            lambda request: matching(f"{dest}.*/_refresh")(request) and proxy.seen(is_bulk), fault
        )
        result = programs.run(job, url=proxy.url)
    assert rule.fired == 1, result.output
    return result


def differences(report):
    verify = report["verify"]
    listed = {kind: [entry["id"] for entry in entries] for kind, entries in verify["documents"].items()}
    assert not verify["ok"] and all(verify[kind] == len(ids) for kind, ids in listed.items())
    return {kind: ids for kind, ids in listed.items() if ids}


def verify_again(programs, result):
    return programs.ctl("verify", "--state", result.state, "--json")


@pytest.fixture
def source(os3, programs):
    programs.config["clusters"] = {"default": {"url": os3.url}}
    return os3.create("source", DOCUMENTS, shards=3)


@pytest.mark.threaded
@pytest.mark.parametrize("damage, expected", DAMAGES)
def test_full_finds_damage_that_keeps_the_count(programs, os3, source, damage, expected):
    job = job_of(source, os3.create("dest", shards=2), transforms=SPLIT, verify="full")
    report = run_damaged(programs, os3, job, damage).expect(1).report
    assert differences(report) == expected
    assert report["verify"]["found"] == report["verify"]["expected"] == 40


def test_the_command_verifies_a_job_that_kept_no_ledger(programs, os3, source):
    dest = os3.create("dest")
    result = programs.run(job_of(source, dest, transforms=SPLIT)).ok()
    assert result.report["verify"] == {
        "mode": "counts",
        "ok": True,
        "exact": True,
        "expected": 40,
        "found": 40,
        "unchecked": [],
    }
    assert verify_again(programs, result).ok().json["verify"]["found"] == 40

    for damage, _ in DAMAGES:
        damage(os3, dest)
    found = differences(verify_again(programs, result).expect(1).json)
    assert (found["missing"], found["extra"], sorted(found["different"])) == (["3"], ["stray"], ["5", "9"])


@pytest.mark.parametrize("keeps_ledger", [False, True])
def test_counts_are_exact_in_a_new_index(programs, os3, source, tmp_path, keeps_ledger):
    job = job_of(source, os3.create("dest"))
    if keeps_ledger:
        job["source"] = {"file": str(write_hits(tmp_path / "in", DOCUMENTS))}
    result = run_damaged(programs, os3, job, lose).expect(1)
    assert "holds 39 documents, but should hold 40" in result.report["error"]


def test_another_writer_in_a_new_index_fails_no_count(programs, os3, source):
    verify = run_damaged(programs, os3, job_of(source, os3.create("dest")), add).ok().report["verify"]
    assert (verify["expected"], verify["found"], verify["exact"]) == (40, 41, False)
    assert "from elsewhere" in verify["unchecked"][0]


@pytest.mark.parametrize("mode", ["counts", "full"])
def test_overwritten_collisions_count_once(programs, os3, source, mode):
    twin = os3.create("twin", [doc(str(n), {"twin": n}) for n in range(30, 50)])
    job = job_of([source, twin], os3.create("dest"), collisions="overwrite", verify=mode)
    result = programs.run(job).ok()
    assert result.report["verify"]["found"] == 50 and result.report["verify"].get("exact", True)
    verify_again(programs, result).ok()


def test_other_documents_in_a_shared_index_are_no_difference(programs, os3, source):
    dest = os3.create("dest", {"theirs": {}})
    assert programs.run(job_of(source, dest)).ok().report["verify"]["exact"] is False
    report = run_damaged(programs, os3, job_of(source, dest, verify="full"), swap).expect(1).report
    assert differences(report) == {"missing": ["3"]}


def test_conflicts_and_rejects_are_no_difference(programs, os3, source):
    os3.load(source, {"bad": {"m": "text"}})
    dest = os3.create("dest", {"5": {"theirs": True}}, mappings={"properties": {"m": {"type": "long"}}})
    job = job_of(
        source, dest, dest_keys={"op_type": "create"}, conflicts="proceed", max_failures=1, verify="full"
    )
    result = programs.run(job).expect(3)
    assert result.report["verify"]["ok"] and result.report["version_conflicts"] == 1
    assert verify_again(programs, result).json["verify"]["ok"]


def test_an_alias_with_routing_and_a_filter(programs, os3, source):
    os3.delete(f"{source}/_doc/9?routing=r")
    alias = os3.name("alias")
    os3.create("dest", shards=3, aliases={alias: {"routing": "x", "filter": {"term": {"n": 1}}}})
    for mode in ("counts", "full"):
        assert programs.run(job_of(source, alias, verify=mode)).ok().report["verify"]["found"] == 39


def test_a_data_stream(programs, os3, tmp_path):
    stream = os3.name("stream")
    os3.put(f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}})
    os3.put(f"_data_stream/{stream}")
    write_hits(tmp_path / "in", [{"@timestamp": n} for n in range(10)])
    job = {"source": {"file": "in"}, "dest": {"index": stream, "op_type": "create"}, "verify": "full"}
    result = programs.run(job, url=os3.url).ok()
    os3.post(f"{stream}/_rollover")
    assert verify_again(programs, result).ok().json["verify"]["found"] == 10


@pytest.mark.parametrize("cause", ["pipeline", "default_pipeline", "update", "excludes", "disabled"])
def test_presence_is_checked_where_content_cannot_match(programs, os3, source, cause):
    pipeline = os3.name("pipeline")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"set": {"field": "piped", "value": 1}}]})
    dest_keys, index_keys = {
        "pipeline": ({"pipeline": pipeline}, {}),
        "default_pipeline": ({}, {"settings": {"default_pipeline": pipeline}}),
        "update": ({"op_type": "update", "upsert": True}, {"documents": {"1": {"old": 1}}}),
        "excludes": ({}, {"mappings": {"_source": {"excludes": ["price"]}}}),
        "disabled": ({}, {"mappings": {"_source": {"enabled": False}}}),
    }[cause]
    job = job_of(source, os3.create("dest", **index_keys), dest_keys=dest_keys, verify="full")
    report = run_damaged(programs, os3, job, lose).expect(1).report
    assert differences(report) == {"missing": ["3"]}
    assert "only presence" in report["verify"]["unchecked"][0]


def test_counts_say_what_they_could_not_check(programs, os3, source):
    pipeline = os3.name("pipeline")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"drop": {"if": "ctx.n == 1"}}]})
    dest = os3.create("dest")
    job = job_of(source, dest, dest_keys={"pipeline": pipeline})
    job["source"] = {"file": str(write_hits(programs.new_path("in"), DOCUMENTS))}
    assert "pipeline" in programs.run(job).ok().report["verify"]["unchecked"][0]

    with FaultProxy(os3.url) as proxy:
        proxy.on(lambda r: matching(f"{dest}/_count")(r) and proxy.seen(is_bulk), refuse(403), times=None)
        report = programs.run(job_of(source, dest), url=proxy.url).ok().report
    assert "may not read" in report["verify"]["unchecked"][0]


def test_no_id_is_listed_beside_a_mask(programs, os3, source):
    job = job_of(
        source,
        os3.create("dest"),
        transforms=[{"mask": {"field": "price", "method": "redact"}}],
        verify="full",
    )
    result = run_damaged(programs, os3, job, swap).expect(1)
    assert (result.report["verify"]["missing"], result.report["verify"]["extra"]) == (1, 1)
    assert "stray" not in json.dumps(result.report) + result.output


@pytest.mark.crashes
def test_a_document_that_crashed_a_plugin_is_not_tried_again(programs):
    result = programs.transform(
        [{}, {"fault": "crash"}, {}], {"misbehave": {}}, max_failures=1, verify="full"
    )
    assert result.expect(3).report["verify"]["found"] == 2


def test_a_file_is_compared_with_its_source(programs, tmp_path):
    (tmp_path / "in").write_text('{"n":1}\n{"n":1}\n{"n":2}\n{"n":2}\n{"n":3}\n')
    result = programs.run({"source": {"file": "in"}, "dest": {"file": "out"}}).ok()
    verify_again(programs, result).ok()
    out = tmp_path / "out"
    out.write_text(out.read_text().replace(":1}", ":2}", 1).replace(":3}", ":4}"))
    verify = verify_again(programs, result).expect(1).json["verify"]
    assert (verify["missing"], verify["extra"], verify["different"]) == (1, 1, 2)


@pytest.mark.parametrize("mode", ["counts", "full"])
def test_prune_deletes_what_the_source_no_longer_yields(programs, os3, source, mode):
    strays = [doc(f"gone{n}", {}, routing=f"r{n}") for n in range(20)]
    moved = [doc("4", {"earlier": "routing"}, routing=routing) for routing in "abcdef"]
    dest = os3.create("dest", strays + moved + [doc("7", {})], shards=5)
    skip_seven = [{"filter": {"when": {"field": "n", "equals": 7}, "op": "noop"}}]
    report = (
        programs.run(job_of(source, dest, dest_keys={"prune": True}, transforms=skip_seven, verify=mode))
        .ok()
        .report
    )
    assert {(d.id, d.routing, d.raw) for d in os3.dump(dest)} == {
        (d.id, d.routing, d.raw) for d in DOCUMENTS if d.id != "7"
    }
    assert report["pruned"] > 21 and report["verify"]["found"] == 39


def test_prune_spares_the_earlier_copy_of_a_rejected_document(programs, os3, source):
    os3.load(source, {"bad": {"price": "priceless"}})
    dest = os3.create("dest", {"bad": {"amount": 1.0}, "gone": {}})
    job = job_of(source, dest, dest_keys={"prune": True}, transforms=SPLIT, max_failures=1, verify="full")
    assert programs.run(job).expect(3).report["pruned"] == 1
    assert set(os3.sources(dest)) == {d.id for d in DOCUMENTS} | {"bad"}


def test_prune_waits_where_a_reject_has_no_id(programs, os3, tmp_path):
    (tmp_path / "in").write_text('{"_id":"1","_source":{}}\n{"_i\n')
    dest = os3.create("dest", {"2": {}})
    job = {"source": {"file": "in"}, "dest": {"index": dest, "prune": True}, "max_failures": 1}
    report = programs.run(job, url=os3.url).expect(3).report
    assert set(os3.sources(dest)) == {"1", "2"} and "nothing was pruned" in " ".join(report["notes"])


def test_prune_keeps_within_an_alias(programs, os3, source):
    alias = os3.name("alias")
    view = {"filter": {"exists": {"field": "n"}}}
    dest = os3.create(
        "dest", {"gone": {"n": 99}, "theirs": {}}, aliases={alias: view | {"is_write_index": True}}
    )
    older = os3.create("older", {"archived": {"n": 1}}, aliases={alias: view})
    assert (
        programs.run(job_of(source, alias, dest_keys={"prune": True}, verify="full")).ok().report["pruned"]
        == 1
    )
    assert set(os3.sources(dest)) == {d.id for d in DOCUMENTS} | {"theirs"} and os3.count(older) == 1


def test_prune_refuses_to_empty_the_destination_by_mistake(programs, os3, source):
    dest = os3.create("dest", {"1": {}})
    assert programs.run(job_of(os3.name("typo*"), dest, dest_keys={"prune": True})).code in (1, 2)
    (programs.folder / "empty").touch()
    programs.run({"source": {"file": "empty"}, "dest": {"index": dest, "prune": True}}).expect(1)
    assert os3.count(dest) == 1

    pipeline = os3.name("pipeline")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"set": {"field": "_id", "value": "x{{n}}"}}]})
    result = programs.run(job_of(source, dest, dest_keys={"prune": True, "pipeline": pipeline})).expect(1)
    assert "nothing was pruned" in result.output and os3.count(dest) == 41


@pytest.mark.parametrize("exists", [True, False])
def test_prune_refuses_a_data_stream_before_any_write(programs, os3, exists):
    source, stream = os3.create("events", {"1": {"@timestamp": 1}}), os3.name("stream")
    os3.put(f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}})
    if exists:
        os3.put(f"_data_stream/{stream}")
    result = programs.run(
        job_of(source, stream, dest_keys={"prune": True, "op_type": "create"}), url=os3.url
    ).expect(2)
    assert "cannot prune the data stream" in result.output
    assert os3.count(stream) == 0 if exists else not os3.exists(stream)
