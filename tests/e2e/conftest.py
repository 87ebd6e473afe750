"""Fixtures for the end-to-end tests: real servers, and the programs in a scratch folder."""

import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any, TypeVar

import pytest

pytest.register_assert_rewrite("support")

from support.client import Cluster  # noqa: E402
from support.daemon import Daemon  # noqa: E402
from support.opensearch import Node, Unavailable, running_nodes, server_url  # noqa: E402
from support.programs import Programs  # noqa: E402

T = TypeVar("T")

MISSING_SERVERS: set[str] = set()
# GCC's UBSan ignores log_path when ASan is linked too, so standard error is searched as well.
SANITIZER_REPORT = re.compile(r"\.[ch]:\d+:\d+: runtime error: |(?:ERROR|WARNING): \w+Sanitizer")


def serve(server: AbstractContextManager[T]) -> Iterator[T]:
    try:
        with server as running:
            yield running
    except Unavailable as error:
        MISSING_SERVERS.add(str(error))
        if os.environ.get("CI"):
            pytest.fail(str(error))
        pytest.skip(str(error))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    if MISSING_SERVERS:
        terminalreporter.section("TESTS THAT NEED A REAL SERVER DID NOT RUN", red=True, bold=True)
        for report in terminalreporter.stats.get("skipped", []):
            terminalreporter.line(report.nodeid)
        for advice in sorted(MISSING_SERVERS):
            terminalreporter.line(advice, red=True)


@pytest.fixture(scope="session")
def os3_url() -> Iterator[str]:
    yield from serve(server_url(3))


@pytest.fixture(scope="session")
def os2_url() -> Iterator[str]:
    yield from serve(server_url(2))


@pytest.fixture(scope="module")
def private_node() -> Iterator[Node]:
    """An OpenSearch 3 server that a test may stop, restart and reconfigure."""
    for nodes in serve(running_nodes(3)):
        yield nodes[0]


@pytest.fixture(scope="module")
def two_nodes() -> Iterator[list[Node]]:
    yield from serve(running_nodes(3, count=2))


@pytest.fixture
def prefix() -> str:
    return f"t{secrets.token_hex(4)}-"


def scratch_cluster(url: str, prefix: str) -> Iterator[Cluster]:
    cluster = Cluster(url, prefix)
    yield cluster
    cluster.clean()


@pytest.fixture
def os3(os3_url: str, prefix: str) -> Iterator[Cluster]:
    yield from scratch_cluster(os3_url, prefix)


@pytest.fixture
def os2(os2_url: str, prefix: str) -> Iterator[Cluster]:
    yield from scratch_cluster(os2_url, prefix)


@pytest.fixture(params=["os3", "os2"])
def cluster(request: pytest.FixtureRequest) -> Any:
    """Each real server in turn."""
    return request.getfixturevalue(request.param)


def sanitizer_environment(log: Path, crash_expected: bool) -> dict[str, str]:
    signals = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0" if crash_expected else "handle_abort=1"
    return {f"{tool}_OPTIONS": f"log_path={log}:{signals}" for tool in ("ASAN", "UBSAN", "TSAN")}


@pytest.fixture
def programs(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Programs]:
    """A sanitizer's report from any process that this starts, or from its workers, fails the test."""
    # The servers are set up first, so that they are cleaned only after the programs have ended.
    for name in {"os3", "os2", "cluster"}.intersection(request.fixturenames):
        request.getfixturevalue(name)
    logs = tmp_path / "logs"
    crash_expected = request.node.get_closest_marker("crashes") is not None
    programs = Programs(tmp_path, sanitizer_environment(logs / "sanitizer", crash_expected))
    yield programs
    programs.close()
    reports = [path.read_text(errors="replace") for path in logs.glob("sanitizer.*")]
    reports += [process.stderr for process in programs.processes]
    if found := [text for text in reports if SANITIZER_REPORT.search(text)]:
        pytest.fail("\n".join(found), pytrace=False)


@pytest.fixture
def start_daemon(programs: Programs) -> Iterator[Callable[..., Daemon]]:
    with ExitStack() as cleanup:

        def start(config: Any = None, url: str | None = None, env: dict[str, str] | None = None) -> Daemon:
            return cleanup.enter_context(closing(Daemon(programs, config, url).start(env)))

        yield start
