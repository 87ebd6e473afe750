"""The checks before a job's first write, and `reindexctl plan`."""

import json

import pytest
from support.catalogue import MAPPINGS, PRICE_SPLIT, products, with_price_split
from support.documents import write_hits
from support.fault_proxy import FaultProxy, is_bulk, matching, refuse
from support.indices import answer, job_of, mapped, mapping_of
from support.standin import StandIn

PERSON = {"1": {"name": "a", "secret": {"pin": 1, "word": "b"}}}


def plan(programs, job, url=None, config=None):
    return programs.ctl("plan", programs.write_job(job), "--json", url=url, config=config)


def with_account(url):
    return {"clusters": {"default": {"url": url, "username": "mover", "password": "opensesame"}}}


def test_a_plan_shows_the_job_and_changes_nothing(programs, os3):
    documents = dict(products(300))
    source, dest = os3.create("a", documents, shards=2, mappings=MAPPINGS), os3.name("b")
    query = {"range": {"qty": {"lt": 450}}}
    job = job_of(source, dest, {"from_source": True}, transforms=[PRICE_SPLIT], source_keys={"query": query})
    with FaultProxy(os3.url) as proxy:
        shown = plan(programs, job, proxy.url).ok().json
        assert not proxy.seen(lambda request: request.method == "PUT" or is_bulk(request))
    assert os3.indices() == [source]

    assert shown["documents"] == os3.count(source, query) < len(documents)
    assert 0 < shown["bytes"] < shown["free_bytes"]
    (target,) = shown["targets"]
    assert (target["name"], target["exists"], target["mappings"]) == (dest, False, mapping_of(os3, source))
    assert shown["transforms"] == [{"name": "price_split", "changed": 200, "missed": 0, "failed": 0}]
    assert len(shown["samples"]) == 5
    for sample in shown["samples"]:
        original = documents[sample["from"]["id"]]
        assert json.loads(sample["before"]) == original
        assert json.loads(sample["after"]) == with_price_split(original)


def test_the_proposed_mapping_makes_the_job_run(programs, os3):
    documents = {"1": {"price": "5 USD", "sale": "yes"}, "2": {"price": "1.5 EUR", "sale": "no"}}
    source = os3.create("a", documents, mappings=mapped(price="keyword", sale="keyword"))
    job = job_of(source, os3.name("b"), transforms=[PRICE_SPLIT])
    proposed = plan(programs, job, os3.url).expect(2).json["targets"][0]["proposed_mappings"]
    assert proposed == mapped(price="keyword", sale="keyword", amount="double", currency="keyword")

    job["dest"]["create"] = {"mappings": proposed | {"dynamic": "strict"}}
    plan(programs, job, os3.url).ok()
    programs.run(job, url=os3.url).ok()


def test_a_plan_for_files_writes_nothing_and_hides_what_a_mask_hides(programs, tmp_path):
    source = write_hits(tmp_path / "in.ndjson", {"1": {"phone": "555-0123", "n": 1}})
    job = {"source": {"file": str(source)}, "dest": {"file": str(tmp_path / "out.ndjson")}}
    shown = plan(programs, job | {"transforms": [{"mask": {"field": "phone", "method": "remove"}}]}).ok()
    assert "555" not in shown.output.replace(str(tmp_path), "")
    assert (shown.json["documents"], shown.json["samples"][0]["after"]) == (1, '{"n":1}')
    assert not list(tmp_path.glob("*out*"))


VALUES = [1, -200, 1.5, 3e10, "7", "7.5", "", "x", True, "true", None, [1, "x"], {"a": 1}, "2024-02-03"]
VALUES += ["2024-02-03T04:05:06Z", "03/02/2024", "10.0.0.1", "::1", []]
FIELDS = "byte integer long double half_float boolean date ip keyword text object nested".split()


def test_samples_are_judged_as_the_server_judges_them(programs, cluster, tmp_path):
    dest = cluster.create("b", mappings=mapped(**{kind: kind for kind in FIELDS}))
    wrong = []
    for kind in FIELDS:
        lines = "".join(f'{{"index":{{}}}}\n{json.dumps({kind: value})}\n' for value in VALUES)
        items = cluster.post(f"{dest}/_bulk", lines)["items"]
        for refused in False, True:
            values = [value for value, item in zip(VALUES, items) if ("error" in item["index"]) == refused]
            source = write_hits(tmp_path / "in.ndjson", {str(n): {kind: v} for n, v in enumerate(values)})
            result = plan(programs, {"source": {"file": str(source)}, "dest": {"index": dest}}, cluster.url)
            if f"{len(values)} of {len(values)} sample" not in result.output if refused else result.code:
                wrong.append((kind, values, result.json.get("error")))
    assert wrong == []


def test_an_unfit_sample_fails_a_plan_but_leaves_a_job_to_max_failures(programs, os3):
    source = os3.create("a", {"1": {"n": 1, "typo": "hush"}, "2": {"n": 2}})
    dest = os3.create("b", mappings=mapped(n="integer") | {"dynamic": "strict"})
    unfit = plan(programs, job_of(source, dest), os3.url).expect(1).json["samples"][0]
    assert unfit["outcome"] == "unfit" and '"typo" is not in the mapping' in unfit["reason"]
    plan(programs, job_of(source, dest, max_failures=1), os3.url).ok()

    report = programs.run(job_of(source, dest, max_failures=1), url=os3.url).expect(3).report
    assert report["created"] == 1 and "does not fit" in str(report["notes"]) and "hush" not in str(report)


