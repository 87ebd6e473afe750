"""Building, installing, upgrading and refusing a plugin of one's own."""

import os
import re
import shutil
import subprocess

import pytest
from support.documents import read_hits, write_hits
from support.programs import BUILD, ROOT
from support.wait import wait_until

HEADERS = ROOT / "plugin-api/include"
RELEASED_HEADERS = sorted((ROOT / "tests/abi").iterdir())
EXAMPLE = ROOT / "plugin-api/example"

# Stamps each document with STAMP. While the file GATE exists, it reports its arrival and waits.
STAMP = """
#include <fcntl.h>
#include <reindexd/plugin.h>
#include <unistd.h>

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    while (access(GATE, F_OK) == 0) {
        close(creat(GATE ".reached", 0600));
        usleep(10000);
    }
    rx_put(ctx, rx_source(ctx), RX_TEXT("stamp"), rx_new_integer(ctx, STAMP));
    return RX_CHANGED;
}

REINDEXD_PLUGIN(.transform = transform)
"""


def call(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(output, source, *flags):
    call("cc", "-shared", "-fPIC", *(flags or [f"-I{HEADERS}"]), "-xc", "-", "-o", output, input=source)
    return output


def build_stamp(output, stamp, gate="/nonexistent"):
    return build(output, f'#define STAMP {stamp}\n#define GATE "{gate}"\n{STAMP}')


@pytest.fixture
def plugins(programs):
    folder = programs.new_path("plugins")
    folder.mkdir(mode=0o755)
    programs.config["plugin_dirs"] = [str(folder)]
    return folder


@pytest.fixture(scope="module")
def prefix_folder(tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("installation")
    call("cmake", "--install", BUILD, "--prefix", "/usr", env=os.environ | {"DESTDIR": str(folder)})
    return folder / "usr"


def test_the_installed_example_builds_with_cmake_and_passes_its_test(prefix_folder, tmp_path):
    source = shutil.copytree(prefix_folder / "share/reindexd/example-plugin", tmp_path / "word_count")
    call("cmake", "-S", source, "-B", source / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix_folder}")
    call("cmake", "--build", source / "build")
    assert "100% tests passed" in call("ctest", "--test-dir", source / "build", "--output-on-failure")


def test_the_example_builds_with_pkg_config(prefix_folder, plugins):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix_folder / "share/pkgconfig")}
    flags = call("pkg-config", "--cflags", "reindexd", env=environment).split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    build(plugins / "word_count.so", (EXAMPLE / "word_count.c").read_text(), *flags, *strict)
    call("sh", EXAMPLE / "test/run.sh", plugins, prefix_folder / "bin/reindexctl")


@pytest.mark.parametrize("released", RELEASED_HEADERS, ids=lambda path: path.name)
def test_a_plugin_built_against_a_released_header_runs(programs, plugins, released):
    build(plugins / "word_count.so", (EXAMPLE / "word_count.c").read_text(), f"-I{released}")
    result = programs.transform([{"t": "a b"}], {"word_count": {"field": "t"}}).ok()
    assert result.sources == [{"t": "a b", "words": 2}]


def definitions(folder):
    """Each structure's members and each enumeration's constants, in order and without white space."""
    text = re.sub(r"/\*.*?\*/", "", (folder / "reindexd/plugin.h").read_text(), flags=re.DOTALL)
    return {
        name: "".join(body.split()).split(";" if kind == "struct" else ",")[:-1]
        for kind, name, body in re.findall(r"(struct|enum) (Rx\w+) \{(.*?)\}", text, flags=re.DOTALL)
    }


@pytest.mark.parametrize("released", RELEASED_HEADERS, ids=lambda path: path.name)
def test_the_header_has_only_grown_since_a_release(released):
    then, now = definitions(released), definitions(HEADERS)
    assert len(then["RxHost"]) > 50
    for name, members in then.items():
        may_grow = name in ("RxHost", "RxPlugin", "RxParameter") or members[0].startswith("RX_")
        assert (now[name][: len(members)] if may_grow else now[name]) == members, name


