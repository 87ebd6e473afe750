"""An HTTP server on a free loopback port, for the fault proxy and the stand-in."""

import gzip
import json
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote

Self = TypeVar("Self", bound="Loopback")
PACED_CHUNK = 32 * 1024


@dataclass
class Request:
    method: str
    target: str  # the path and query, as sent
    headers: dict[str, str]  # by lower-case name
    body: bytes  # decompressed
    status: int | None = None  # of the reply, once there is one

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def segments(self) -> list[str]:
        return [unquote(segment) for segment in self.path.split("/") if segment]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self) -> Any:
        return json.loads(self.body) if self.body else {}

    def bulk_items(self) -> list["BulkItem"]:
        items = []
        lines = iter(self.body.split(b"\n")[:-1])
        for line in lines:
            ((action, metadata),) = json.loads(line).items()
            items.append(BulkItem(action, metadata, None if action == "delete" else next(lines)))
        return items


@dataclass
class BulkItem:
    action: str
    metadata: dict[str, Any]
    body: bytes | None

    @property
    def id(self) -> Any:
        return self.metadata.get("_id")

    def encode(self) -> bytes:
        action = json.dumps({self.action: self.metadata}).encode() + b"\n"
        return action if self.body is None else action + self.body + b"\n"


@dataclass
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})
    cut_at: float | None = None  # hang up after this share of the body; at 0, before the headers
    bytes_per_second: float | None = None  # all such replies share one line

    @classmethod
    def of(cls, status: int, value: Any) -> "Reply":
        return cls(status, json.dumps(value).encode())

    @classmethod
    def error(cls, status: int, kind: str, reason: str) -> "Reply":
        cause = {"type": kind, "reason": reason}
        return cls.of(status, {"error": {"root_cause": [cause]} | cause, "status": status})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def serve(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        if len(body) < size:
            raise ConnectionError
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.owner.requests.append(request)
        reply = self.server.owner.answer(request)
        request.status = reply.status
        self.close_connection |= reply.cut_at is not None
        if reply.cut_at != 0:
            self.send(reply)

    def send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": str(len(reply.body))}).items():
            self.send_header(name, value)
        self.end_headers()
        body = b"" if self.command == "HEAD" else reply.body[: int(len(reply.body) * (reply.cut_at or 1))]
        if reply.bytes_per_second is None:
            self.wfile.write(body)
            return
        for start in range(0, len(body), PACED_CHUNK):
            chunk = body[start : start + PACED_CHUNK]
            with self.server.line:
                time.sleep(len(chunk) / reply.bytes_per_second)
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            pass  # clients are killed on purpose

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def __init__(self, owner: "Loopback") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.owner = owner
        self.line = threading.Lock()


class Loopback:
    """Serves `answer()` at `url` inside a `with` block, and keeps every request in `requests`."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.server = Server(self)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def __enter__(self: Self) -> Self:
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.server.shutdown()
        self.server.server_close()
