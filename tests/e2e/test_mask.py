"""mask: what each method gives, and that a masked value can be found nowhere afterwards."""

import hmac

import pytest
from support.documents import doc, write_hits
from support.tables import SAME, Fails, check_refused, check_table, hits_file, typed_hit, with_key

KEY = "0123456789abcdef0123456789abcdef"
SECRET = "QUOKKA"  # a part of every value that must not be found


def pseudonym(text):
    return hmac.new(KEY.encode(), text.encode(), "sha256").hexdigest()


def check_values(programs, table, **parameters):
    pairs = table.items() if isinstance(table, dict) else table
    rows = [({"a": old}, new if new is SAME or isinstance(new, Fails) else {"a": new}) for old, new in pairs]
    check_table(programs, {"mask": {"field": "a", **parameters}}, rows, config=with_key(programs, KEY))


def test_redact_and_remove(programs):
    gone = "[REDACTED]"
    table = [("x", gone), (5, gone), (None, SAME), ([1, None, {"b": True}], [gone, None, {"b": gone}])]
    check_values(programs, table)
    check_values(programs, {5: 0}, replacement=0)
    rows = [('{"a":[1,{"b":2}],"z":1.0,"a.c":3}', '{"z":1.0}'), ({"a": {}}, {})]
    check_table(programs, {"mask": {"field": "a", "method": "remove"}}, rows)


def test_keep_last(programs):
    table = {"+1-555-123-4567": "***********4567", 5551234567: "******4567", "Zoë Åkeß": "****Åkeß"}
    table |= {"12345": "*2345", "1234": "****", "+1234": "*****", "7": "*", "": ""}
    check_values(programs, table, method="keep_last")
    check_values(programs, {"abc": "***"}, method="keep_last", count=0)
    check_values(programs, {"abc": "**c"}, method="keep_last", count="1", optional="true")


def test_email(programs):
    table = {"jane.doe@example.com": "j***@example.com", "é@example.com": "***@example.com"}
    table |= dict.fromkeys(["jane", "a@b.com, c@d.com", "Jane <j@b.com> Doe", "@b.com", "a@", 5], "***")
    check_values(programs, table, method="email")


def test_hmac_is_stable_and_hashes_once(programs):
    check_values(programs, {"x": pseudonym("x"), 42: pseudonym("42")}, method="hmac", key="pseudonyms")
    step = {"mask": {"fields": ["a", "a.b", "*.b", "_id", "_id"], "method": "hmac", "key": "pseudonyms"}}
    result = programs.transform({"7": {"a": {"b": "x"}}}, step, config=with_key(programs, KEY)).ok()
    assert [(d.id, d.source) for d in result.documents] == [(pseudonym("7"), {"a": {"b": pseudonym("x")}})]


def test_scrub(programs):
    table = {
        "Write to jane.o'neil+x@mail.example.co.uk.": "Write to [EMAIL].",
        "a@b.com,jörg@müller.de": "[EMAIL],[EMAIL]",
        "Call +1 (555) 123-4567, or 555.123.4567!": "Call [PHONE], or [PHONE]!",
        "(030) 1234567 or 06 12 34 56 78": "[PHONE] or [PHONE]",
        "tel:+49\u00a030\u2011123456x": "tel:[PHONE]x",
        "０９０－１２３４－５６７８です": "[PHONE]です",
        "Card 4111 1111 1111 1111 12/26, 378282246310005": "Card [CARD], [CARD]",
        "\ud800 555-123-4567": "\ud800 [PHONE]",
        "2024-01-15 555-123-4567": "2024-01-15 [PHONE]",
        5551234567: "[PHONE]",
        "On 2024-01-15 10:30 or 15.01.2024 we sold 12 at 19.99, order 1234567890123456.": SAME,
        "At 2024-01-05T10:00:00.123456789Z and 2024-01-05 23:59:07.123456-05:00": SAME,
        "10:00:00.5551234567 or 10:00:00.555-123-4567": "10:00:[PHONE] or 10:00:[PHONE]",
        42: SAME,
    }
    check_values(programs, table, method="scrub")
    table = {"AB-12 5551234567 a@b.com 4111-1111-1111-1111": "# 5551234567 a@b.com #"}
    check_values(programs, table, method="scrub", detect=["card"], pattern="[A-Z]+-\\d+|x*", replacement="#")