@pytest.mark.parametrize("rules", [{"excludes": ["secret"]}, {"excludes": ["s*.*"]}, {"includes": ["name"]}])
def test_a_pruned_source_is_refused_unless_accepted(programs, os3, rules):
    source, dest = os3.create("a", PERSON, mappings={"_source": rules}), os3.name("b")
    assert (
        'lose "secret.pin", "secret.word"' in programs.run(job_of(source, dest), url=os3.url).expect(1).output
    )
    assert not os3.exists(dest)

    programs.run(job_of(source, dest, source_keys={"_source": ["name"]}), url=os3.url).ok()
    accepted = programs.run(job_of(source, dest, accept={"partial_source": True}), url=os3.url).ok()
    assert "secret.pin" in str(accepted.report["notes"])


def test_a_disabled_source_is_refused(programs, os3):
    source, dest = os3.create("a", PERSON, mappings={"_source": {"enabled": False}}), os3.name("b")
    assert (
        'every field: "name", "secret.pin"'
        in programs.run(job_of(source, dest), url=os3.url).expect(1).output
    )
    assert not os3.exists(dest)


def refused_until_accepted(programs, cluster, job, key, words, **options):
    refusal = programs.run(job, **options).expect(1).output
    assert words in refusal and key in refusal
    assert not cluster.exists(job["dest"]["index"])
    assert words in str(programs.run(job | {"accept": {key: True}}, **options).ok().report["notes"])


def test_too_little_disk(programs, os3):
    source = os3.create("a", PERSON)
    size = {"primaries": {"docs": {"count": 1}, "store": {"size_in_bytes": 10**15}}}
    with FaultProxy(os3.url) as proxy:
        proxy.on(matching("_stats/docs,store$"), answer({"indices": {source: size}}), times=None)
        refused_until_accepted(
            programs, os3, job_of(source, os3.name("b")), "low_disk", "MB left", url=proxy.url
        )
        proxy.on(matching("_cat/allocation"), refuse(403))
        assert "may not ask" in str(
            programs.run(job_of(source, os3.name("c")), url=proxy.url).ok().report["notes"]
        )


def test_an_opensearch_role_that_hides_documents(programs, os3):
    source = os3.create("a", PERSON)
    grant = {"index_patterns": [os3.name("a*")], "dls": '{"term":{"name":"a"}}'}
    with FaultProxy(os3.url) as proxy:
        proxy.on(matching("_security/authinfo"), answer({"roles": ["partner"]}), times=None)
        proxy.on(matching("api/roles"), answer({"partner": {"index_permissions": [grant]}}), times=2)
        proxy.on(matching("api/roles"), refuse(403))
        job, config = job_of(source, os3.name("b")), with_account(proxy.url)
        refused_until_accepted(programs, os3, job, "restricted_account", "only some documents", config=config)
        assert "may not read its own roles" in str(programs.run(job, config=config).ok().report["notes"])


def test_elasticsearch_privileges(programs, os3):
    with StandIn(os3, "8.15.0") as server:
        source, dest = server.create("a", mapped(name="keyword"), []), os3.name("b")
        job, config = job_of(source, dest), with_account(server.url)
        whole = {"names": [source], "privileges": ["read"]}
        partial = whole | {"field_security": [{"grant": ["*"], "except": ["secret"]}]}
        server.on(matching("/_privileges"), answer({"indices": [partial]}))
        assert "only some fields" in programs.run(job, config=config).expect(1).output

        def without_creation(request, forward):
            held = {}
            for need in request.json["index"]:
                held.setdefault(need["names"][0], {}).update(
                    {p: p != "create_index" for p in need["privileges"]}
                )
            return answer({"index": held})(request, forward)

        server.on(matching("/_privileges"), answer({"indices": [partial, whole]}))
        server.on(matching("/_has_privileges"), without_creation, times=None)
        assert f'"create_index" privilege on "{dest}"' in programs.run(job, config=config).expect(1).output
    assert not os3.exists(dest)


def test_a_state_management_policy_that_would_act_during_the_load(programs, os3):
    def policy(pattern, age):
        wait = {"state_name": "old", "conditions": {"min_index_age": age}}
        states = [{"name": "new", "transitions": [wait]}, {"name": "old", "actions": [{"read_only": {}}]}]
        template = [{"index_patterns": [os3.name(pattern)], "priority": 1}]
        return {"_id": age, "policy": {"default_state": "new", "states": states, "ism_template": template}}

    source = os3.create("a", PERSON)
    with FaultProxy(os3.url) as proxy:
        proxy.on(
            matching("_ism/policies"),
            answer({"policies": [policy("b*", "2h"), policy("c*", "30d")]}),
            times=None,
        )
        refused_until_accepted(
            programs, os3, job_of(source, os3.name("b")), "lifecycle_policy", "read_only", url=proxy.url
        )
        programs.run(job_of(source, os3.name("c")), url=proxy.url).ok()


@pytest.mark.parametrize("hot, code", [({}, 1), ({"rollover": {"max_age": "1d"}}, 0)])
def test_a_lifecycle_policy_that_would_act_during_the_load(programs, os3, hot, code):
    phases = {"hot": {"actions": hot}, "delete": {"min_age": "90m", "actions": {"delete": {}}}}
    with StandIn(os3, "8.15.0") as server:
        server.on(matching("_ilm/policy"), answer({"short": {"policy": {"phases": phases}}}))
        source = server.create("a", mapped(name="keyword"), [])
        job = job_of(source, os3.name("b"), {"settings": {"index.lifecycle.name": "short"}})
        assert ('policy \\"short\\"' in plan(programs, job, server.url).expect(code).stdout) == bool(code)