def descriptor(magic="RX_MAGIC", transform="transform", body="return RX_MISSED;"):
    return f"""
        #include <reindexd/plugin.h>
        RxResult not_defined(void);
        static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {{ {body} }}
        static const RxPlugin plugin = {{.magic = {magic}, .transform = {transform}}};
        const RxPlugin *reindexd_plugin(void) {{ return &plugin; }}
    """


def abi(major, minor):
    return descriptor(f"{{RX_MAGIC_NUMBER, {major}, {minor}, sizeof(RxPlugin), sizeof(RxParameter)}}")


def assert_refused(programs, name, reason):
    result = programs.transform([{"a": 1}], {name: {}}).expect(2)
    assert reason in result.output
    assert not result.dest_file.exists()


REFUSED_SOURCES = {
    "built for plugin ABI 2.0, and this reindexd has 1.": abi(2, 0),
    "built for plugin ABI 1.999": abi(1, 999),
    "has no magic block": descriptor(magic="{0}"),
    "has no transform function": descriptor(transform="0"),
    "undefined symbol: not_defined": descriptor(body="return not_defined();"),
    "does not export reindexd_plugin": "int other;",
}


@pytest.mark.parametrize("reason", REFUSED_SOURCES)
def test_an_unfit_plugin_is_refused_with_the_reason(programs, plugins, reason):
    build(plugins / "mine.so", REFUSED_SOURCES[reason])
    assert_refused(programs, "mine", reason)


DAMAGE = {
    'mine.so" is world-writable': lambda path: path.chmod(0o666),
    '" is world-writable': lambda path: path.parent.chmod(0o1777),
    "the file is cut short": lambda path: os.truncate(path, 5000),
    "it is not a shared object": lambda path: path.write_text(STAMP),
    'did you mean "mien"?': lambda path: path.rename(path.with_name("mien.so")),
}


@pytest.mark.parametrize("reason", DAMAGE)
def test_an_unsafe_or_damaged_file_is_refused_with_the_reason(programs, plugins, reason):
    DAMAGE[reason](build_stamp(plugins / "mine.so", 1))
    assert_refused(programs, "mine", reason)


def test_a_plugin_cannot_shadow_a_built_in_one(programs, plugins):
    build_stamp(plugins / "price_split.so", 1)
    assert_refused(programs, "price_split", "exists twice")


@pytest.mark.crashes
def test_a_crash_at_load_is_put_down_to_the_plugin(programs, plugins):
    crash = "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }"
    build(plugins / "mine.so", descriptor() + crash)
    files = {
        "source": {"file": str(write_hits(programs.new_path("in"), [{}]))},
        "dest": {"file": "out.ndjson"},
    }
    process = programs.start(files | {"transforms": [{"mine": {}}]})
    wait_until(lambda: 'preparing plugin "mine"' in process.stderr, "the crash to be reported")


HANGING = """
#include <reindexd/plugin.h>
#include <string.h>
#include <unistd.h>

static void pass(const char *place) {
    while (strcmp(place, PLACE) == 0)
        pause();
}

__attribute__((constructor)) static void load(void) { pass("while it is loaded"); }
__attribute__((destructor)) static void unload(void) { pass("at exit"); }

static bool visit(RxCtx *document, void *argument) {
    usleep(50000);
    return true;
}

static const void *prepare(RxCtx *ctx, RxValue *parameters) {
    if (strcmp(PLACE, "nowhere") == 0)
        rx_each_document(ctx, visit, NULL);
    pass("in prepare");
    return NULL;
}

static void *start_thread(RxCtx *ctx, const void *shared) {
    pass("in start_thread");
    return NULL;
}

static RxResult transform(RxCtx *ctx, const void *shared, void *scratch) {
    pass("on a document");
    return RX_MISSED;
}

REINDEXD_PLUGIN(.prepare = prepare, .start_thread = start_thread, .transform = transform)
"""


