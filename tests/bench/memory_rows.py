"""Peak memory of a worker as the job grows, and what an idle daemon costs."""

import re
import time
from contextlib import closing
from pathlib import Path

from support.catalogue import PRICE_SPLIT
from support.daemon import Daemon

from .cluster_rows import local_copy
from .file_rows import FileCopy
from .results import OURS, Outcome
from .rig import Rig

IDLE_SECONDS = 3


def cpu_seconds(pid: int) -> float:
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def measure_idle_daemon(rig: Rig, outcome: Outcome) -> None:
    with closing(Daemon(rig.programs).start()) as daemon:
        pid = daemon.process.pid
        before = cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        busy = (cpu_seconds(pid) - before) / IDLE_SECONDS
        (kibibytes,) = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    outcome.add("idle daemon", int(kibibytes) * 1024 / 1e6)
    outcome.under("idle daemon", 10)
    outcome.verdicts.append((f"the idle daemon uses {busy:.3%} of a core", busy < 0.001))


def memory(rig: Rig) -> Outcome:
    outcome = Outcome("Peak resident memory", rig.documents, "MB")
    for count in (rig.share(10), rig.documents):
        copy = local_copy(rig, count)
        copy.prepare()
        outcome.add(f"worker, index of {count:,}", rig.peak_megabytes(copy.job(), copy.cluster.url))
        copy.finish()
        copy.check(OURS)

        files = FileCopy(rig, count)
        files.prepare()
        outcome.add(f"worker, file of {count:,}", rig.peak_megabytes(files.job(transforms=[PRICE_SPLIT])))
    for label in outcome.runs:
        outcome.under(label, 128)
    measure_idle_daemon(rig, outcome)
    return outcome
