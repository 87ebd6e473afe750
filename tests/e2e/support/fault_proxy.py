"""A proxy in front of a real server that injects faults, by script or by seeded chance.

    with FaultProxy(os3.url, seed=7) as proxy:
        rule = proxy.on(is_page, cut_reply(), skip=1)            # the second page, once
        proxy.on(is_bulk, refuse(429), chance=0.1, times=None)   # one bulk in ten, for ever
        programs.run(job, url=proxy.url).ok()
        assert rule.fired == 1
"""

import http.client
import json
import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from .documents import raw_items, raw_members, raw_object
from .loopback import BulkItem, Loopback, Reply, Request
from .wait import PATIENCE

Forward = Callable[[Request], Reply]
Fault = Callable[[Request, Forward], Reply]
Match = Callable[[Request], bool]

NOT_FORWARDED = {"host", "content-length", "content-encoding", "accept-encoding", "expect", "connection"}
ERROR_TYPES = {
    400: "mapper_parsing_exception",
    401: "security_exception",
    403: "security_exception",
    409: "version_conflict_engine_exception",
    429: "rejected_execution_exception",
    503: "unavailable_shards_exception",
}
DISK_FULL = {
    "status": 429,
    "error": {
        "type": "cluster_block_exception",
        "reason": "index [i] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark];",
    },
}


def is_any(request: Request) -> bool:
    return True


def is_bulk(request: Request) -> bool:
    return request.path.endswith("/_bulk")


def is_page(request: Request) -> bool:
    """A search within a point in time or a scroll."""
    if request.method == "DELETE" or not request.path.endswith(("/_search", "/_search/scroll")):
        return False
    return request.path.endswith("/scroll") or "scroll" in request.query or b'"pit"' in request.body


def is_document_page(request: Request) -> bool:
    return is_page(request) and b'"_source":false' not in request.body and b'"size":0' not in request.body


def matching(pattern: str) -> Match:
    """A regular expression, searched for in "METHOD /path?query"."""
    return lambda request: bool(re.search(pattern, f"{request.method} {request.target}"))


def refuse(status: int, retry_after: int | None = None) -> Fault:
    """The server never sees the request. A status that only gateways give comes with an HTML page."""

    def fault(request: Request, forward: Forward) -> Reply:
        if status in ERROR_TYPES:
            reply = Reply.error(status, ERROR_TYPES[status], "injected")
        else:
            reply = Reply(status, b"<html><h1>%d</h1></html>" % status, {"Content-Type": "text/html"})
        if retry_after is not None:
            reply.headers["Retry-After"] = str(retry_after)
        return reply

    return fault


def fail_afterwards(status: int = 502) -> Fault:
    """The server carries the request out, and the client gets `status`."""

    def fault(request: Request, forward: Forward) -> Reply:
        forward(request)
        return refuse(status)(request, forward)

    return fault


def cut_reply(share: float = 0.5) -> Fault:
    """The server carries the request out, and the connection ends after `share` of the reply."""
    return lambda request, forward: replace(forward(request), cut_at=share)


def drop_request() -> Fault:
    """The connection ends, and the server never sees the request."""
    return lambda request, forward: Reply(0, b"", cut_at=0)


def stall(until: float | threading.Event, *, afterwards: bool = False) -> Fault:
    """Hold the request, or with `afterwards` its reply, for some seconds or until an event is set."""

    def fault(request: Request, forward: Forward) -> Reply:
        reply = forward(request) if afterwards else None
        if isinstance(until, threading.Event):
            until.wait(PATIENCE)
        else:
            threading.Event().wait(until)
        return reply or forward(request)

    return fault


def slow_line(bytes_per_second: float) -> Fault:
    return lambda request, forward: replace(forward(request), bytes_per_second=bytes_per_second)


def partial_page(*, timed_out: bool = False) -> Fault:
    """HTTP 200 with every other hit missing, owning up by a failed shard or by `timed_out`."""

    def fault(request: Request, forward: Forward) -> Reply:
        reply = forward(request)
        if reply.status != 200 or reply.cut_at is not None:
            return reply
        page = raw_members(reply.body.decode(errors="surrogatepass"))
        hits = raw_members(page["hits"])
        page["hits"] = raw_object(hits | {"hits": "[" + ",".join(list(raw_items(hits["hits"]))[1::2]) + "]"})
        if timed_out:
            page["timed_out"] = "true"
        else:
            failure = {"shard": 0, "reason": {"type": "node_not_connected_exception", "reason": "injected"}}
            shards = json.loads(page["_shards"])
            lost = {"successful": shards["successful"] - 1, "failed": 1, "failures": [failure]}
            page["_shards"] = json.dumps(shards | lost)
        return replace(reply, body=raw_object(page).encode(errors="surrogatepass"))

    return fault


