"""The man pages, completion, alert rules and dashboard agree with the programs."""

import json
import re
import subprocess

import pytest

from support.catalogue import products
from support.programs import REINDEXCTL, REINDEXD, ROOT
from support.wait import wait_until

ALERTS, DASHBOARD = ROOT / "etc/prometheus/alerts.yml", ROOT / "etc/grafana/dashboard.json"


@pytest.mark.parametrize("program, page", [(REINDEXCTL, "reindexctl.1"), (REINDEXD, "reindexd.8")])
def test_a_man_page_has_exactly_the_programs_commands_and_options(programs, program, page):
    usage = programs.spawn(program, "--help").wait().ok().stdout.partition("Examples:")[0]
    rendered = programs.spawn("man", "--warnings", "--local-file", ROOT / "man" / page).wait().ok()
    assert rendered.stderr == ""
    text = (ROOT / "man" / page).read_text().replace("\\-", "-")
    assert set(re.findall(r"\.TP\n\.BI? ([a-z-]+)", text)) == set(re.findall(r"(?m)^  ([a-z-]+)", usage))


def test_completion(programs, start_daemon):
    daemon = start_daemon()
    daemon.wait(daemon.drop("nightly", "{}"))

    def complete(*words):
        script = (
            'source "$0"; compopt() { echo "$2"; }; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
            ' _reindexctl "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        )
        command = ["bash", "-c", script, ROOT / "etc/completion/reindexctl", REINDEXCTL, *words]
        return (
            programs.spawn(*command, env={"REINDEXD_CONFIG": str(daemon.config_path)}).wait().stdout.split()
        )

    assert complete("re") == ["resume", "rethrottle", "replay"]
    assert complete("--config", "file", "pl") == ["plan", "plugins"]
    assert complete("run", "--f") == ["--fresh"]
    assert complete("rollback", "--f") == ["--force"]
    assert complete("resume", "") == ["nightly"]
    assert complete("plugins", "fi") == ["filter"]
    assert complete("run", "") == ["default"]
    assert complete("status", "--state", "") == ["dirnames"]


def test_alerts_fire_when_they_should():
    subprocess.run(["promtool", "test", "rules", ALERTS.with_name("alerts.test.yml")], check=True)


def test_the_dashboards_queries_parse(tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    subprocess.run(["promtool", "check", "rules", tmp_path / "rules.yml"], check=True)


def test_alerts_and_dashboard_use_only_metrics_that_are_served(os3, start_daemon):
    daemon = start_daemon(url=os3.url)
    source = os3.create("source", products(10))
    daemon.drop("live", {"source": {"index": source}, "dest": {"index": os3.name("dest")}, "follow": True})
    wait_until(
        lambda: re.search(r"(?m)^reindexd_job_follow_lag_seconds", daemon.metrics()), "the job to follow"
    )
    served = set(re.findall(r"(?m)^reindexd_\w+", daemon.metrics()))
    assert set(re.findall(r"reindexd_\w+", ALERTS.read_text() + DASHBOARD.read_text())) <= served
