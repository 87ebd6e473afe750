"""A whole first number must not make the server cut the fractions off those that transforms make later."""

import json

import pytest
from support.documents import write_hits
from support.fault_proxy import FaultProxy, matching, refuse
from support.indices import job_of, mapped, mapping_of
from support.standin import StandIn

PRICES = [{"price": price, "item": {"price": price}} for price in ("20 USD", "19.99 USD")]
SPLIT = {"price_split": "price"}
BOTH = [SPLIT, {"price_split": "item.price"}]
KEYWORDS = {"words": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}


def copy(programs, cluster, dest, transforms, create=None):
    job = job_of(cluster.create("source", PRICES), dest, create, transforms=transforms)
    return programs.run(job, url=cluster.url).ok()


def count_with_cents(cluster, index, field):
    return cluster.count(index, {"range": {field: {"gt": 19.5, "lt": 19.995}}})


@pytest.mark.parametrize(
    "create", ["dynamic", {"from_source": True}, {"mappings": mapped(other="long")}], ids=str
)
def test_in_a_new_index(programs, os3, create):
    dest = os3.name("dest")
    copy(programs, os3, dest, BOTH, create)
    assert count_with_cents(os3, dest, "amount") == count_with_cents(os3, dest, "item.amount") == 1


@pytest.mark.parametrize("mappings", [{}, mapped(item="object"), {"dynamic_templates": [KEYWORDS]}], ids=str)
def test_in_an_existing_index_behind_an_alias(programs, os3, mappings):
    alias = os3.name("alias")
    os3.create("dest", mappings=mappings, aliases={alias: {}})
    assert '"amount"' not in copy(programs, os3, alias, BOTH).output
    assert count_with_cents(os3, alias, "amount") == count_with_cents(os3, alias, "item.amount") == 1


@pytest.mark.parametrize("version", ["5.6.16", "6.8.23"])
def test_on_a_server_with_types(programs, os2, version):
    source = {"file": str(write_hits(programs.new_path("in"), PRICES))}
    dest = os2.name("dest")
    with StandIn(os2, version) as old:
        job = {"source": source, "dest": {"index": dest, "create": "dynamic"}, "transforms": [SPLIT]}
        programs.run(job, url=old.url).ok()
    assert old.refusals == [] and count_with_cents(os2, dest, "amount") == 1


def test_a_plan_proposes_the_type_whatever_its_samples_hold(programs, os3):
    job = job_of(os3.create("source", PRICES[:1]), os3.name("dest"), transforms=[SPLIT])
    plan = programs.ctl("plan", programs.write_job(job), "--url", os3.url, "--json")
    assert json.loads(plan.stdout)["targets"][0]["proposed_mappings"]["properties"]["amount"] == {
        "type": "double"
    }


def test_the_rest_of_the_mapping_stays(programs, os2):
    item = {"type": "nested", "include_in_parent": True}
    rest = {"_meta": {"owner": "shop"}, "_source": {"excludes": ["x"]}, "dynamic_templates": [KEYWORDS]}
    dest = os2.create("dest", mappings=mapped(item=item) | rest)
    copy(programs, os2, dest, BOTH)
    mapping = mapping_of(os2, dest)
    assert rest.items() <= mapping.items() and item.items() <= mapping["properties"]["item"].items()
    assert count_with_cents(os2, dest, "item.amount") == 1


@pytest.mark.parametrize(
    "transforms, field",
    [
        ([SPLIT, {"rename": {"field": "amount", "target_field": "cost"}}], "cost"),
        (BOTH + [{"rename": {"field": "item", "target_field": "offer"}}], "offer.amount"),
        ([SPLIT, {"set": {"field": "cost", "copy_from": "amount"}}], "cost"),
        ([SPLIT, {"set": {"field": "amount", "value": 0, "override": False}}], "amount"),
        ([SPLIT, {"merge_fields": {"fields": ["amount"], "keys": ["net"], "target_field": "m"}}], "m.net"),
        ([SPLIT, {"lookup": {"field": "amount", "table": {"0": None}}}], "amount"),
        ([SPLIT, {"mask": {"allow": "amount"}}], "amount"),
        ([{"price_split": {"field": "price", "amount_field": "_source.cost"}}], "cost"),
        ([{"lookup": {"field": "price", "table": {"20 USD": 20, "19.99 USD": 19.99}}}], "price"),
        (
            [{"lookup": {"field": "price", "table": {"19.99 USD": {"n": 19.99}}, "default": {"n": 0}}}],
            "price.n",
        ),
        (
            [
                {"lookup": {"field": "price", "table": {"19.99 USD": "19.99"}}},
                {"convert": {"field": "price", "type": "double", "on_error": {"default": 0}}},
            ],
            "price",
        ),
    ],
)
def test_wherever_transforms_put_the_number(programs, os3, transforms, field):
    dest = os3.create("dest")
    copy(programs, os3, dest, transforms)
    assert count_with_cents(os3, dest, field) == 1


@pytest.mark.parametrize("mask", ["amount", "*amount", {"allow": "currency"}], ids=str)
def test_a_masked_amount_is_text(programs, os3, mask):
    dest = os3.create("dest")
    copy(programs, os3, dest, [SPLIT, {"mask": mask}])
    assert mapping_of(os3, dest)["properties"]["amount"]["type"] == "text"


@pytest.mark.parametrize(
    "mappings, type_of_amount",
    [
        (mapped(amount="long"), "long"),
        ({"dynamic_templates": [{"money": {"match": "am*", "mapping": {"type": "float"}}}]}, "float"),
        ({"dynamic": False}, None),
    ],
)
def test_the_destination_has_the_last_word(programs, os3, mappings, type_of_amount):
    dest = os3.create("dest", mappings=mappings)
    output = copy(programs, os3, dest, [SPLIT]).output
    assert mapping_of(os3, dest).get("properties", {}).get("amount", {}).get("type") == type_of_amount
    assert ("will not see its fractions" in output) == (type_of_amount == "long")


def test_nothing_is_written_where_the_mapping_is_refused(programs, os3):
    source, dest = os3.create("source", PRICES), os3.create("dest")
    with FaultProxy(os3.url) as proxy:
        proxy.on(matching("^PUT .*/_mapping"), refuse(403), times=None)
        result = programs.run(job_of(source, dest, transforms=[SPLIT]), url=proxy.url).expect(1)
    assert '{"amount":{"type":"double"}}' in result.output
    assert os3.count(dest) == 0


@pytest.mark.parametrize("exists", [True, False], ids=["existing", "new"])
@pytest.mark.parametrize(
    "rule",
    [
        {"match": "spot", "mapping": {"type": "geo_point"}},
        {"match_mapping_type": "object", "mapping": {"type": "nested"}},
    ],
    ids=["by name", "by kind"],
)
def test_a_dynamic_template_for_the_object_around_the_field_still_applies(programs, os3, rule, exists):
    mappings = {"dynamic_templates": [{"rule": rule}]}
    source = os3.create("source", [{"spot": {"lat": "1.5", "lon": 2.5}}])
    dest = os3.create("dest", mappings=mappings) if exists else os3.name("dest")
    convert = {"convert": {"field": "spot.lat", "type": "double"}}
    job = job_of(source, dest, {"from_source": False, "mappings": mappings}, transforms=[convert])
    programs.run(job, url=os3.url).ok()
    assert mapping_of(os3, dest)["properties"]["spot"].get("type") == rule["mapping"]["type"]
