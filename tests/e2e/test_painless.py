"""What a script does here that a cluster cannot vouch for: types, refusals, limits and untouched bytes."""

import json
import subprocess

import pytest
from support.painless import JOIN_SCRIPT
from support.programs import BUILD, ROOT
from support.tables import hits_file, typed_hit

TYPED_HITS = [typed_hit("old", "company", "1"), typed_hit("old", "employee", "1", parent="1")]


def run_on_types(programs, cluster, script):
    job = {"source": hits_file(programs, TYPED_HITS), "dest": {"index": cluster.name("new")}}
    return programs.run(job | {"script": {"source": script, "lang": "painless"}}, url=cluster.url)


def test_merged_types_with_equal_ids_collide(programs, os3):
    os3.create("new")
    result = run_on_types(programs, os3, "ctx._source.type = ctx._type; ctx._type = 'doc';")
    assert "collision" in json.dumps(result.expect(1).report)


def test_parent_becomes_a_join_field(programs, os3):
    join = {"type": "join", "relations": {"company": "employee"}}
    index = os3.create("new", shards=3, mappings={"properties": {"join": join}})
    run_on_types(programs, os3, JOIN_SCRIPT).ok()
    children = os3.dump(index, {"has_parent": {"parent_type": "company", "query": {"match_all": {}}}})
    assert [(d.id, d.routing, d.source["join"]) for d in children] == [
        ("employee_1", "company_1", {"name": "employee", "parent": "company_1"})
    ]


@pytest.mark.parametrize(
    "script", ["ctx._source.n++", {"source": "ctx._source.n++"}, {"inline": "ctx._source.n++"}]
)
def test_spellings_of_a_script(programs, script):
    assert programs.transform([{"n": 1}], script=script).ok().sources == [{"n": 2}]


def test_stored_script(programs, cluster):
    id = cluster.name("add")
    cluster.put(f"_scripts/{id}", {"script": {"lang": "painless", "source": "ctx._source.n += params.by"}})
    source, dest = cluster.create("source", [{"n": 1}]), cluster.create("dest")
    job = {"source": {"index": source}, "dest": {"index": dest}, "script": {"id": id, "params": {"by": 4}}}
    programs.run(job, url=cluster.url).ok()
    assert cluster.sources(dest) == {"0": {"n": 5}}

    cluster.put(f"_scripts/{id}", {"script": {"lang": "mustache", "source": "{}"}})
    assert "not written in Painless" in programs.run(job, url=cluster.url).expect(2).output


def test_what_the_script_did_not_change_keeps_its_bytes(programs):
    kept = r'"s":"\u00e9\ud800","big":99926275868403174266,"o":{"p":0.1234567890123456789012345'
    raw = '{"z":1.50,' + kept + ',"x":1}}'
    script = "def s = ctx._source; s.o.remove('x'); s.moved = s.remove('z'); s.seen = s.size() + s.s.length()"
    assert programs.transform([raw], script=script).ok().raw_sources == [
        "{" + kept + '},"moved":1.50,"seen":6}'
    ]


@pytest.mark.parametrize(
    "statement, column, name",
    [
        ("ctx._source.a.spliterator()", 15, "spliterator"),
        ("'a'.regionMatches(0, 'a', 0, 1)", 5, "String.regionMatches"),
        ("Calendar c = Calendar.getInstance()", 1, "Calendar"),
        ("def l = Locale.GERMANY", 16, "Locale.GERMANY"),
        ("def f = DateTimeFormatter.ofPattern('GGGG')", 27, "letter G"),
        ("def f = new SimpleDateFormat('zzz')", 9, "letter z"),
        ("def t = String.format('%tY', new def[] {1})", 16, "%t"),
        ("def p = /[a-z&&[^b]]/", 9, "class inside a class"),
        ("[].forEach(String::intern)", 12, "intern"),
        ("params.count = 1", 8, "changing params"),
        ("params.list.add(1)", 13, "changing params"),
        ("ctx._source.a = “b”", 17, "curly quote"),
    ],
)
def test_what_is_unsupported_is_refused_before_any_write(programs, statement, column, name):
    source = f"if (ctx._source.never != null) {{\r\n{statement}\r\n}}"
    result = programs.transform([{}], script={"source": source, "params": {"list": []}}).expect(2)
    assert f"line 2, column {column} of the script" in result.output
    assert name in result.output
    assert not result.dest_file.exists()


