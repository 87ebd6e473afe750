"""Checking and creating destinations."""

import threading

import pytest
from support.fault_proxy import FaultProxy, cut_reply, is_bulk, is_page, matching, refuse, stall
from support.indices import job_of, mapped, mapping_of, settings_of, tuning_of
from support.standin import StandIn, TypedDocument
from support.wait import wait_until

PLACES = mapped(at="geo_point", name="keyword")
PLACE = {"1": {"at": {"lat": 52.5, "lon": 13.4}, "name": "a"}}
ADD_FIELD = [{"set": {"field": "added", "value": 1}}]
FOLDED = {"analysis": {"analyzer": {"folded": {"tokenizer": "standard", "filter": ["asciifolding"]}}}}
FROM_SOURCE = {"from_source": True}


def test_mappings_and_settings_are_copied_never_guessed(programs, os3, os2):
    mappings = mapped(at="geo_point", name={"type": "text", "analyzer": "folded"}) | {"dynamic": "strict"}
    settings = FOLDED | {"refresh_interval": "7s", "routing.allocation.exclude._name": "old"}
    source, dest = os3.create("a", PLACE, shards=2, mappings=mappings, settings=settings), os2.name("b")
    os3.put(f"{source}/_block/write")
    job = job_of(source, dest, source_keys={"cluster": "old"}, dest_keys={"cluster": "default"})
    programs.run(job, url=os2.url, config={"clusters": {"old": {"url": os3.url}}}).ok()

    assert mapping_of(os2, dest) == mapping_of(os3, source)
    assert os2.count(dest, {"geo_distance": {"distance": "9km", "at": "52.5,13.4"}}) == 1
    copied = settings_of(os2, dest)
    assert (copied["index.number_of_shards"], copied["index.refresh_interval"]) == ("2", "7s")
    assert not [key for key in copied if "blocks" in key or "allocation" in key]


def test_a_transforming_job_must_choose_its_mapping(programs, os3):
    source, dest = os3.create("a", PLACE, mappings=PLACES), os3.name("b")
    refused = programs.run(job_of(source, dest, transforms=ADD_FIELD), url=os3.url).expect(2)
    assert all(choice in refused.output for choice in ("from_source", "mappings", "dynamic", "template"))
    assert not os3.exists(dest)

    too_large = {"mappings": mapped(n={"type": "unsigned_long", "null_value": 2**64 - 1})}
    assert "as a string" in programs.run(job_of(source, dest, too_large), url=os3.url).expect(2).output

    create = {"mappings": mapped(added="byte", name=None), "settings": {"number_of_shards": 2}}
    transforms = ADD_FIELD + [{"remove": {"field": "name"}}]
    programs.run(job_of(source, dest, FROM_SOURCE | create, transforms=transforms), url=os3.url).ok()
    assert mapping_of(os3, dest) == mapped(at="geo_point", added="byte")
    assert settings_of(os3, dest)["index.number_of_shards"] == "2"

    programs.run(job_of(source, dest + "2", "dynamic"), url=os3.url).ok()
    assert mapping_of(os3, dest + "2")["properties"]["name"]["type"] == "text"


@pytest.mark.parametrize("kind", ["composable", "legacy"])
def test_a_template_decides_the_fields_that_it_maps(programs, os3, kind):
    source = os3.create("a", PLACE, mappings=PLACES)
    layer = {"mappings": mapped(name="text"), "settings": {"refresh_interval": "9s", "number_of_replicas": 1}}
    patterns = {"index_patterns": [os3.name("new-*")]}
    if kind == "legacy":
        os3.put(f"_template/{os3.name('t')}", patterns | layer)
    else:
        os3.put(f"_component_template/{os3.name('c')}", {"template": layer})
        os3.put(f"_index_template/{os3.name('t')}", patterns | {"composed_of": [os3.name("c")]})

    programs.run(job_of(source, os3.name("new-plain")), url=os3.url).ok()
    assert mapping_of(os3, os3.name("new-plain")) == mapped(at="geo_point", name="text")
    remove = [{"remove": {"field": "at"}}]
    programs.run(job_of(source, os3.name("new-shaped"), transforms=remove), url=os3.url).ok()
    assert mapping_of(os3, os3.name("new-shaped")) == mapped(name="text")
    assert tuning_of(os3, os3.name("new-shaped"))["index.refresh_interval"] == "9s"


