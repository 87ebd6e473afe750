"""reindexctl without a daemon: running, resuming and steering a job, and what people see."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from support.documents import write_hits
from support.fault_proxy import FaultProxy, is_any, refuse
from support.programs import REINDEXCTL, read_report
from support.steering import (
    SLOW_COUNT,
    assert_copied,
    await_status,
    file_job,
    files_holding,
    is_copying,
    is_gone,
    slow_job,
)
from support.wait import wait_until


def ctl(programs, *arguments, **env):
    """With no --config, which a job's folder remembers."""
    return programs.spawn(REINDEXCTL, *arguments, env=env).wait()


def status_of(programs, state, condition=is_copying):
    return await_status(lambda: ctl(programs, "status", "--state", state, "--json"), condition)


def on_terminal(programs, *arguments, columns=120, **env):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    env = os.environ | programs.env | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen([REINDEXCTL, *arguments], stdout=writer, stderr=writer, env=env):
        os.close(writer)
        with open(reader, "rb", buffering=0) as screen:
            shown = b""
            try:
                while piece := screen.read(4096):
                    shown += piece
            except OSError:  # how a terminal ends
                pass
    return shown.decode()


def test_json_output_is_the_report(programs):
    result = programs.run(file_job(programs), "--json").ok()
    native = "took timed_out total updated created deleted batches version_conflicts noops retries"
    native += " throttled_millis requests_per_second throttled_until_millis failures"
    assert result.json == result.report and set(native.split()) <= set(result.json)
    assert result.stderr == ""


def test_bad_job_has_a_report_and_exit_code_2(programs):
    result = programs.run('{"source": {"file": "a"},\n"dets": {}}', "--json").expect(2)
    assert result.json == result.report and result.json["state"] == "failed"
    assert '"dest"' in result.stderr
    programs.run(file_job(programs), state=result.state).ok()


def test_same_command_resumes_and_then_runs_anew(programs):
    job = slow_job(programs)
    job["dest"]["overwrite"] = True
    path, home = programs.write_job(job), {"XDG_STATE_HOME": str(programs.folder / "xdg")}
    first = programs.spawn(REINDEXCTL, "run", path, env=home)
    state = wait_until(lambda: next(programs.folder.glob("xdg/reindexd/*"), None))
    status_of(programs, state)
    assert "already running" in ctl(programs, "run", path, **home).expect(1).stderr
    assert "The same command again resumes" in first.stop(signal.SIGINT).expect(1).stderr
    submitted = read_report(state)["submitted"]

    path.write_text(json.dumps(job | {"requests_per_second": -1}))
    resumed = ctl(programs, "run", path, "--json", **home).ok()
    assert "resuming" in resumed.stderr and resumed.json["folder"] == str(state)
    assert (resumed.json["submitted"], resumed.json["total"]) == (submitted, SLOW_COUNT)
    assert_copied(job)

    write_hits(Path(job["source"]["file"]), [{"n": 1}])
    assert ctl(programs, "run", path, "--json", **home).ok().json["total"] == 1


def test_default_folders_expire_by_their_own_retention(programs):
    home = programs.folder / "user-state/reindexd"

    def start(name, job, *arguments, **config):
        path = programs.write_job(job).rename(programs.folder / f"{name}.json")
        return programs.spawn(REINDEXCTL, "run", path, *arguments, "--config", programs.write_config(config))

    killed = start("killed", slow_job(programs), retention="1d")
    status_of(programs, wait_until(lambda: next(home.glob("killed-*"), None)))
    killed.kill()
    start("old", file_job(programs), retention="1d").wait().ok()
    start("failed", file_job(programs) | {"source": {"file": "absent"}}, retention="1d").wait()
    start("recent", file_job(programs)).wait().ok()
    start("forever", file_job(programs), retention=False).wait().ok()
    start("named", file_job(programs), "--state", home / "named", retention="1d").wait().ok()

    def kept():
        return {path.name.partition("-")[0] for path in home.iterdir()}

    assert kept() == {"killed", "old", "failed", "recent", "forever", "named"}
    for report in home.glob("*/report.json"):
        os.utime(report, (0, report.stat().st_mtime - 2 * 86400))
    start("next", file_job(programs), retention="1s").wait().ok()
    assert kept() == {"killed", "recent", "forever", "named", "next"}


