"""Polling, so that no test depends on how fast the machine is."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 180.0  # seconds; only a failing test waits this long


def wait_until(probe: Callable[[], T | None], what: str = "a condition", timeout: float = PATIENCE) -> T:
    """Return the first true value that `probe` gives."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value