def fail_items(choose: Callable[[int, BulkItem], int | dict[str, Any] | None]) -> Fault:
    """Keep some items of a bulk from the server. `choose` is given each item's place and the item, and
    returns None to let it through, a status, or a whole result such as DISK_FULL."""

    def result_of(choice: int | dict[str, Any]) -> dict[str, Any]:
        if isinstance(choice, dict):
            return choice
        return {"status": choice, "error": {"type": ERROR_TYPES[choice], "reason": "injected"}}

    def fault(request: Request, forward: Forward) -> Reply:
        chosen = [(item, choose(place, item)) for place, item in enumerate(request.bulk_items())]
        passed = b"".join(item.encode() for item, choice in chosen if choice is None)
        reply = forward(replace(request, body=passed)) if passed else Reply.of(200, {"took": 0, "items": []})
        if reply.status != 200 or reply.cut_at is not None:
            return reply
        answer = json.loads(reply.body)
        real = iter(answer["items"])
        items = [
            next(real) if choice is None else {item.action: result_of(choice)} for item, choice in chosen
        ]
        return Reply.of(200, answer | {"errors": True, "items": items})

    return fault


@dataclass
class Rule:
    match: Match
    fault: Fault
    skip: int
    times: int | None
    chance: float
    fired: int = 0


class FaultProxy(Loopback):
    """The first rule that fires handles a request. Without one it goes through untouched."""

    def __init__(self, upstream: str, seed: int = 0) -> None:
        super().__init__()
        self.upstream = urlsplit(upstream).netloc
        self.random = random.Random(seed)
        self.rules: list[Rule] = []
        self.lock = threading.Lock()

    def on(
        self, match: Match, fault: Fault, *, skip: int = 0, times: int | None = 1, chance: float = 1
    ) -> Rule:
        self.rules.append(Rule(match, fault, skip, times, chance))
        return self.rules[-1]

    def storm(self, chance: float) -> list[Rule]:
        """Every passing fault, together meeting about `chance` of the pages and of the bulks."""
        common = [refuse(429), refuse(502), refuse(503), fail_afterwards(502), fail_afterwards(504)]
        common += [cut_reply(0), cut_reply(0.5), drop_request(), stall(0.2), stall(0.2, afterwards=True)]
        pages = [partial_page(), partial_page(timed_out=True)]
        bulks = [fail_items(lambda *_: self.random.choice([None, None, None, 429, 503]))] * 2
        each = chance / (len(common) + len(pages))
        rules = [self.on(is_any, fault, times=None, chance=each) for fault in common]
        rules += [self.on(is_page, fault, times=None, chance=each) for fault in pages]
        return rules + [self.on(is_bulk, fault, times=None, chance=each) for fault in bulks]

    def clear(self) -> None:
        self.rules = []

    def seen(self, match: Match) -> list[Request]:
        return [request for request in list(self.requests) if match(request)]

    def choose(self, request: Request) -> Fault | None:
        with self.lock:
            for rule in self.rules:
                if rule.fired == rule.times or not rule.match(request):
                    continue
                if rule.skip > 0:
                    rule.skip -= 1
                elif self.random.random() < rule.chance:
                    rule.fired += 1
                    return rule.fault
        return None

    def forward(self, request: Request) -> Reply:
        headers = {name: value for name, value in request.headers.items() if name not in NOT_FORWARDED}
        connection = http.client.HTTPConnection(self.upstream, timeout=PATIENCE)
        try:
            connection.request(request.method, request.target, request.body or None, headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.read())
        except (OSError, http.client.HTTPException):
            return Reply(502, b"", cut_at=0)
        finally:
            connection.close()

    def answer(self, request: Request) -> Reply:
        fault = self.choose(request)
        return fault(request, self.forward) if fault else self.forward(request)
