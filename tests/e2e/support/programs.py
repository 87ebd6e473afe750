"""Running reindexctl and reindexd from the build folder, as a user would."""

import itertools
import json
import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .documents import Document, Documents, read_hits, write_hits
from .wait import PATIENCE, wait_until

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("REINDEXD_BUILD", "build")
REINDEXCTL = BUILD / "bin/reindexctl"
REINDEXD = BUILD / "bin/reindexd"
FIXTURE_PLUGINS = BUILD / "tests/plugins"

Job = dict[str, Any] | str | bytes | Path


def job_bytes(job: Job) -> bytes:
    if isinstance(job, Path):
        return job.read_bytes()
    if isinstance(job, bytes):
        return job
    return (job if isinstance(job, str) else json.dumps(job, indent=2)).encode()


def read_report(folder: Path) -> Any:
    """None while the folder holds no report."""
    try:
        return json.loads((folder / "report.json").read_bytes())
    except FileNotFoundError:
        return None


def read_rejects(folder: Path) -> list[Any]:
    path = folder / "rejects.ndjson"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def is_balanced(report: dict[str, Any]) -> bool:
    outcomes = ("created", "updated", "deleted", "noops", "version_conflicts", "rejected")
    return bool(report["total"] == sum(report[outcome] for outcome in outcomes))


def children_of(pid: int) -> list[int]:
    listing = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, text=True)
    return [int(word) for word in listing.stdout.split()]


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    state: Path | None = None  # the job's folder
    dest_file: Path | None = None

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)

    @property
    def report(self) -> Any:
        assert self.state and (report := read_report(self.state)), f"no report:\n{self.output}"
        return report

    @property
    def rejects(self) -> list[Any]:
        assert self.state
        return read_rejects(self.state)

    @property
    def documents(self) -> list[Document]:
        assert self.dest_file and self.dest_file.exists(), f"no file was written:\n{self.output}"
        return read_hits(self.dest_file)

    @property
    def sources(self) -> list[Any]:
        return [document.source for document in self.documents]

    @property
    def raw_sources(self) -> list[str]:
        return [document.raw for document in self.documents]

    def expect(self, code: int) -> "Result":
        assert self.code == code, f"exit code {self.code}, not {code}:\n{self.output}"
        return self

    def ok(self) -> "Result":
        return self.expect(0)


class Process:
    """A program in the background. Its output goes to files, so it never blocks on a pipe."""

    def __init__(
        self, command: Sequence[Any], logs: Path, env: dict[str, str], state: Path | None = None
    ) -> None:
        self.state = state
        self.stdout_path, self.stderr_path = logs.with_suffix(".stdout"), logs.with_suffix(".stderr")
        with self.stdout_path.open("wb") as stdout, self.stderr_path.open("wb") as stderr:
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                cwd=logs.parent.parent,
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    @property
    def stderr(self) -> str:
        return self.stderr_path.read_text(errors="replace")

    def workers(self) -> list[int]:
        return children_of(self.pid)

    def worker_pid(self) -> int:
        def probe() -> list[int]:
            assert self.running, f"the program has ended:\n{self.stderr}"
            return self.workers()

        return wait_until(probe, "a worker")[0]

    def wait(self, timeout: float | None = PATIENCE) -> Result:
        code = self.popen.wait(timeout)
        return Result(code, self.stdout_path.read_text(errors="replace"), self.stderr, self.state)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> Result:
        self.popen.send_signal(how)
        return self.wait()

    def kill(self) -> Result:
        """SIGKILL for the program and its workers at once, as when the power fails."""
        if self.running:
            os.killpg(self.pid, signal.SIGKILL)
        return self.wait()


class Programs:
    """Starts programs in one scratch folder. `env` and `config` apply to all of them."""

    def __init__(self, folder: Path, env: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.env = {"XDG_STATE_HOME": str(folder / "user-state")} | (env or {})
        self.config: dict[str, Any] = (
            {"plugin_dirs": [str(FIXTURE_PLUGINS)]} if FIXTURE_PLUGINS.exists() else {}
        )
        self.processes: list[Process] = []
        self.numbers = itertools.count(1)
        (folder / "logs").mkdir(exist_ok=True)

    def new_path(self, stem: str, suffix: str = "") -> Path:
        return self.folder / f"{stem}{next(self.numbers)}{suffix}"

    def spawn(self, *command: Any, env: dict[str, str] | None = None, state: Path | None = None) -> Process:
        logs = self.folder / "logs" / str(len(self.processes))
        self.processes.append(Process(command, logs, self.env | (env or {}), state))
        return self.processes[-1]

    def write_job(self, job: Job) -> Path:
        if isinstance(job, Path):
            return job
        path = self.new_path("job", ".json")
        path.write_bytes(job_bytes(job))
        return path

    def write_config(self, config: dict[str, Any] | Path | None = None, url: str | None = None) -> Path:
        """`config` is laid over the shared one; `url` is the default cluster."""
        if isinstance(config, Path):
            return config
        merged = self.config | (config or {})
        if url:
            merged["clusters"] = {"default": {"url": url}} | merged.get("clusters", {})
        path = self.new_path("config", ".json")
        path.write_text(json.dumps(merged, indent=2))
        path.chmod(0o600)
        return path

    def ctl(
        self, *arguments: Any, config: Any = None, url: str | None = None, env: dict[str, str] | None = None
    ) -> Result:
        """Any reindexctl command."""
        return self.spawn(REINDEXCTL, *arguments, "--config", self.write_config(config, url), env=env).wait()

    def steer(self, run: Result | Process, *arguments: Any) -> Result:
        """A reindexctl command on a foreground job, with the configuration that the job was run with."""
        return self.spawn(REINDEXCTL, *arguments, "--state", run.state, state=run.state).wait()

    def start(
        self,
        job: Job,
        *arguments: Any,
        url: str | None = None,
        config: Any = None,
        state: Path | None = None,
        env: dict[str, str] | None = None,
    ) -> Process:
        """`reindexctl run` in the background. Pass an earlier run's `state` to resume it."""
        state = state or self.new_path("state")
        options = ["--state", state, "--config", self.write_config(config), *(["--url", url] if url else [])]
        return self.spawn(REINDEXCTL, "run", self.write_job(job), *options, *arguments, env=env, state=state)

    def run(self, job: Job, *arguments: Any, **options: Any) -> Result:
        return self.start(job, *arguments, **options).wait()

    def transform(
        self, documents: Documents, transforms: Any = None, *, config: Any = None, **job: Any
    ) -> Result:
        """Run `transforms` from file to file. Other keywords are top-level keys of the job."""
        source_file = write_hits(self.new_path("in", ".ndjson"), documents)
        dest_file = self.new_path("out", ".ndjson")
        job["source"] = {"file": str(source_file)} | job.get("source", {})
        job["dest"] = {"file": str(dest_file)} | job.get("dest", {})
        if transforms is not None:
            job["transforms"] = transforms if isinstance(transforms, list) else [transforms]
        result = self.run(job, config=config)
        result.dest_file = dest_file
        return result

    def close(self) -> None:
        """End what still runs: gently at first, so that leaks are reported."""
        for process in self.processes:
            try:
                process.popen.terminate()
                process.popen.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
