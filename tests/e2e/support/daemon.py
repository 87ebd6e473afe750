"""reindexd on a scratch spool."""

import shutil
import socket
import tempfile
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from .opensearch import free_port
from .programs import REINDEXD, Job, Process, Programs, Result, job_bytes, read_report
from .wait import wait_until


class Daemon:
    process: Process

    def __init__(self, programs: Programs, config: dict[str, Any] | None = None, url: str | None = None):
        self.programs = programs
        self.spool = programs.new_path("spool")
        # A socket's path has room for about a hundred bytes, which a test's own folder can exceed.
        self.runtime = Path(tempfile.mkdtemp(prefix="reindexd-"))
        self.socket = self.runtime / "control.sock"
        self.metrics_address = f"127.0.0.1:{free_port()}"
        own = {
            "spool": str(self.spool),
            "socket": str(self.socket),
            "metrics": self.metrics_address,
            "file_roots": [str(programs.folder)],
        }
        self.config_path = programs.write_config(own | (config or {}), url)

    def start(self, env: dict[str, str] | None = None) -> "Daemon":
        """Start, or start again on the same spool, and wait for the readiness notification."""
        notify_path = self.runtime / "notify"
        notify_path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
            notify.bind(str(notify_path))
            notify.setblocking(False)
            env = {"NOTIFY_SOCKET": str(notify_path)} | (env or {})
            self.process = self.programs.spawn(REINDEXD, "--config", self.config_path, env=env)
            wait_until(lambda: self.said_ready(notify), "the daemon to be ready")
        return self

    def said_ready(self, notify: socket.socket) -> bool:
        assert self.process.running, f"the daemon has ended:\n{self.log}"
        try:
            return b"READY=1" in notify.recv(4096)
        except BlockingIOError:
            return False

    @property
    def log(self) -> str:
        return self.process.stderr

    def drop(self, name: str, job: Job) -> str:
        staged = self.spool / "tmp" / f"{name}.json"
        staged.write_bytes(job_bytes(job))
        staged.rename(self.spool / "incoming" / staged.name)
        return name

    def finished_folder(self, id: str) -> Path | None:
        assert self.process.running, f"the daemon has ended:\n{self.log}"
        return next((path for end in ("done", "failed") if (path := self.spool / end / id).exists()), None)

    def wait(self, id: str) -> Path:
        """The job's folder, once it is in done/ or failed/."""
        return wait_until(lambda: self.finished_folder(id), f"job {id} to end")

    def report(self, id: str) -> Any:
        return read_report(self.wait(id))

    def ctl(self, *arguments: Any) -> Result:
        return self.programs.ctl(*arguments, config=self.config_path)

    def metrics(self) -> str:
        with build_opener(ProxyHandler({})).open(f"http://{self.metrics_address}/metrics") as reply:
            return str(reply.read().decode())

    def close(self) -> None:
        self.process.stop()
        shutil.rmtree(self.runtime)
