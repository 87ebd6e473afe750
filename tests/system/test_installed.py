"""The life of an installation, in order: install, use, restart, reload, upgrade, remove.

The container cannot see the checkout."""

import hashlib
import hmac
import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from urllib.request import ProxyHandler, build_opener

import pytest

from support.catalogue import MAPPINGS, PRICE_SPLIT, products, with_price_split
from support.client import Cluster
from support.documents import read_hits, write_hits
from support.opensearch import Unavailable, find_installation, running_nodes
from support.programs import ROOT, is_balanced, read_report
from support.wait import wait_until

from .container import booted

SPOOL, FILES, CONFIG = "/var/spool/reindexd", "/var/lib/reindexd", "/etc/reindexd/config.json"
COUNT = 2000
MEMBER, OUTSIDER = "member", "outsider"


def stage_packages(root):
    """The package, a later version of it, and what it depends on that the bare system lacks."""
    (package,) = ROOT.glob("dist/reindexd_*.deb")
    (development,) = ROOT.glob("dist/reindexd-dev_*.deb")
    staged = root / "packages"
    (staged / "needed/partial").mkdir(parents=True)
    shutil.copy(package, staged / "first.deb")
    shutil.copy(development, staged / "dev.deb")
    apt = [f"-oDir::State::status={root}/var/lib/dpkg/status", f"-oDir::Cache::archives={staged}/needed"]
    subprocess.run(
        ["apt-get", *apt, "-qq", "--download-only", "--no-install-recommends", "install", package], check=True
    )

    unpacked = root.parent / "unpacked"
    subprocess.run(["dpkg-deb", "--raw-extract", package, unpacked], check=True)
    control = unpacked / "DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+next", control.read_text()))
    subprocess.run(["dpkg-deb", "-Znone", "--build", unpacked, staged / "next.deb"], check=True)


@pytest.fixture(scope="module")
def opensearch_problem():
    """Installed before the network is gone."""
    try:
        find_installation(3)
    except Unavailable as error:
        return str(error)


@pytest.fixture(scope="module")
def system(tmp_path_factory, opensearch_problem):
    root = tmp_path_factory.mktemp("system") / "root"
    with ExitStack() as cleanup:
        cleanup.callback(subprocess.run, ["rm", "-rf", "--one-file-system", root])
        subprocess.run(["cp", "-a", os.environ["REINDEXD_SYSTEM_ROOT"], root], check=True)
        stage_packages(root)
        system = cleanup.enter_context(booted(root))
        system.run("DEBIAN_FRONTEND=noninteractive dpkg --install /packages/needed/*.deb /packages/first.deb")
        system.run(f"useradd --create-home --groups reindexd {MEMBER}; useradd --create-home {OUTSIDER}")
        write_hits(system.path(f"{FILES}/products.ndjson"), products(COUNT))
        yield system


def file_job(name, **keys):
    ends = {"source": {"file": f"{FILES}/products.ndjson"}, "dest": {"file": f"{FILES}/{name}.ndjson"}}
    return ends | {"transforms": [PRICE_SPLIT]} | keys


def drop(system, name, job):
    system.path(f"/home/{MEMBER}/{name}.json").write_text(json.dumps(job))
    system.run(f"umask 027; cp {name}.json {SPOOL}/incoming/", MEMBER)


def completed(system, name):
    def ended():
        return [
            folder for end in ("done", "failed") if (folder := system.path(f"{SPOOL}/{end}/{name}")).exists()
        ]

    report = read_report(wait_until(ended, f"job {name} to end")[0])
    assert report["state"] == "completed" and is_balanced(report), report
    return report


def assert_prices_split(system, name):
    assert completed(system, name)["created"] == COUNT
    written = [(d.id, d.source) for d in read_hits(system.path(f"{FILES}/{name}.ndjson"))]
    assert written == [(id, with_price_split(source)) for id, source in products(COUNT)]


def status(system, name):
    result = system.attempt(f"reindexctl status {name} --json", MEMBER)
    return result.json if result.stdout.startswith("{") else {}


def start_slow_job(system, name):
    drop(system, name, file_job(name, requests_per_second=10))
    return wait_until(lambda: (now := status(system, name)).get("created") and now, "the job to be under way")