def test_fresh_forgets_an_attempt_and_spares_other_files(programs):
    run = programs.start(slow_job(programs))
    status_of(programs, run.state)
    run.kill()
    (run.state / "notes.txt").write_text("mine")
    other = file_job(programs)
    assert "--fresh" in programs.run(other, state=run.state).expect(2).stderr
    assert programs.run(other, "--fresh", state=run.state).ok().report["total"] == 3
    assert (run.state / "notes.txt").read_text() == "mine"


def test_folder_with_somebody_elses_files_is_refused(programs):
    folder = programs.folder / "project"
    folder.mkdir()
    (folder / "job.json").write_text("mine")
    assert "new or empty" in programs.run(file_job(programs), state=folder).expect(2).stderr
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


@pytest.mark.threaded
def test_steering_through_the_folder(programs):
    job = slow_job(programs)
    run = programs.start(job)
    where = ("--state", run.state, "--json")
    status = status_of(programs, run.state, lambda status: status.get("bottleneck") == "throttle")
    assert status["state"] == "throttled"

    assert ctl(programs, "pause", *where).ok().json["state"] == "paused"
    assert run.running and is_gone(status["worker_pid"])
    assert "Wait until" in ctl(programs, "verify", *where).expect(1).stderr
    ctl(programs, "resume", *where).ok()
    status_of(programs, run.state)
    assert ctl(programs, "cancel", *where).ok().json["state"] == "cancelled"
    run.wait().expect(1)

    assert ctl(programs, "rethrottle", "1e9", *where).ok().json["requests_per_second"] == 1e9
    assert ctl(programs, "resume", *where).ok().json["total"] == SLOW_COUNT
    assert_copied(job)
    assert ctl(programs, "verify", *where).ok().json["verify"]["ok"]
    assert '"cutover"' in ctl(programs, "cutover", *where).expect(2).stderr


def test_cancel_undoes_what_a_killed_run_left(programs, os3):
    source, dest = os3.create("a", [{"n": n} for n in range(2000)]), os3.name("b")
    job = {"source": {"index": source}, "dest": {"index": dest}, "requests_per_second": 10}
    run = programs.start(job, url=os3.url.replace("://", "://reader:swordfish@"))
    status_of(programs, run.state)
    run.kill()
    assert "is gone" in status_of(programs, run.state, lambda status: status["state"] == "failed")["error"]
    assert "refresh_interval" in json.dumps(os3.get(f"{dest}/_settings"))

    assert not files_holding(run.state, "swordfish")
    assert "--url" in ctl(programs, "cancel", "--state", run.state).expect(2).stderr
    ctl(programs, "cancel", "--state", run.state, "--url", os3.url).ok()
    assert "refresh_interval" not in json.dumps(os3.get(f"{dest}/_settings"))


def test_fresh_keeps_what_it_cannot_undo_yet(programs, os3):
    source, dest = os3.create("a", [{"n": n} for n in range(2000)]), os3.name("b")
    job = {"source": {"index": source}, "dest": {"index": dest}, "retry": {"max": 0}}
    with FaultProxy(os3.url) as proxy:
        run = programs.start(job | {"requests_per_second": 10}, url=proxy.url)
        status_of(programs, run.state)
        run.kill()
        outage = proxy.on(is_any, refuse(503), times=None)
        assert "could not undo" in programs.run(job, "--fresh", state=run.state, url=os3.url).expect(1).stderr
        proxy.rules.remove(outage)
        assert programs.run(job, "--fresh", state=run.state, url=os3.url).ok().report["total"] == 2000
    assert "refresh_interval" not in json.dumps(os3.get(f"{dest}/_settings"))


def test_hangup_is_ignored_under_nohup(programs):
    state = programs.new_path("state")
    run = programs.spawn("nohup", REINDEXCTL, "run", programs.write_job(slow_job(programs)), "--state", state)
    status_of(programs, state)
    os.killpg(run.pid, signal.SIGHUP)
    ctl(programs, "rethrottle", "--state", state, "-1").ok()
    run.wait().ok()


