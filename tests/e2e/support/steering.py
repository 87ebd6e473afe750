"""Small file-to-file jobs, and watching them through reindexctl."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .documents import read_hits, write_hits
from .programs import Programs, Result
from .wait import wait_until

SLOW_COUNT = 20000


def file_job(programs: Programs, count: int = 3, **keys: Any) -> dict[str, Any]:
    source = write_hits(programs.new_path("in", ".ndjson"), {str(n): {"n": n} for n in range(count)})
    return {
        "source": {"file": str(source)},
        "dest": {"file": str(programs.new_path("out", ".ndjson"))},
    } | keys


def slow_job(programs: Programs, **keys: Any) -> dict[str, Any]:
    """It outlasts any test unless it is rethrottled."""
    return file_job(programs, SLOW_COUNT, requests_per_second=40, **keys)


def assert_copied(job: dict[str, Any]) -> None:
    source, dest = (read_hits(Path(job[side]["file"])) for side in ("source", "dest"))
    assert [(hit.id, hit.raw) for hit in dest] == [(hit.id, hit.raw) for hit in source]


def await_status(ask: Callable[[], Result], condition: Callable[[Any], Any]) -> Any:
    """`ask` runs `reindexctl status --json`."""

    def probe() -> Any:
        result = ask()
        return result.json if result.code == 0 and condition(result.json) else None

    return wait_until(probe, "the job's status")


def is_copying(status: Any) -> bool:
    return bool(status.get("worker_pid") and status["phase"] == "copy" and status["total"] > 0)


def is_gone(pid: int) -> bool:
    """Also true of an orphan that nobody has reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def files_holding(folder: Path, text: str) -> list[Path]:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [path for path in paths if text.encode() in path.read_bytes()]