def test_a_data_stream_is_created_from_its_template(programs, os3):
    event = {"1": PLACE["1"] | {"@timestamp": "2024-01-01T00:00:00Z"}}
    source, stream = os3.create("a", event, mappings=PLACES), os3.name("stream")
    os3.put(f"_index_template/{stream}", {"index_patterns": [stream], "data_stream": {}})
    assert "op_type" in programs.run(job_of(source, stream), url=os3.url).expect(2).output
    assert not os3.exists(stream)

    programs.run(job_of(source, stream, dest_keys={"op_type": "create"}), url=os3.url).ok()
    assert len(os3.get(f"_data_stream/{stream}")["data_streams"]) == 1
    assert mapping_of(os3, stream)["properties"]["at"] == {"type": "geo_point"}
    assert os3.sources(stream) == event
    onto_itself = job_of(stream, stream, dest_keys={"op_type": "create"})
    assert "reads from" in programs.run(onto_itself, url=os3.url).expect(2).output


def test_sources_merge_unless_a_field_conflicts(programs, os3):
    one = os3.create("a1", {"1": {"n": 1, "x": "a"}}, mappings=mapped(n="long", x="keyword"))
    os3.create("a2", {"2": {"n": "2", "y": "b"}}, mappings=mapped(n="keyword", y="keyword"))
    both, dest = one[:-1] + "*", os3.name("b")
    assert (
        'field "n" is long in one and keyword'
        in programs.run(job_of(both, dest), url=os3.url).expect(2).output
    )
    assert not os3.exists(dest)

    programs.run(job_of(both, dest, FROM_SOURCE | {"mappings": mapped(n="short")}), url=os3.url).ok()
    assert mapping_of(os3, dest) == mapped(n="short", x="keyword", y="keyword")


def test_daily_indices_keep_their_names_in_few_requests(programs, os3, os2):
    # Long names make the lists of them longer than a URL may be.
    days = [f"logs-{'x' * 200}-{day:02}" for day in range(20)]
    for day in days:
        os3.create(day, {"1": {day[-2:]: "a"}}, mappings=mapped(**{day[-2:]: "keyword"}))
    job = job_of(
        os3.name("logs-*"), "{{_index}}", source_keys={"cluster": "old"}, dest_keys={"cluster": "default"}
    )
    config = {"clusters": {"old": {"url": os3.url}}}
    with FaultProxy(os2.url) as proxy:
        limited = job | {"dest": job["dest"] | {"max_indices": 19}}
        assert "max_indices" in programs.run(limited, url=proxy.url, config=config).expect(1).output
        assert os2.indices() == []
        proxy.requests.clear()
        programs.run(job | {"requests_per_second": 100_000}, url=proxy.url, config=config).ok()
        assert len(proxy.seen(lambda request: not is_bulk(request))) < len(days) + 20

    assert os2.get(f"{os2.prefix}*/_mapping") == os3.get(f"{os3.prefix}*/_mapping")
    assert os2.count(f"{os2.prefix}*") == len(days)
    assert "refresh_interval" not in os2.request_text("GET", f"{os2.prefix}*/_settings")


def test_a_small_job_spends_few_requests_before_it_writes(programs, os3):
    source = os3.create("a", PLACE, mappings=PLACES)
    with FaultProxy(os3.url) as proxy:
        programs.run(job_of(source, os3.name("b")), url=proxy.url).ok()
        first_page = next(place for place, request in enumerate(proxy.requests) if is_page(request))
        assert first_page <= 16, [request.target for request in proxy.requests[:first_page]]


def fan_out(os3, source, **keys):
    return job_of(source, os3.name("to-{{tenant}}"), **keys)


def test_a_bad_name_costs_only_its_document(programs, os3):
    tenants = ["a", "b", "Upper", "Ünder", "sp ace", "x,y", "*", "l" * 300, "a"]
    documents = {str(n): {"tenant": tenant} for n, tenant in enumerate(tenants)}
    source = os3.create("source", documents, mappings=mapped(tenant="keyword"))
    run = programs.run(fan_out(os3, source, max_failures=-1), url=os3.url).expect(3)
    assert (run.report["created"], run.report["rejected"]) == (3, 6)
    assert os3.indices() == [source, os3.name("to-a"), os3.name("to-b")]
    assert mapping_of(os3, os3.name("to-b")) == mapped(tenant="keyword")


def test_a_document_cannot_choose_a_system_index(programs, os3):
    source = os3.create("source", {"1": {"tenant": "." + os3.name("hidden")}})
    run = programs.run(job_of(source, "{{tenant}}", max_failures=1), url=os3.url).expect(3)
    assert "dot" in str(run.rejects)
    assert not os3.exists("." + os3.name("hidden"))


