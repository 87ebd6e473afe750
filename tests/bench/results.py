"""What a row measured and what it should reach, as JSON and as a table."""

import json
import os
import platform
import re
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

OURS = "reindexd"


@dataclass
class Outcome:
    title: str
    documents: int
    unit: str = "s"
    runs: dict[str, list[float]] = field(default_factory=dict)
    # Lines of the table's last column, each with whether its target is met (None without one).
    verdicts: list[tuple[str, bool | None]] = field(default_factory=list)

    def add(self, label: str, value: float) -> None:
        self.runs.setdefault(label, []).append(round(value, 4))

    def median(self, label: str) -> float:
        return statistics.median(self.runs[label])

    def faster(self, peer: str, target: float | None = 1, subject: str = OURS) -> None:
        ratio = self.median(peer) / self.median(subject)
        text = f"{subject} is {ratio:.2f}x as fast as {peer}"
        self.verdicts.append(
            (text, None) if target is None else (f"{text} (target {target:g}x)", ratio >= target)
        )

    def within(self, base: str, limit: float | None, subject: str = OURS) -> None:
        ratio = self.median(subject) / self.median(base)
        text = f"{subject} takes {ratio:.3g}x {base}"
        self.verdicts.append(
            (text, None) if limit is None else (f"{text} (limit {limit:g}x)", ratio <= limit)
        )

    def under(self, label: str, limit: float) -> None:
        self.verdicts.append((f"{label} under {limit:g} {self.unit}", self.median(label) < limit))

    def table(self) -> str:
        lines = [f"{self.title} ({self.documents:,} documents)"]
        for label, values in self.runs.items():
            each = " ".join(f"{value:.3f}" for value in values)
            lines.append(f"  {label:36}{self.median(label):9.3f} {self.unit:3} [{each}]")
        marks = {True: "met", False: "MISSED", None: ""}
        lines += [f"  {marks[met]:7}{text}" for text, met in self.verdicts]
        return "\n".join(lines) + "\n"


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, {system}"


class Results:
    """A row that is run again replaces its earlier result, and the others stay."""

    def __init__(self, path: Path) -> None:
        self.path = path
        stored: Any = json.loads(path.read_text()) if path.exists() else {"hardware": hardware(), "rows": {}}
        self.hardware: str = stored["hardware"]
        self.rows = {name: Outcome(**row) for name, row in stored["rows"].items()}

    def record(self, name: str, outcome: Outcome) -> None:
        self.hardware = hardware()
        self.rows[name] = outcome
        rows = {name: asdict(outcome) for name, outcome in self.rows.items()}
        self.path.write_text(
            json.dumps({"format": 1, "hardware": self.hardware, "rows": rows}, indent=1) + "\n"
        )
