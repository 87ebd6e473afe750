"""The daemon's spool: taking files in, queueing, recovering and expiring."""

import json
import os
import random
import resource
import shutil
import time

import pytest
from support.programs import REINDEXD, is_balanced, read_report
from support.steering import assert_copied, await_status, file_job, is_copying, slow_job
from support.wait import wait_until


def states(daemon):
    return {job["id"]: job["state"] for job in daemon.ctl("status", "--all", "--json").ok().json["jobs"]}


def status_of(daemon, id, condition):
    return await_status(lambda: daemon.ctl("status", id, "--json"), condition)


def test_dropped_job_ends_in_done_with_its_report(programs, start_daemon):
    daemon, job = start_daemon(), file_job(programs)
    folder = daemon.wait(daemon.drop("first", job))
    report = read_report(folder)
    assert folder == daemon.spool / "done/first"
    assert (report["format"], report["id"], report["state"], report["total"]) == (1, "first", "completed", 3)
    assert is_balanced(report) and report["failures"] == [] and report["error"] is None
    assert (report["submitted"]["uid"], report["submitted"]["via"]) == (os.getuid(), "spool")
    assert report["submitted"]["at"] <= report["started_at"] <= report["finished_at"]
    assert json.loads((folder / "job.json").read_text()) == job
    assert not list(folder.glob("*.private")) and not list((daemon.spool / "incoming").iterdir())
    assert_copied(job)
    story = [line.split("job first: ")[1] for line in daemon.log.splitlines() if "job first: " in line]
    assert story[0].startswith("submitted by") and "entered the copy phase" in story
    assert story[-1] == "run completed: 3 in total, 0 rejected"


def test_file_written_in_pieces_is_taken_once_whole(programs, start_daemon):
    daemon, job = start_daemon(), file_job(programs)
    text, path = json.dumps(job), daemon.spool / "incoming/pieces.json"
    for end in (0, 10, len(text) - 1):
        path.write_text(text[:end])
        daemon.wait(daemon.drop(f"witness{end}", file_job(programs)))
        assert path.exists()
    path.write_text(text)
    assert daemon.report("pieces")["state"] == "completed"


def test_file_that_stays_cut_off_fails_and_is_kept(start_daemon):
    daemon = start_daemon()
    folder = daemon.wait(daemon.drop("cut", '{\n"source": {"index":'))
    report = read_report(folder)
    assert (folder.parent.name, report["exit_code"]) == ("failed", 2)
    assert "cut.json" in report["error"] and "2" in report["error"]
    assert (folder / "job.private").read_text() == '{\n"source": {"index":'


def test_bad_jobs_fail_and_the_daemon_goes_on(programs, start_daemon):
    daemon, outside = start_daemon(), file_job(programs)
    outside["source"]["file"] = "/nonexistent/in.ndjson"
    bad = {
        "typo": (file_job(programs, max_doc=1), "max_docs"),
        "binary": (b"\x00\xff\x01", "binary.json"),
        "huge": (b" " * (17 << 20), "larger than"),
        "outside": (outside, "/nonexistent"),
    }
    for name, (job, cause) in bad.items():
        report = daemon.report(daemon.drop(name, job))
        assert report["state"] == "failed" and cause in report["error"]
    assert "never was a valid job" in daemon.ctl("resume", "typo").expect(1).stderr
    assert daemon.report(daemon.drop("good", file_job(programs)))["state"] == "completed"


def test_what_is_no_job_file_is_left_alone(programs, start_daemon):
    daemon, job = start_daemon(), programs.write_job(file_job(programs))
    incoming = daemon.spool / "incoming"
    for name in (".job.json.swp", ".hidden.json", "job.json~", "job.json.part", "4913"):
        shutil.copy(job, incoming / name)
    (incoming / "link.json").symlink_to(job)
    (incoming / "folder.json").mkdir()
    os.mkfifo(incoming / "pipe.json")
    daemon.wait(daemon.drop("witness", file_job(programs)))
    assert list(states(daemon)) == ["witness"] and len(list(incoming.iterdir())) == 8
    assert '"link.json" is no regular file' in daemon.log


def test_ids_are_unique_and_printable(programs, start_daemon):
    daemon = start_daemon()
    for id in ("same", "same-2", "same-3"):
        daemon.drop("same", file_job(programs))
        daemon.wait(id)
    odd = {
        "März 2": "März 2",
        "a\nb\x1b[2J": r"a\x0ab\x1b[2J",
        "\udcff": r"\xff",
        "-x": "_x",
        "é" * 100: "é" * 64,
    }
    for name, id in odd.items():
        daemon.drop(name, file_job(programs))
        assert daemon.report(id)["id"] == daemon.ctl("status", id, "--json").ok().json["id"] == id
    assert "\x1b" not in daemon.log + daemon.ctl("status").stdout


def test_max_jobs_and_order_hold_across_a_restart(programs, start_daemon):
    daemon = start_daemon({"max_jobs": 1})
    daemon.drop("slow", slow_job(programs))
    status_of(daemon, "slow", is_copying)
    waiting = ["c", "a", "b"]
    for name in waiting:
        daemon.ctl("submit", programs.write_job(file_job(programs)), "--name", name).ok()
        time.sleep(0.02)  # file times are coarse
    daemon.process.stop().ok()
    daemon.start()
    status_of(daemon, "slow", is_copying)
    assert [id for id, state in states(daemon).items() if state == "queued"] == waiting

    daemon.ctl("pause", "slow").ok()
    reports = [daemon.report(name) for name in waiting]
    assert all(a["finished_at"] <= b["started_at"] for a, b in zip(reports, reports[1:]))