@pytest.mark.threaded
def test_a_chosen_index_gains_the_fields_of_each_source(programs, os3):
    os3.create("a1", {"1": PLACE["1"] | {"tenant": "t"}}, mappings=PLACES)
    text = mapped(note={"type": "text", "analyzer": "folded"}, ip="ip")
    os3.create("a2", {"2": {"tenant": "t", "note": "é", "ip": "::1"}}, mappings=text, settings=FOLDED)
    programs.run(fan_out(os3, os3.name("a*")), url=os3.url).ok()
    properties = mapping_of(os3, os3.name("to-t"))["properties"]
    assert properties.items() >= (PLACES["properties"] | text["properties"]).items()

    os3.delete(os3.name("to-t"))
    os3.create("a3", {"3": {"tenant": "t", "ip": 7}}, mappings=mapped(ip="long"))
    assert "conflicts with" in programs.run(fan_out(os3, os3.name("a*")), url=os3.url).expect(1).output


@pytest.mark.threaded
def test_chosen_indices_are_guarded_like_named_ones(programs, os3):
    source = os3.create("to-self", {"1": {"tenant": "self"}})
    assert "reads from" in programs.run(fan_out(os3, source), url=os3.url).expect(2).output

    source = os3.create("source", {str(n): {"tenant": f"t{n}"} for n in range(3)})
    config = {"clusters": {"default": {"url": os3.url, "writable_indices": [os3.name("other-*")]}}}
    assert "writable_indices" in programs.run(fan_out(os3, source), config=config).expect(1).output
    limited = fan_out(os3, source, dest_keys={"max_indices": 2})
    assert "max_indices" in programs.run(limited, url=os3.url).expect(1).output
    assert len(os3.indices()) == 4


def test_an_alias_is_judged_by_its_write_index(programs, os3):
    alias = os3.name("alias")
    source = os3.create("a", PLACE, aliases={alias: {}})
    with FaultProxy(os3.url) as other_url:
        job = job_of(source, alias, source_keys={"cluster": "other"}, dest_keys={"cluster": "default"})
        run = programs.run(job, url=os3.url, config={"clusters": {"other": {"url": other_url.url}}})
        assert "reads from" in run.expect(2).output

    dest = os3.create("b", aliases={alias: {}})
    assert "without a write index" in programs.run(job_of(source, alias), url=os3.url).expect(2).output
    os3.put(f"{dest}/_alias/{alias}", {"is_write_index": True})
    config = {"clusters": {"default": {"url": os3.url, "writable_indices": [alias]}}}
    assert dest in programs.run(job_of(source, alias), config=config).expect(1).output
    assert (
        "is no alias" in programs.run(job_of(source, dest, require_alias=True), url=os3.url).expect(2).output
    )
    assert os3.count(dest) == 0

    programs.run(job_of(source, alias, require_alias=True), url=os3.url).ok()
    assert os3.sources(dest) == PLACE


@pytest.mark.parametrize("name", ["Upper", "a b", "a*", "<a-{now/d}>"])
def test_an_unusable_dest_index_is_a_bad_job(programs, os3, name):
    source = os3.create("a", PLACE)
    assert "dest.index" in programs.run(job_of(source, os3.name(name)), url=os3.url).expect(2).output
    assert os3.indices() == [source]


@pytest.mark.parametrize("created", [False, True])
def test_a_crash_around_the_creation(programs, os3, created):
    source, dest = os3.create("a", PLACE, mappings=PLACES, settings={"number_of_replicas": 2}), os3.name("b")
    reached, release = threading.Event(), threading.Event()

    def hold(request, forward):
        if created:
            forward(request)
        reached.set()
        release.wait()
        return refuse(502)(request, forward)

    with FaultProxy(os3.url) as proxy:
        proxy.on(matching(f"^PUT /{dest}$"), hold)
        run = programs.start(job_of(source, dest), url=proxy.url)
        wait_until(reached.is_set)
        run.kill()
        release.set()
        programs.run(job_of(source, dest), url=proxy.url, state=run.state).ok()
    assert mapping_of(os3, dest) == PLACES
    assert tuning_of(os3, dest) == {"index.number_of_replicas": "2", "index.refresh_interval": None}