def test_generalize_dates(programs):
    table = {
        "1985-03-31T23:30:00-05:00": "1985-03-01",
        479433600000: "1985-03-01",
        "soon": Fails("not a date"),
        19850317: Fails('give its "format"'),
        "479433600": Fails('give its "format"'),
        -31536000000: "1969-01-01",
    }
    check_values(programs, table, method="generalize", precision="month")
    check_values(
        programs, {"12.03.1985": "1985-01-01"}, method="generalize", precision="year", format="d.M.y"
    )


def test_generalize_locations(programs):
    table = [
        ({"lat": 52.5163, "lon": -13.3777}, {"lat": 52.5, "lon": -13.4}),
        ([179.99, -1e-7], [180.0, 0.0]),
        ("52.5163, 13.3777", "52.5, 13.4"),
        ("POINT (13.3777 52.5163)", "POINT (13.4 52.5)"),
        ({"type": "Point", "coordinates": [1.26, 2]}, {"type": "Point", "coordinates": [1.3, 2.0]}),
        *[(wrong, Fails("not a point")) for wrong in ("u33db2m", "1 2 3 4", 5551234567, {"street": "Main"})],
    ]
    check_values(programs, table, method="generalize", precision=0.1)


def test_allow_keeps_a_new_field_from_leaking(programs):
    before = {"sku": 1, "s": [{"id": 2, "tel": "555123"}, {"ssn": 3}, 4], "s.id": 5, "new": {"x": 6}}
    step = {"allow": ["sku", "*.id"], "replacement": 0}
    after = {"sku": 1, "s": [{"id": 2, "tel": 0}, {"ssn": 0}, 0], "s.id": 5, "new": {"x": 0}}
    check_table(programs, {"mask": step}, [(before, after)])
    after = {"sku": 1, "s": [{"id": 2, "tel": 0}], "s.id": 5}
    check_table(programs, {"mask": step | {"field": "s.tel"}}, [(before, after)])
    after = {"sku": 1, "s": [{"id": 2}], "s.id": 5}
    check_table(programs, {"mask": {"allow": ["sku", "s.id"], "method": "remove"}}, [(before, after)])


SPELLINGS = [
    '{"user":{"phone":"1QUOKKA-0000"}}',
    '{"user.phone":"2QUOKKA-0000"}',
    '{"\\u0075ser":{"ph\\u006Fne":"3\\u0051UOKKA-0000"}}',
    '{"user\\u002ephone":"4QUOKKA-0000"}',
    '{"user":[[{"phone":["5QUOKKA-0000",["6QUOKKA-0000"]]}],null,{"phone":"7QUOKKA-0000"}]}',
    '{"user":{"phone":{"home":"8QUOKKA-0000"},"phone.work":"9QUOKKA-0000"},"user.phone.fax":"10QUOKKA-0000"}',
    '{"user":{"phone":"11QUOKKA-0000","phone":"12QUOKKA-0000"},"user":{"phone":"13QUOKKA-0000"}}',
    '{"user":{"phone":"14QUOKKA-0000","phone":null},"user":null}',
    '{ "user" : { "phone" :\t"15QUOKKA-0000" } , "pad" : "' + "x" * 5000 + '"}',
    "{" + "".join(f'"k{n}":{n},' for n in range(300)) + '"user.phone":"16QUOKKA-0000","user.phone":1}',
]


def leaks(*places):
    """Where the secret shows, among texts and the files under folders."""
    texts = {place: place.encode() for place in places if isinstance(place, str)}
    for folder in (place for place in places if not isinstance(place, str)):
        files = [path for path in [folder, *folder.rglob("*")] if path.is_file()]
        assert files
        texts |= {str(path): path.read_bytes() for path in files}
    return [name for name, text in texts.items() if SECRET[1:].encode() in text.upper()]


@pytest.mark.parametrize("path", [{"field": "user.phone"}, {"field": "*phone"}, {"allow": "pad"}], ids=str)
@pytest.mark.parametrize(
    "method",
    [
        {"method": "remove"},
        {"method": "keep_last"},
        {"method": "hmac", "key": "pseudonyms"},
        {"method": "scrub", "pattern": "[A-Z]{6}"},
    ],
    ids=lambda method: method["method"],
)
def test_no_spelling_of_the_key_gets_past(programs, path, method):
    result = programs.transform(SPELLINGS, {"mask": path | method}, config=with_key(programs, KEY)).ok()
    assert len(result.documents) == len(SPELLINGS)
    assert leaks(result.output, result.state, result.dest_file) == []