def finish_slow_job(system, name):
    system.run(f"reindexctl rethrottle {name} 100000", MEMBER)
    assert_prices_split(system, name)


def unit(system, name):
    return system.run(f"systemctl show --value --property {name} reindexd")


def reconfigure(system, **keys):
    path = system.path(CONFIG)
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def test_the_installed_unit_runs_hardened_as_its_own_user(system):
    assert (unit(system, "ActiveState"), unit(system, "UnitFileState")) == ("active", "enabled")
    assert system.run(f"ps -o user= -p {unit(system, 'MainPID')}") == "reindexd"
    assert unit(system, "StatusText")
    wait_until(lambda: int(unit(system, "WatchdogTimestampMonotonic")), "a watchdog ping")
    system.run("systemd-analyze security --threshold=20 reindexd")
    units = "reindexd.service /usr/share/reindexd/systemd/reindexd-nightly.*"
    assert system.attempt(f"systemd-analyze verify --man=no {units}").ok().output == ""


def test_a_member_of_the_group_drops_a_job_and_reads_its_results(system):
    drop(system, "demo", file_job("demo"))
    assert_prices_split(system, "demo")
    report = json.loads(system.run(f"cat {SPOOL}/done/demo/report.json", MEMBER))
    assert report["submitted"]["by"] == MEMBER
    assert system.run(f"wc -l < {FILES}/demo.ndjson", MEMBER) == str(COUNT)


def test_a_job_that_only_its_author_can_read_goes_in_by_submit(system):
    system.path(f"/home/{MEMBER}/job").write_text(json.dumps(file_job("private")))
    system.run("umask 077; cp job private.json; reindexctl submit private.json --wait", MEMBER)
    assert_prices_split(system, "private")


@pytest.mark.parametrize("script", [f"touch {SPOOL}/incoming/x.json", f"ls {FILES}", "reindexctl status"])
def test_others_are_kept_out(system, script):
    result = system.attempt(script, OUTSIDER)
    assert result.code != 0 and "Permission denied" in result.stderr


def test_the_journal_tells_a_jobs_story(system):
    lines = system.run("journalctl --sync; journalctl JOB_ID=demo --output json").splitlines()
    entries = [json.loads(line) for line in lines]
    assert len({entry["MESSAGE_ID"] for entry in entries if "MESSAGE_ID" in entry}) >= 3
    assert MEMBER in entries[0]["MESSAGE"] and "completed" in entries[-1]["MESSAGE"]


def test_metrics_are_served_on_loopback(system):
    text = build_opener(ProxyHandler({})).open("http://127.0.0.1:9877/metrics").read()
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    assert re.search(rb'reindexd_job_documents_total\{job_id="demo".*"created"\} %d\n' % COUNT, text)


def test_a_restart_in_the_middle_of_a_job_resumes_it(system):
    before = start_slow_job(system, "restarted")
    system.run("systemctl stop reindexd")
    assert unit(system, "Result") == "success"
    assert read_report(system.path(f"{SPOOL}/active/restarted"))["created"] >= before["created"]
    system.run("systemctl start reindexd")
    finish_slow_job(system, "restarted")


def test_a_killed_worker_does_not_stop_the_service(system):
    daemon = unit(system, "MainPID")
    worker = start_slow_job(system, "killed")["worker_pid"]
    system.run(f"kill -KILL {worker}")
    wait_until(lambda: status(system, "killed").get("worker_pid") not in (None, 0, worker), "a new worker")
    finish_slow_job(system, "killed")
    assert (unit(system, "MainPID"), unit(system, "OOMPolicy")) == (daemon, "continue")


def test_a_bad_configuration_fails_the_reload_and_changes_nothing(system):
    daemon, good = unit(system, "MainPID"), system.path(CONFIG).read_text()
    worker = start_slow_job(system, "reloaded")["worker_pid"]
    system.path(CONFIG).write_text('{"max_jobs": "many"}')
    assert system.attempt("systemctl reload reindexd").code != 0
    system.path(CONFIG).write_text(good)
    system.run("systemctl reload reindexd")
    assert (unit(system, "MainPID"), status(system, "reloaded")["worker_pid"]) == (daemon, worker)
    finish_slow_job(system, "reloaded")