def test_a_lost_reply_to_the_creation(programs, os3):
    source, dest = os3.create("a", PLACE, mappings=PLACES, settings={"number_of_replicas": 1}), os3.name("b")
    with FaultProxy(os3.url) as proxy:
        rule = proxy.on(matching(f"^PUT /{dest}$"), cut_reply(0))
        programs.run(job_of(source, dest), url=proxy.url).ok()
    assert rule.fired and os3.sources(dest) == PLACE
    assert tuning_of(os3, dest)["index.refresh_interval"] is None


def test_a_resume_notices_that_the_destination_was_replaced(programs, os3):
    source, dest = os3.create("a", PLACE, settings={"number_of_replicas": 1}), os3.name("b")
    release = threading.Event()
    with FaultProxy(os3.url) as proxy:
        rule = proxy.on(is_bulk, stall(release, afterwards=True))
        run = programs.start(job_of(source, dest), url=proxy.url)
        wait_until(lambda: rule.fired and os3.count(dest))
        run.kill()
        release.set()
        os3.delete(dest)
        os3.create("b", settings={"refresh_interval": "5s"})
        assert (
            "--fresh" in programs.run(job_of(source, dest), url=proxy.url, state=run.state).expect(1).output
        )
    assert os3.count(dest) == 0
    assert tuning_of(os3, dest) == {"index.number_of_replicas": "0", "index.refresh_interval": "5s"}


def test_the_sources_pipeline_does_not_run_twice(programs, os3):
    pipeline = os3.name("count")
    os3.put(f"_ingest/pipeline/{pipeline}", {"processors": [{"script": {"source": "ctx.n += 1"}}]})
    settings = {"default_pipeline": pipeline, "final_pipeline": pipeline}
    source, dest = os3.create("a", {"1": {"n": 0}}, settings=settings), os3.name("b")
    programs.run(job_of(source, dest, verify="full"), url=os3.url).ok()
    os3.load(dest, {"2": {"n": 0}})
    assert os3.sources(dest) == {"1": {"n": 2}, "2": {"n": 2}}


def test_a_setting_that_the_destination_lacks_is_dropped_unless_the_job_states_it(programs, os3):
    source, dest = os3.create("a", PLACE), os3.name("b")

    def add_setting(request, forward):
        reply = forward(request)
        reply.body = reply.body.replace(b'"index.uuid"', b'"index.plugin.x":"1","index.uuid"')
        return reply

    with FaultProxy(os3.url) as proxy:
        proxy.on(matching(f"^GET /{source}/_settings"), add_setting, times=None)
        stated = job_of(source, dest, {"settings": {"plugin.x": 1}})
        assert "unknown setting" in programs.run(stated, url=proxy.url).expect(1).output
        assert "index.plugin.x" in str(programs.run(job_of(source, dest), url=proxy.url).ok().report["notes"])


def test_an_account_that_may_only_write(programs, os3):
    source, dest = os3.create("a", PLACE), os3.create("b", mappings=PLACES)
    with FaultProxy(os3.url) as proxy:
        proxy.on(lambda request: request.segments and not is_bulk(request), refuse(403), times=None)
        job = job_of(source, dest, source_keys={"cluster": "open"}, dest_keys={"cluster": "default"})
        run = programs.run(job, url=proxy.url, config={"clusters": {"open": {"url": os3.url}}}).ok()
    assert "may not look at the destination" in str(run.report["notes"])
    assert os3.sources(dest) == PLACE


def test_old_types_merge_into_a_mapping_that_a_real_server_takes(programs, os3):
    code = {"type": "string", "index": "not_analyzed", "norms": {"enabled": False}, "include_in_all": False}
    when = {"type": "date", "format": "dateOptionalTime", "precision_step": 16, "index": "no"}
    types = {
        "_default_": {"_all": {"enabled": False}},
        "user": mapped(code=code, bio={"type": "string", "store": "yes"}) | {"_timestamp": {"enabled": True}},
        "post": mapped(code=code, when=when, at={"type": "geo_point", "lat_lon": True}),
    }
    documents = [
        TypedDocument("user", "1", {"code": "A-1"}),
        TypedDocument("post", "2", {"when": "2015-01-01"}),
    ]
    with StandIn(os3, "1.7.6") as old:
        source = old.create("a", types, documents)
        job = job_of(source, os3.name("b"), source_keys={"cluster": "old"}, dest_keys={"cluster": "default"})
        programs.run(job, url=os3.url, config={"clusters": {"old": {"url": old.url}}}).ok()
    when = {"type": "date", "format": "date_optional_time", "index": False}
    expected = mapped(code="keyword", bio={"type": "text", "store": True}, when=when, at="geo_point")
    assert mapping_of(os3, os3.name("b")) == expected