def test_a_value_that_is_also_the_id_or_routing_is_rejected_unseen(programs):
    source = {"mail": "QUOKKA@example.com"}
    documents = [
        doc("u-quokka@example.com", source),
        doc("2", source, routing=source["mail"]),
        doc("3", source),
    ]
    result = programs.transform(documents, {"mask": "mail"}, max_failures=-1).expect(3)
    assert [Fails(reject["reason"]) for reject in result.rejects] == [Fails("in _id"), Fails("in _routing")]
    assert leaks(result.output, result.state, result.dest_file) == []

    later = {"mask": {"fields": ["_id", "_routing"], "method": "hmac", "key": "pseudonyms"}}
    result = programs.transform(documents, [{"mask": "mail"}, later], config=with_key(programs, KEY)).ok()
    assert result.documents[1].routing == pseudonym(source["mail"])
    assert leaks(result.output, result.state, result.dest_file) == []
    programs.transform(documents, {"mask": {"field": "mail", "check_address": False}}).ok()


def test_a_number_is_found_in_an_id_without_its_punctuation(programs):
    result = programs.transform([doc("u15551234567", {"phone": "+1 (555) 123-4567"})], {"mask": "phone"})
    assert "also stands in _id" in result.expect(1).output and "5551234567" not in result.output


def test_a_document_that_fails_before_it_is_masked_keeps_a_telling_id_to_itself(programs):
    mail = "quokka@example.com"
    documents = [
        doc(f"u-{mail}", {"mail": [mail], "n": "x"}),
        doc(mail, f'{{"mail": "{mail}",}}'),
        doc("harmless", {"mail": mail, "n": "x"}),
    ]
    transforms = [{"convert": {"field": "n", "type": "long"}}, {"mask": "mail"}]
    result = programs.transform(documents, transforms, max_failures=-1).expect(3)
    assert [reject.get("_id") for reject in result.rejects] == [None, None, "harmless"]
    assert leaks(result.output, result.state, result.dest_file) == []


def test_an_old_parent_id_is_masked_with_the_id(programs):
    hits = [typed_hit("old", "child", "QUOKKA-2", parent="QUOKKA-1")]
    step = {"mask": {"field": "_id", "method": "hmac", "key": "pseudonyms"}}
    result = programs.transform(
        [], step, source=hits_file(programs, hits), config=with_key(programs, KEY)
    ).ok()
    assert result.documents[0].routing == pseudonym("QUOKKA-1")
    assert leaks(result.output, result.state, result.dest_file) == []


def test_failures_of_every_stage_leave_nothing_behind(programs, start_daemon, os3):
    documents = [
        doc(
            f"QUOKKA-id-{n}",
            {"phone": f"QUOKKA-{n}-0000", "n": n, "when": "2024-01-01"} | extra,
            routing=SECRET,
        )
        for n, extra in enumerate([{}, {"n": "QUOKKA-n"}, {"when": "QUOKKA-day"}, {"strict": 1}, {}])
    ]
    source = os3.create(
        "from", documents, mappings={"dynamic": False, "properties": {"phone": {"type": "text"}}}
    )
    mappings = {"properties": {"strict": {"type": "ip"}}}
    steps = [
        {"convert": {"field": "n", "type": "long"}},
        {"mask": {"field": "when", "method": "generalize", "precision": "year", "optional": True}},
        {"mask": {"fields": ["phone", "_id", "_routing"], "method": "hmac", "key": "pseudonyms"}},
    ]
    broken = write_hits(
        programs.new_path("in", ".ndjson"), [*documents, '{"phone":QUOKKA}', '{"phone":"QUOKKA']
    )
    daemon = start_daemon(with_key(programs, KEY), os3.url)
    for label, origin, rejected in [("a", {"index": source}, 3), ("b", {"file": str(broken)}, 5)]:
        dest = os3.create(label, mappings=mappings)
        job = {
            "source": origin,
            "dest": {"index": dest},
            "transforms": steps,
            "max_failures": -1,
            "verify": "full",
        }
        plan = daemon.ctl("plan", programs.write_job(job))
        report = daemon.report(daemon.drop(label, job))
        assert (report["created"], report["rejected"]) == (2, rejected)
        assert leaks(str(os3.dump(dest)), plan.output, daemon.ctl("status", label).output) == []
    assert leaks(daemon.spool, daemon.log, daemon.metrics()) == []


