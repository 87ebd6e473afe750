"""The daemon as an operator meets it: steering, reloading, stopping, the socket and the metrics."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from support.documents import write_hits
from support.programs import REINDEXD, is_balanced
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

FAILING = [{"rename": {"field": "absent", "target_field": "x", "ignore_missing": False}}]


def status_of(daemon, id, condition=is_copying):
    return await_status(lambda: daemon.ctl("status", id, "--json"), condition)


def finish(daemon, id):
    daemon.ctl("rethrottle", id, "-1").ok()
    return daemon.ctl("watch", id, "--json").ok().json


@pytest.fixture
def tuned_job(os3):
    """A slow copy into a new index, whose refresh is off for as long as it loads."""
    source = os3.create("a", [{"n": n} for n in range(3000)])
    dest = {"index": os3.name("b"), "create": {"from_source": True}}
    return {"source": {"index": source}, "dest": dest, "requests_per_second": 10}


def is_tuned(cluster):
    index = cluster.name("b")
    return cluster.get(f"{index}/_settings")[index]["settings"]["index"].get("refresh_interval") == "-1"


def test_submit_exits_as_the_job_does(programs, start_daemon):
    daemon = start_daemon()

    def submit(job):
        return daemon.ctl("submit", programs.write_job(job), "--wait", "--json")

    assert submit(file_job(programs)).ok().json["submitted"]["uid"] == os.getuid()
    assert submit(file_job(programs, transforms=FAILING)).expect(1).json["state"] == "failed"
    assert submit(file_job(programs, transforms=FAILING, max_failures=3)).expect(3).json["rejected"] == 3
    assert "default" in submit({"source": {"index": "a"}, "dest": {"index": "b"}}).expect(2).json["error"]
    assert len(daemon.ctl("status", "--json").json["jobs"]) == 3


def test_pause_outlasts_a_restart_and_cancel_can_be_resumed(programs, start_daemon):
    daemon, job = start_daemon(), slow_job(programs)
    worker = status_of(daemon, daemon.drop("j", job))["worker_pid"]
    paused = daemon.ctl("pause", "j", "--json").ok().json
    assert paused["state"] == "paused" and is_gone(worker)

    daemon.process.kill()
    daemon.start()
    assert daemon.ctl("status", "j", "--json").json == paused and not daemon.process.workers()
    daemon.ctl("resume", "j").ok()
    status_of(daemon, "j", lambda status: status["total"] > paused["total"])

    assert daemon.ctl("cancel", "j").ok().stdout == "Job j is cancelled.\n"
    assert daemon.wait("j").parent.name == "failed" and daemon.ctl("watch", "j").code == 1
    daemon.ctl("resume", "j").ok()
    report = finish(daemon, "j")
    assert (report["total"], report["restarts"], report["error"]) == (SLOW_COUNT, 0, None)
    assert [
        action["command"] for action in report["actions"]
    ] == "pause resume cancel resume rethrottle".split()
    assert_copied(job)
    assert "submit it as a new job" in daemon.ctl("resume", "j").expect(1).stderr


def test_queued_job_can_be_steered_before_it_starts(programs, start_daemon):
    daemon, job = start_daemon({"max_jobs": 1}), slow_job(programs)
    status_of(daemon, daemon.drop("first", slow_job(programs)))
    daemon.ctl("submit", programs.write_job(job), "--name", "j").ok()
    for command, state in [("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled")]:
        assert daemon.ctl(command, "j", "--json").ok().json["state"] == state
    daemon.ctl("resume", "j").ok()
    daemon.ctl("rethrottle", "j", "unlimited").ok()
    daemon.ctl("cancel", "first").ok()
    assert daemon.report("j")["total"] == SLOW_COUNT


def test_resume_with_a_more_tolerant_job(programs, start_daemon):
    daemon = start_daemon()
    job = file_job(programs, transforms=FAILING)
    assert daemon.report(daemon.drop("j", job))["state"] == "failed"
    daemon.ctl("resume", "j", "--wait", "--job", programs.write_job(job | {"max_failures": -1})).expect(3)
    assert json.loads((daemon.spool / "done/j/job.json").read_text())["max_failures"] == -1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_worker_ends_with_the_daemon_and_the_job_resumes(programs, start_daemon, os3, tuned_job, how):
    daemon = start_daemon(url=os3.url)
    worker = status_of(daemon, daemon.drop("j", tuned_job))["worker_pid"]
    assert is_tuned(os3)
    assert daemon.process.stop(how).code == (0 if how == signal.SIGTERM else -how)
    wait_until(lambda: is_gone(worker), "the worker to end")
    assert not is_tuned(os3)

    daemon.start()
    report = finish(daemon, "j")
    assert report["total"] == report["created"] == os3.count(os3.name("b")) == 3000


def test_crashed_worker_is_replaced_and_counted(programs, start_daemon):
    daemon, job = start_daemon(), slow_job(programs)
    worker = status_of(daemon, daemon.drop("j", job))["worker_pid"]
    os.kill(worker, signal.SIGKILL)
    status_of(daemon, "j", lambda status: is_copying(status) and status["worker_pid"] != worker)
    report = finish(daemon, "j")
    assert report["restarts"] == 1 and is_balanced(report)
    assert "killed by signal 9" in daemon.log and "reindexd_worker_restarts_total 1\n" in daemon.metrics()
    assert_copied(job)


def test_worker_that_cannot_stay_up_fails_the_job_and_is_undone(programs, start_daemon, os3, tuned_job):
    marker = programs.folder / "marker"
    daemon = start_daemon(url=os3.url, env={"FRAGILE_MARKER": str(marker)})
    worker = status_of(daemon, daemon.drop("j", tuned_job | {"transforms": [{"fragile": {}}]}))["worker_pid"]
    assert is_tuned(os3)
    marker.touch()
    os.kill(worker, signal.SIGKILL)
    report = daemon.report("j")
    assert report["state"] == "failed" and "gave up" in report["error"] and "signal 9" in report["error"]
    assert not is_tuned(os3)

    marker.unlink()
    daemon.ctl("resume", "j").ok()
    assert finish(daemon, "j")["total"] == 3000


def test_cancel_ends_a_worker_whose_plugin_hangs(programs, start_daemon):
    daemon, job = start_daemon({"plugin_timeout": "1h"}), file_job(programs, transforms=[{"misbehave": {}}])
    write_hits(Path(job["source"]["file"]), [{"fault": "hang"}])
    worker = status_of(daemon, daemon.drop("j", job), lambda status: status["expected"] > 0)["worker_pid"]
    report = daemon.ctl("cancel", "j", "--json").ok().json
    assert (report["state"], report["total"]) == ("cancelled", 0) and is_gone(worker)


def test_reload_reaches_new_jobs_only(programs, start_daemon):
    daemon, running = start_daemon(), slow_job(programs)
    worker = status_of(daemon, daemon.drop("running", running))["worker_pid"]
    config = json.loads(daemon.config_path.read_text())

    daemon.config_path.write_text("{ broken")
    daemon.process.popen.send_signal(signal.SIGHUP)
    wait_until(lambda: "reindexd_config_last_reload_successful 0" in daemon.metrics())
    assert daemon.report(daemon.drop("old", file_job(programs)))["state"] == "completed"

    (programs.folder / "elsewhere").mkdir()
    daemon.config_path.write_text(json.dumps(config | {"file_roots": [str(programs.folder / "elsewhere")]}))
    os.killpg(daemon.process.pid, signal.SIGHUP)
    wait_until(lambda: "reindexd_config_last_reload_successful 1" in daemon.metrics())
    assert "file_roots" in json.dumps(daemon.report(daemon.drop("new", file_job(programs))))

    assert status_of(daemon, "running")["worker_pid"] == worker
    os.kill(worker, signal.SIGKILL)
    assert finish(daemon, "running")["total"] == SLOW_COUNT


def test_check_names_the_fault_and_starts_nothing(programs):
    def check(**keys):
        config = programs.write_config({"spool": str(programs.folder / "spool")} | keys)
        return programs.spawn(REINDEXD, "--check", "--config", config).wait()

    assert "is valid" in check().ok().stdout
    assert "max_jobs" in check(max_job=1).expect(2).stderr
    assert not (programs.folder / "spool").exists()


def test_systemd_hears_of_readiness_status_and_life(programs, start_daemon):
    daemon = start_daemon()
    daemon.process.stop()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(daemon.runtime / "own"))
        notify.settimeout(60)
        env = {"NOTIFY_SOCKET": notify.getsockname(), "WATCHDOG_USEC": "400000"}
        daemon.process = programs.spawn(REINDEXD, "--config", daemon.config_path, env=env)

        def hear(*messages):
            for message in messages:
                wait_until(lambda: notify.recv(4096).decode().startswith(message), message, timeout=60)

        hear("READY=1", "WATCHDOG=1", "WATCHDOG=1")
        daemon.drop("j", slow_job(programs))
        hear("STATUS=1 running, 0 queued")
        daemon.process.popen.send_signal(signal.SIGHUP)
        hear("RELOADING=1", "READY=1")
        daemon.process.popen.terminate()
        hear("STOPPING=1")
    daemon.process.wait().ok()
    assert not daemon.socket.exists()


def test_socket_is_private_and_bad_requests_get_errors(programs, start_daemon):
    daemon = start_daemon()
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o660
    daemon.wait(daemon.drop("j", file_job(programs)))
    headers = [{"command": "submit"}, {"command": "undo", "id": "j"}, {"command": "pause", "id": "../done/j"}]
    requests = [b"", b"\xff[", b'{"protocol":99,"command":"status"}']
    requests += [json.dumps(header | {"protocol": 1}).encode() for header in headers]
    with socket.socket(socket.AF_UNIX) as silent:
        silent.connect(str(daemon.socket))
        for request in requests:
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(str(daemon.socket))
                client.sendall(request)
                client.shutdown(socket.SHUT_WR)
                assert json.load(client.makefile())["error"]
        assert daemon.ctl("status", "j", "--json").ok().json["state"] == "completed"


def test_inline_password_rests_privately_until_the_job_completes(programs, start_daemon, os3, tuned_job):
    password = "correct-horse-battery"
    tuned_job["source"]["remote"] = {"host": os3.url, "username": "reader", "password": password}
    daemon = start_daemon({"remote_allowlist": [os3.url.removeprefix("http://")]}, os3.url)
    status = status_of(daemon, daemon.drop("j", tuned_job))
    (private,) = files_holding(daemon.spool, password)
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    command_line = Path(f"/proc/{status['worker_pid']}/cmdline").read_text()

    report = finish(daemon, "j")
    assert not files_holding(daemon.spool, password)
    assert password not in daemon.log + daemon.metrics() + json.dumps([status, report]) + command_line
    assert "--job" in daemon.ctl("verify", "j").expect(2).stderr
    daemon.ctl("verify", "j", "--job", programs.write_job(tuned_job)).ok()
    assert not files_holding(daemon.spool, password)


def test_manual_cutover_and_a_refused_rollback(programs, start_daemon, os3):
    daemon, alias, dest = start_daemon(url=os3.url), os3.name("live"), os3.name("b")
    source = os3.create("a", [{"n": 1}], aliases={alias: {}})
    cutover = {"alias": alias, "when": "manual"}
    daemon.drop("j", {"source": {"index": source}, "dest": {"index": dest}, "cutover": cutover})
    status_of(daemon, "j", lambda status: status["state"] == "following")
    assert "switched" in daemon.ctl("cutover", "j").ok().stdout
    assert list(os3.get(f"_alias/{alias}")) == [dest]

    os3.put(f"{alias}/_doc/new", {"n": 2})
    refused = daemon.ctl("rollback", "j", "--json")
    assert refused.code != 0 and "--force" in refused.stderr
    assert (refused.json["state"], refused.json["error"]) == ("completed", None)
    daemon.ctl("rollback", "j", "--force").ok()
    assert list(os3.get(f"_alias/{alias}")) == [source] and daemon.wait("j").parent.name == "done"
    assert "forced rollback requested by" in daemon.log


def test_metrics_are_clean_exact_and_bounded(programs, start_daemon):
    daemon = start_daemon()
    for n in range(22):
        daemon.drop(f"job{n}", file_job(programs, 1))
    wait_until(lambda: len(os.listdir(daemon.spool / "done")) == 22)
    daemon.wait(daemon.drop('a"b\\c', file_job(programs, 7)))
    status_of(daemon, daemon.drop("slow", slow_job(programs)))

    text = daemon.metrics()
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert samples['reindexd_jobs{state="completed"}'] == "23"
    assert samples[r'reindexd_job_documents_total{job_id="a\"b\\c",pass="copy",outcome="created"}'] == "7"
    assert sum(name.startswith("reindexd_job_state") for name in samples) == 21
    assert 'reindexd_job_last_progress_timestamp_seconds{job_id="slow"}' in samples
    listing = daemon.ctl("status", "--json").json
    assert (len(listing["jobs"]), listing["left_out"]) == (21, 3)
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_daemon_loads_no_library_that_only_the_worker_needs(start_daemon):
    maps = Path(f"/proc/{start_daemon().process.pid}/maps").read_text()
    assert "libjansson" in maps
    assert not [name for name in ("libcurl", "libicu", "libsqlite") if name in maps]
