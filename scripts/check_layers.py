"""Check that includes point down the daemon's layers, and that plugins see only the plugin API."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down. Folders on one line do not include each other.
LAYERS = [
    "cli service",
    "supervise",
    "worker",
    "migrate",
    "endpoints",
    "pipeline",
    "host cluster",
    "job state",
    "document",
    "base",
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer.split()}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def includes(folder: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                yield f"{path}:{number}", match[1]


def daemon_faults(folder: Path) -> Iterator[str]:
    if folder.name not in DEPTH:
        yield f"{folder}: is not one of the layers in {__file__}"
        return
    for place, header in includes(folder):
        target = header.partition("/")[0]
        if "./" in header:
            yield f'{place}: "{header}" must be named from daemon/'
        elif target in DEPTH and target != folder.name and DEPTH[target] <= DEPTH[folder.name]:
            yield f'{place}: "{header}" is not in a layer below {folder.name}/'


def plugin_faults(folder: Path) -> Iterator[str]:
    for place, header in includes(folder):
        if ".." in header or Path("daemon", header).exists():
            yield f'{place}: "{header}" is outside the plugin and the plugin API'


def main() -> int:
    faults = [fault for path in Path("daemon").iterdir() if path.is_dir() for fault in daemon_faults(path)]
    faults += [fault for name in ("plugins", "plugin-api") for fault in plugin_faults(Path(name))]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
