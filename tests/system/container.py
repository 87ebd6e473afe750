"""A throw-away system that boots systemd, with loopback as its only network."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.programs import Result, children_of
from support.wait import PATIENCE, wait_until

CLONE_NEWNET = 0x40000000


class Container:
    def __init__(self, root: Path, init_pid: int) -> None:
        self.root = root
        self.init_pid = init_pid

    def path(self, inside: str) -> Path:
        return self.root / inside.lstrip("/")

    def attempt(self, script: str, user: str = "root") -> Result:
        enter = ["nsenter", "--all", "--target", str(self.init_pid), "runuser", "--login", user, "--command"]
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        done = subprocess.run(
            [*enter, f"set -e; {script}"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def run(self, script: str, user: str = "root") -> str:
        return self.attempt(script, user).ok().stdout.strip()

    def has_booted(self) -> bool:
        return self.attempt("systemctl is-system-running").stdout.strip() in ("running", "degraded")


def enter_network(namespace: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace, CLONE_NEWNET) < 0:
        raise OSError(ctypes.get_errno(), "could not change the network namespace")


@contextmanager
def sharing_network(pid: int) -> Iterator[None]:
    """Meanwhile this process, and what it starts, uses the container's loopback."""
    with open("/proc/self/ns/net") as ours, open(f"/proc/{pid}/ns/net") as theirs:
        enter_network(theirs.fileno())
        try:
            yield
        finally:
            enter_network(ours.fileno())


def find_init(nspawn: "subprocess.Popen[bytes]", log: Path) -> int | None:
    assert nspawn.poll() is None, log.read_text()
    is_systemd = (
        pid for pid in children_of(nspawn.pid) if os.path.realpath(f"/proc/{pid}/exe").endswith("/systemd")
    )
    return next(is_systemd, None)


@contextmanager
def booted(root: Path) -> Iterator[Container]:
    log = root.with_suffix(".log")
    options = ["--register=no", "--keep-unit", "--private-network", "--link-journal=no", "--console=passive"]
    with log.open("wb") as output:
        nspawn = subprocess.Popen(
            ["systemd-nspawn", *options, "--boot", "--directory", root],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        container = Container(root, wait_until(lambda: find_init(nspawn, log), "the container's systemd"))
        wait_until(container.has_booted, "the container to boot")
        with sharing_network(container.init_pid):
            yield container
    finally:
        nspawn.send_signal(signal.SIGTERM)
        nspawn.wait(PATIENCE)