def test_terminal_gets_a_bar_and_colour(programs):
    job = programs.write_job(file_job(programs, 300, requests_per_second=150))
    state = programs.new_path("state")
    shown = on_terminal(programs, "run", job, "--state", state, columns=50)
    frames = re.findall(r"\r([^\r\n\x1b]+)\x1b\[K", shown)
    assert any(re.match(r"copy \[#*-*\] \d+% \d+/\d+", frame) for frame in frames)
    assert max(map(len, frames)) < 50 and "\x1b[32mcompleted" in shown
    assert "\x1b" not in on_terminal(programs, "status", "--state", state, NO_COLOR="1")
    assert "\x1b" not in ctl(programs, "status", "--state", state).ok().stdout


def test_plan_shows_a_diff_with_the_digits_intact(programs):
    raw = '{"price":"19.90 EUR","big":99926275868403174266,"note":"\u009b2J","deep":{"a":[{"b":1.0}]}}'
    job = file_job(programs)
    write_hits(Path(job["source"]["file"]), {"id\x1b[2J": raw})
    job["transforms"] = [
        {"price_split": {"field": "price"}},
        {"rename": {"field": "big", "target_field": "large"}},
        {"rename": {"field": "note", "target_field": "remark"}},
    ]
    shown = programs.ctl("plan", programs.write_job(job)).ok().stdout
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert {
        r"source/id\x1b[2J",
        '- price: "19.90 EUR"',
        "+ amount: 19.90",
        "+ large: 99926275868403174266",
        r'+ remark: "\u009b2J"',
        "unchanged: deep.a[0].b",
        "price_split 1 0 0",
    } <= set(lines)
    assert not Path(job["dest"]["file"]).exists()


def test_plugins_lists_parameters(programs):
    shown = programs.ctl("plugins", "price_split").ok().stdout
    assert re.search(r"^  field +\S*string.*Required$", shown, re.MULTILINE) and "rename" not in shown
    assert "rename" in [plugin["name"] for plugin in programs.ctl("plugins", "--json").ok().json]
    programs.ctl("plugins", "absent").expect(2)

    narrow = on_terminal(programs, "plugins", "price_split", columns=72, NO_COLOR="1")
    assert narrow.split() == shown.split() and max(map(len, narrow.splitlines()[2:])) < 72


def test_every_command_has_help_with_an_example(programs):
    overview = ctl(programs, "--help").ok().stdout
    commands = re.findall(r"^  (\w+) [\[A-Z]", overview, re.MULTILINE)
    assert len(commands) == 14
    for command in commands:
        assert f"\n  reindexctl {command}" in ctl(programs, command, "--help").ok().stdout


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "no command"),
        ("frobnicate", "unknown command"),
        ("run", "needs a job file"),
        ("run absent.json", "No such file"),
        ("run a b", "too many"),
        ("run a --uri=http://u:secret@host", '"--uri"'),
        ("run a --state", "needs a value"),
        ("run a --fresh=yes", "--fresh takes no value"),
        ("status --fresh", "does not take --fresh"),
        ("pause", "--state DIR"),
        ("rethrottle j", "needs a rate"),
        *((f"rethrottle j {rate}", "above 0") for rate in ("0", "fast", "nan", "inf", "1,000")),
        ("status --state absent", "no job's folder"),
    ],
)
def test_wrong_usage_says_what_to_do(programs, arguments, cause):
    stderr = ctl(programs, *arguments.split()).expect(2).stderr
    assert cause in stderr and "\nhint: " in stderr and "secret" not in stderr


def test_an_empty_configuration_variable_counts_as_unset(programs):
    job = programs.write_job(file_job(programs))
    ctl(programs, "plan", job, REINDEXD_CONFIG="").ok()


def test_missing_daemon_says_how_to_start_it(programs):
    config = {"socket": "absent.sock"}
    result = programs.ctl("status", "--json", config=config).expect(1)
    assert "systemctl start" in result.json["hint"]