def hanging_job(programs, plugins, place):
    build(plugins / "mine.so", f'#define PLACE "{place}"\n{HANGING}')
    programs.config["plugin_timeout"] = "1s"
    source = write_hits(programs.new_path("in"), [{}] * 40)
    return {"source": {"file": str(source)}, "dest": {"file": "out.ndjson"}, "transforms": [{"mine": {}}]}


@pytest.mark.parametrize(
    "command, place",
    [
        ("run", "while it is loaded"),
        ("run", "in prepare"),
        ("run", "in start_thread"),
        ("plan", "on a document"),
        ("plugins", "while it is loaded"),
    ],
)
def test_a_hang_with_no_document_to_reject_fails_the_command(programs, plugins, command, place):
    job = programs.write_job(hanging_job(programs, plugins, place))
    result = programs.ctl(command) if command == "plugins" else programs.ctl(command, job)
    assert f'plugin "mine" hangs {place}' in result.expect(1).output


@pytest.mark.parametrize("place", ["nowhere", "at exit"])
def test_a_long_reading_in_prepare_or_a_hang_at_exit_costs_nothing(programs, plugins, place):
    assert programs.run(hanging_job(programs, plugins, place)).ok().report["created"] == 40


def test_the_list_shows_parameters_and_why_a_plugin_is_refused(programs, plugins):
    build(plugins / "word_count.so", (EXAMPLE / "word_count.c").read_text())
    build(plugins / "future.so", abi(2, 0))
    output = programs.ctl("plugins").output
    for words in ("price_split", "Counts the words in a field", "Where the count goes", "plugin ABI 2.0"):
        assert words in output


def test_overwriting_a_plugin_changes_the_next_job_and_not_the_running_one(programs, plugins, start_daemon):
    gate = programs.new_path("gate")
    gate.touch()
    installed = build_stamp(plugins / "stamp.so", 1, gate)
    upgrade = build_stamp(programs.new_path("upgrade"), 2)
    source = write_hits(programs.new_path("in", ".ndjson"), [{}] * 100)
    daemon = start_daemon({"max_jobs": 2, "plugin_timeout": "10m"})

    def drop(name):
        files = {"source": {"file": str(source)}, "dest": {"file": str(programs.folder / f"{name}.ndjson")}}
        daemon.drop(name, files | {"transforms": [{"stamp": {}}]})

    def stamps(name):
        report = daemon.report(name)
        assert (report["state"], report["restarts"]) == ("completed", 0)
        return [hit.source["stamp"] for hit in read_hits(programs.folder / f"{name}.ndjson")]

    drop("old")
    wait_until(gate.with_suffix(".reached").exists, "the plugin to run")
    shutil.copyfile(upgrade, installed)
    drop("new")
    assert stamps("new") == [2] * 100
    gate.unlink()
    assert stamps("old") == [1] * 100


def test_an_interrupted_job_resumes_only_under_the_same_code(programs, plugins):
    gate = programs.new_path("gate")
    gate.touch()
    original = build_stamp(plugins / "stamp.so", 1, gate).read_bytes()
    source, dest = write_hits(programs.new_path("in", ".ndjson"), [{}]), programs.new_path("out", ".ndjson")
    job = programs.write_job(
        {"source": {"file": str(source)}, "dest": {"file": str(dest)}, "transforms": [{"stamp": {}}]}
    )
    process = programs.start(job)
    wait_until(gate.with_suffix(".reached").exists, "the plugin to run")
    state = process.kill().state
    gate.unlink()

    build_stamp(plugins / "stamp.so", 2)
    refused = programs.run(job, state=state)
    assert refused.code != 0 and "plugin" in refused.report["error"]
    (plugins / "stamp.so").write_bytes(original)
    programs.run(job, state=state).ok()
    assert [hit.source for hit in read_hits(dest)] == [{"stamp": 1}]