@pytest.mark.parametrize(
    "source",
    [
        "ctx._source.a = " + "(" * 50000 + "1" + ")" * 50000,
        "ctx._source.a = 1" + " + ctx._source.a" * 5000,
        "if (ctx.a) " * 50000 + "return",
        "def p = /" + "(" * 50000 + "/",
    ],
    ids=["brackets", "operators", "statements", "regex"],
)
def test_deep_nesting_is_refused(programs, source):
    assert "nested too deeply" in programs.transform([{}], script=source).expect(2).output


def test_long_scripts_that_people_write_run(programs):
    branches = " else ".join(f"if (ctx._source.n == {n}) {{ ctx._source.name = 'n{n}' }}" for n in range(800))
    assert programs.transform([{"n": 799}], script=branches).ok().sources == [{"n": 799, "name": "n799"}]


@pytest.mark.parametrize(
    "statement, reason",
    [
        ("while (ctx._id != null) { ctx._source.n = 1 }", "loops ran"),
        ("recurse(1)", "too deeply"),
        ("def t = 'x'; while (ctx._id != null) { t = t + t }", "memory"),
        ("def a = new int[2000000000]", "memory"),
        ("IntStream.range(0, Integer.MAX_VALUE).filter(i -> false).count()", "steps"),
        ("def l = []; l.add(l); l.hashCode()", "contains itself"),
        ("ctx._source.n = BigInteger.TEN.pow(ctx._id.length() * 999999)", "digits"),
        ("def b = ctx._source.text =~ /^(a|aa)+$/", "regular expression"),
        ("def l = params.list; l.add(1)", "changing params"),
    ],
)
def test_a_limit_rejects_one_document_and_cannot_be_caught(programs, statement, reason):
    source = f"""int recurse(int n) {{ recurse(n + 1) }}
        if (ctx._source.text != null) {{ try {{ {statement} }} catch (Exception e) {{ return }} }}"""
    script = {"source": source, "params": {"list": []}}
    result = programs.transform([{}, {"text": "a" * 80 + "b"}, {}], script=script, max_failures=1).expect(3)
    assert [d.id for d in result.documents] == ["0", "2"]
    assert reason in result.rejects[0]["reason"]


def test_walking_and_growing_long_text_stays_within_the_limits(programs):
    script = """String text = ctx._source.remove('text'); String plain = '';
        for (int i = 0; i < text.length(); i++) {
            String c = text.substring(i, i + 1); int at = 'éü'.indexOf(c);
            plain += at < 0 ? c : '' + 'eu'.charAt(at) + '.';
        }
        ctx._source.plain = plain"""
    assert programs.transform([{"text": "aéü" * 50000}], script=script).ok().sources == [
        {"plain": "ae.u." * 50000}
    ]


def test_a_failure_names_its_place_and_keeps_values_out_of_the_report(programs):
    script = "ctx._source.a = 1;\nctx._source.n = Integer.parseInt(ctx._source.n)"
    result = programs.transform([{"n": "s3cret"}], script=script, max_failures=1).expect(3)
    [reject] = result.rejects
    assert reject["reason"] == "line 2, column 25 of the script: NumberFormatException at [parseInt]"
    assert reject["detail"] == 'For input string: "s3cret"'
    assert reject["_source"] == {"n": "s3cret"}
    assert "s3cret" not in result.output + json.dumps(result.report)


@pytest.mark.parametrize(
    "script",
    [
        "ctx._id = 'one'",
        "ctx['_id'] = 'one'",
        "ctx['_' + 'id'] = 'one'",
        "ctx.put('_id', 'one')",
        "ctx.putAll(['_id': 'one'])",
        "def c = ctx; c._id = 'one'",
        "void set(Map m) { m._id = 'one' } set(ctx)",
        "['one'].forEach(id -> ctx._id = id)",
        "['_id': 'one'].forEach(ctx::put)",
    ],
)
def test_every_way_to_change_an_id_is_watched_for_collisions(programs, os3, script):
    job = {"source": {"index": os3.create("source", [{}, {}])}, "dest": {"index": os3.create("dest")}}
    assert "collision" in json.dumps(programs.run(job | {"script": script}, url=os3.url).expect(1).report)


def test_the_manual_lists_exactly_what_is_supported():
    table = subprocess.run([BUILD / "tests/painless_reference"], capture_output=True, text=True, check=True)
    manual = (ROOT / "docs/painless.md").read_text()
    assert manual[manual.index("| Class | Extends |") :] == table.stdout