def test_a_credential_reaches_the_job_and_not_the_group(system):
    secret = "0123456789abcdef" * 2
    system.path("/etc/reindexd/credentials/es-password").write_text(secret + "\n")
    reconfigure(system, keys={"pseudonyms": {"credential": "es-password"}})
    system.run(
        "install -D -t /etc/systemd/system/reindexd.service.d /usr/share/reindexd/systemd/credentials.conf;"
        " systemctl daemon-reload; systemctl restart reindexd; systemctl reload reindexd"
    )
    mask = {"mask": {"field": "sku", "method": "hmac", "key": "pseudonyms"}}
    drop(system, "masked", file_job("masked", transforms=[mask]))
    completed(system, "masked")
    pseudonym = read_hits(system.path(f"{FILES}/masked.ndjson"))[0].source["sku"]
    assert pseudonym == hmac.new(secret.encode(), b"SKU-00000000", hashlib.sha256).hexdigest()
    assert secret not in system.run("journalctl --output export --all")
    places = f"/etc/reindexd /run/credentials /run/reindexd {SPOOL}"
    assert system.attempt(f"grep -rlF {secret} {places}", MEMBER).stdout == ""


def test_a_reload_adds_a_cluster_that_the_sandbox_can_reach(system, opensearch_problem):
    if opensearch_problem:
        pytest.skip(opensearch_problem)
    with running_nodes(3) as (node,):
        cluster = Cluster(node.url)
        source = cluster.create("products-v1", products(COUNT), mappings=MAPPINGS, aliases={"products": {}})
        reconfigure(system, clusters={"default": {"url": f"http://localhost:{node.port}"}})
        system.run("systemctl reload reindexd")
        job = {
            "source": {"index": source},
            "dest": {"index": "products-v2", "create": {"from_source": True}},
            "transforms": [PRICE_SPLIT],
            "cutover": {"alias": "products"},
        }
        drop(system, "cluster", job)
        completed(system, "cluster")
        assert cluster.sources("products") == {id: with_price_split(source) for id, source in products(COUNT)}


def test_the_example_timer_submits_its_job(system):
    system.path("/etc/reindexd/nightly.json").write_text(json.dumps(file_job("nightly")))
    system.run(
        "cp /usr/share/reindexd/systemd/reindexd-nightly.* /etc/systemd/system/;"
        " systemctl enable --now reindexd-nightly.timer; systemctl start reindexd-nightly.service"
    )
    assert_prices_split(system, "nightly")


def test_an_upgrade_keeps_the_configuration_and_the_running_job(system):
    daemon, config = unit(system, "MainPID"), system.path(CONFIG).read_text()
    start_slow_job(system, "upgraded")
    system.run("dpkg --install /packages/next.deb")
    assert unit(system, "MainPID") not in (daemon, "0")
    assert system.path(CONFIG).read_text() == config
    finish_slow_job(system, "upgraded")


def test_the_development_package_has_the_kit(system):
    files = system.run("dpkg --install /packages/dev.deb >/dev/null; dpkg --listfiles reindexd-dev")
    assert "/usr/include/reindexd/plugin.h" in files and ".pc" in files and ".cmake" in files


def test_removal_stops_the_service_and_keeps_the_users_data(system):
    system.run("dpkg --remove reindexd")
    assert unit(system, "ActiveState") == "inactive"
    assert system.path(CONFIG).exists() and not system.path("/usr/lib/reindexd").exists()
    system.run("dpkg --purge reindexd")
    assert not system.path(CONFIG).exists()
    assert (
        system.path(f"{SPOOL}/done/demo/report.json").exists()
        and system.path(f"{FILES}/demo.ndjson").exists()
    )


def test_cmake_install_gives_a_working_service_too(system):
    system.run(f"rm -r /etc/reindexd /etc/systemd/system/reindexd* {SPOOL}")
    (build,) = ROOT.glob("build-package/reindexd/obj-*")
    install = ["cmake", "--install", build, "--prefix", "/usr/local"]
    subprocess.run(install, env=os.environ | {"DESTDIR": str(system.root)}, check=True)
    system.run(
        "systemd-sysusers reindexd.conf; systemd-tmpfiles --create reindexd.conf;"
        " cp /usr/local/share/reindexd/config.json /etc/reindexd/;"
        " systemctl daemon-reload; systemctl enable --now reindexd"
    )
    drop(system, "local", file_job("local"))
    assert_prices_split(system, "local")
