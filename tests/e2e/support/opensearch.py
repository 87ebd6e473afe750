"""Finding, installing and running real OpenSearch servers on loopback."""

import fcntl
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .client import Cluster
from .wait import wait_until

# OpenSearch 2 needs the security manager, which Java 24 removed.
PACKAGES = {3: ("opensearch=3.5.0",), 2: ("opensearch=2.19.1", "openjdk=21")}
IS_ROOT = os.geteuid() == 0
# OpenSearch refuses to run as root, and nobody cannot read root's home.
INSTALL_ROOT = Path("/opt/reindexd-test") if IS_ROOT else Path.home() / ".cache/reindexd-test"
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if IS_ROOT else []
START_SECONDS = 600

SETTINGS = {
    "network.host": "127.0.0.1",
    "cluster.routing.allocation.disk.threshold_enabled": False,
    "cluster.max_shards_per_node": 10000,
    # This breaker counts garbage too, so a test with large documents would fail its successors.
    "indices.breaker.total.use_real_memory": False,
    "script.disable_max_compilations_rate": True,
    "script.painless.regex.enabled": True,
    "reindex.remote.allowlist": "127.0.0.1:*",
}


class Unavailable(Exception):
    """No such server is installed, and none can be."""


@dataclass(frozen=True)
class Installation:
    home: Path
    java_home: Path | None = None


def install_from_conda(packages: tuple[str, ...]) -> Installation | None:
    prefix = INSTALL_ROOT / "-".join(packages).replace("=", "-")
    home = prefix / "libexec/opensearch"
    INSTALL_ROOT.mkdir(parents=True, exist_ok=True)
    with (INSTALL_ROOT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Made last, so it also marks an installation that was not interrupted.
        if not (home / "plugins").exists():
            tool = shutil.which("micromamba") or shutil.which("conda")
            if not tool:
                return None
            shutil.rmtree(prefix, ignore_errors=True)
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            subprocess.run([tool, "create", *options, "--prefix", prefix, *packages], check=True)
            (home / "plugins").mkdir(exist_ok=True)
    return Installation(home, prefix / "lib/jvm")


def find_installation(major: int) -> Installation:
    home = os.environ.get("OPENSEARCH_HOME")
    if home and any(Path(home).glob(f"lib/opensearch-{major}.*.jar")):
        return Installation(Path(home))
    if installation := install_from_conda(PACKAGES[major]):
        return installation
    raise Unavailable(
        f"OpenSearch {major}.x is missing: put micromamba or conda on PATH, set OPENSEARCH_HOME to an"
        f" unpacked release, or set REINDEXD_TEST_OS{major}_URL to a server that may be written to"
    )


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Node:
    """One server process. It keeps its ports and data over `stop()` and `start()`."""

    def __init__(self, installation: Installation, folder: Path, heap: str) -> None:
        self.installation = installation
        self.folder = folder
        self.heap = heap
        self.port, self.transport_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None

    def configure(self, settings: dict[str, Any]) -> None:
        config = self.folder / "config"
        shutil.copytree(self.installation.home / "config", config)
        for name in ("data", "logs", "tmp"):
            (self.folder / name).mkdir()
        own = {
            "node.name": self.folder.name,
            "http.port": self.port,
            "transport.port": self.transport_port,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
        }
        if (self.installation.home / "plugins/opensearch-security").exists():
            own["plugins.security.disabled"] = True
        (config / "opensearch.yml").write_text(json.dumps(SETTINGS | own | settings, indent=1))
        options = re.sub(r"(?m)^-Xm[sx].*", "", (config / "jvm.options").read_text())
        (config / "jvm.options").write_text(options.replace("logs/", f"{self.folder}/logs/"))
        if IS_ROOT:
            subprocess.run(["chown", "-R", "nobody", self.folder.parent], check=True)

    def launch(self) -> None:
        environment = os.environ | {
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self.heap} -Xmx{self.heap}",
        }
        if self.installation.java_home:
            environment["OPENSEARCH_JAVA_HOME"] = str(self.installation.java_home)
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(
                [*AS_NOBODY, str(self.installation.home / "bin/opensearch")],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def is_ready(self, nodes: int) -> bool:
        assert self.process and self.process.poll() is None, (self.folder / "output").read_text()[-4000:]
        health = f"_cluster/health?wait_for_status=yellow&wait_for_nodes={nodes}&timeout=5s"
        try:
            return Cluster(self.url).exchange("GET", health)[0] == 200
        except OSError:
            return False

    def await_ready(self, nodes: int = 1) -> None:
        wait_until(lambda: self.is_ready(nodes), "OpenSearch to start", START_SECONDS)

    def start(self) -> None:
        self.launch()
        self.await_ready()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, how)
            self.process.wait()

    def restart(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.stop(how)
        self.start()


@contextmanager
def running_nodes(major: int, count: int = 1, heap: str = "1g", settings: Any = None) -> Iterator[list[Node]]:
    """A new cluster, which is deleted afterwards."""
    installation = find_installation(major)
    with tempfile.TemporaryDirectory(prefix="reindexd-opensearch-") as root, ExitStack() as cleanup:
        nodes = [Node(installation, Path(root, f"node{number}"), heap) for number in range(count)]
        discovery = {
            "cluster.name": Path(root).name,
            "cluster.initial_cluster_manager_nodes": ["node0"],
            "discovery.seed_hosts": [f"127.0.0.1:{node.transport_port}" for node in nodes],
        }
        for node in nodes:
            node.configure(discovery | (settings or {}))
            cleanup.callback(node.stop, signal.SIGKILL)
            node.launch()
        for node in nodes:
            node.await_ready(count)
        yield nodes


@contextmanager
def server_url(major: int, heap: str = "2g") -> Iterator[str]:
    """The server that REINDEXD_TEST_OS<major>_URL names, or else a new one."""
    if url := os.environ.get(f"REINDEXD_TEST_OS{major}_URL"):
        yield url
    else:
        with running_nodes(major, heap=heap) as nodes:
            yield nodes[0].url