def test_a_collision_names_no_masked_id(programs, os3):
    source = os3.create("from", {"QUOKKA-a-1234": {}, "QUOKKA-b-1234": {}})
    step = {"mask": {"field": "_id", "method": "keep_last"}}
    job = {"source": {"index": source}, "dest": {"index": os3.create("to")}, "transforms": [step]}
    result = programs.run(job, url=os3.url).expect(1)
    assert leaks(result.output, result.state) == []


def test_pseudonymous_ids_keep_families_together(programs, os3):
    mappings = {"properties": {"j": {"type": "join", "relations": {"a": "b"}}}}
    child = doc("QUOKKA-2", {"j": {"name": "b", "parent": "QUOKKA-1"}}, routing="QUOKKA-1")
    job = {
        "source": {"index": os3.create("from", [doc("QUOKKA-1", {"j": "a"}), child], mappings=mappings)},
        "dest": {"index": os3.create("to", shards=3, mappings=mappings)},
    }

    def run(*fields):
        step = {"mask": {"fields": fields, "method": "hmac", "key": "pseudonyms"}}
        return programs.run(job | {"transforms": [step]}, url=os3.url, config=with_key(programs, KEY))

    assert '"j.parent"' in run("_id").expect(2).output
    result = run("_id", "_routing", "j.parent").ok()
    parents = os3.dump(job["dest"]["index"], {"has_child": {"type": "b", "query": {"match_all": {}}}})
    assert [parent.id for parent in parents] == [pseudonym("QUOKKA-1")]
    assert leaks(str(os3.dump(job["dest"]["index"])), result.state) == []


def test_a_typo_fails_the_job(programs):
    documents = [{"a": 1}] * 5000 + [{"phone": None}]
    check_refused(programs, {"mask": {"fields": ["phone", "phnoe"]}}, '"phnoe" matches nothing', documents)
    programs.transform(documents, {"mask": {"fields": ["phone", "phnoe"], "optional": True}}).ok()
    check_refused(programs, {"mask": {"allow": ["a", "phnoe"]}}, '"phnoe" matches nothing', documents)
    rename = {"rename": {"field": "a", "target_field": "b"}}
    check_refused(programs, [rename, {"mask": "a"}], "would pass unmasked")
    assert programs.transform([{"a": 1}], [rename, {"mask": "b"}]).ok().sources == [{"b": "[REDACTED]"}]


def test_a_path_must_be_in_the_source_mapping(programs, os3):
    phone = {"type": "text", "fields": {"raw": {"type": "keyword"}}}
    properties = {"user": {"properties": {"phone": phone}}, "tel": {"type": "alias", "path": "user.phone"}}
    source = os3.create("from", [{"user": {"phone": "x"}}], mappings={"properties": properties})
    codes = {"user.phone": 0, "user": 0, "*.pho*": 0, "phone": 2, "user.phone.raw": 2, "tel": 2}
    for path, code in codes.items():
        job = {"source": {"index": source}, "dest": {"file": str(programs.new_path("out"))}}
        programs.run(job | {"transforms": [{"mask": path}]}, url=os3.url).expect(code)


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"field": None}, '"field" or "fields"'),
        ({"on_error": "keep"}, "would get through"),
        ({"field": "_id"}, "the same id"),
        ({"count": 4}, 'belongs to method "keep_last"'),
        ({"method": "keep_last", "count": -1}, "not negative"),
        ({"method": "hmac"}, 'needs "key"'),
        ({"method": "hmac", "key": "other"}, "no key of that name"),
        ({"method": "scrub", "detect": ["phones"]}, '"detect" may list'),
        ({"method": "scrub", "detect": []}, "nothing would be hidden"),
        ({"method": "generalize"}, 'needs a "precision"'),
        ({"method": "generalize", "precision": 7}, "divide 90"),
    ],
)
def test_wrong_parameters(programs, parameters, words):
    check_refused(programs, {"mask": {"field": "a", **parameters}}, words)