@pytest.mark.parametrize("max_following, second_state", [(1, "completed"), (0, "queued")])
def test_following_job_has_a_place_of_its_own(programs, start_daemon, os3, max_following, second_state):
    daemon = start_daemon({"max_jobs": 1, "max_following": max_following}, os3.url)
    source = os3.create("a", [{"n": 1}])
    daemon.drop("mirror", {"source": {"index": source}, "dest": {"index": os3.name("b")}, "follow": True})
    daemon.drop("second", file_job(programs))
    status_of(daemon, "mirror", lambda status: status["state"] == "following" and "lag_millis" in status)
    assert 'reindexd_job_follow_lag_seconds{job_id="mirror"}' in daemon.metrics()
    assert " behind" in daemon.ctl("status").stdout
    status_of(daemon, "second", lambda status: status["state"] == second_state)
    daemon.ctl("cancel", "mirror").ok()
    assert daemon.report("second")["state"] == "completed"


def test_recovery_from_each_step_of_a_claim_and_a_finish(programs, start_daemon):
    daemon = start_daemon()
    for name in ("unmoved", "reopened", "damaged"):
        daemon.wait(daemon.drop(name, file_job(programs)))
    daemon.process.stop()
    active, done = daemon.spool / "active", daemon.spool / "done"

    (active / "empty").mkdir()
    for name, files in {
        "claimed": ["dropped"],
        "copied": ["dropped", "private"],
        "sent": ["private"],
    }.items():
        (active / name).mkdir()
        text = json.dumps(file_job(programs))
        for ending in files:
            (active / name / f"job.{ending}").write_text(text)
    (done / "unmoved").rename(active / "unmoved")
    (active / "unmoved/job.private").write_text("a password")
    reopened = read_report(done / "reopened")
    reopened |= {"state": "queued", "task": {"name": "verify", "state_before": "completed"}}
    (done / "reopened/report.json").write_text(json.dumps(reopened))
    (done / "damaged").rename(active / "damaged")
    (active / "damaged/report.json").write_text("{")
    (active / "damaged/progress").write_text("x")

    daemon.start()
    expected = ["claimed", "copied", "damaged", "reopened", "sent", "unmoved"]
    wait_until(lambda: states(daemon) == dict.fromkeys(expected, "completed"), "every job to complete")
    assert sorted(os.listdir(done)) == expected and not os.listdir(active)
    assert [read_report(done / name)["total"] for name in expected] == [3] * len(expected)
    assert read_report(done / "reopened")["last_task"]["exit_code"] == 0
    assert not list(done.glob("*/job.private")) and not list(done.glob("*/job.dropped"))


def test_no_job_is_lost_or_doubled_by_kills(programs, start_daemon):
    daemon, chance, jobs = start_daemon({"max_jobs": 3}), random.Random(1), {}
    for _ in range(12):
        batch = {f"job{len(jobs) + n}": file_job(programs) for n in range(3)}
        for name, job in batch.items():
            daemon.drop(name, job)
        jobs |= batch
        time.sleep(chance.random() ** 2 * 0.2)
        daemon.process.kill()
        daemon.start()
    for name, job in jobs.items():
        report = daemon.report(name)
        assert (report["error"], report["total"]) == (None, 3)
        assert_copied(job)
    assert set(states(daemon)) == set(jobs)


def test_spool_that_cannot_be_written_loses_nothing(programs, start_daemon):
    daemon, slow, late = start_daemon(), slow_job(programs), file_job(programs)
    daemon.drop("slow", slow)
    status_of(daemon, "slow", is_copying)
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10, limits[1]))

    assert "was not queued" in daemon.ctl("submit", programs.write_job(late)).expect(1).stderr
    daemon.drop("late", late)
    daemon.ctl("rethrottle", "slow", "unlimited").ok()
    daemon.ctl("watch", "slow").ok()
    wait_until(lambda: "reindexd_spool_writable 0" in daemon.metrics())
    assert not os.listdir(daemon.spool / "done")

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)
    assert daemon.report("late")["state"] == daemon.report("slow")["state"] == "completed"
    assert "reindexd_spool_writable 1" in daemon.metrics()


def test_only_finished_jobs_expire(programs, start_daemon):
    daemon = start_daemon({"retention": "1s"})
    daemon.drop("paused", slow_job(programs))
    status_of(daemon, "paused", is_copying)
    daemon.ctl("pause", "paused").ok()
    daemon.ctl("submit", programs.write_job(file_job(programs)), "--name", "brief").ok()
    wait_until(lambda: "job brief: its retention is over" in daemon.log)
    assert states(daemon) == {"paused": "paused"} and not os.listdir(daemon.spool / "done")


def test_second_daemon_on_a_spool_is_refused(programs, start_daemon):
    daemon = start_daemon()
    second = programs.spawn(REINDEXD, "--config", daemon.config_path).wait().expect(1)
    assert "another reindexd" in second.stderr
    daemon.ctl("status").ok()
