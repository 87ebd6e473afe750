"""A small client for a real server."""

import http.client
import itertools
import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlsplit

from .documents import Document, Documents, as_documents, compact, parse_hit, raw_items, raw_members

# OpenSearch 3 adds a header to the reply of _reindex for each search that it ran.
http.client._MAXHEADERS = 100_000  # type: ignore[attr-defined]

BULK_BYTES = 2_500_000
PAGE_DOCUMENTS = 5000
# What can be stored under a name besides an index, in an order in which it can be deleted.
STORED_KINDS = ("_index_template", "_component_template", "_template", "_ingest/pipeline", "_scripts")


class ServerError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"HTTP {status}: {text[:2000]}")
        self.status = status
        self.text = text


def escape(name: str) -> str:
    return quote(name, safe="*,")


def bulk_lines(document: Document, action: str = "index") -> str:
    metadata: dict[str, Any] = {"_index": document.index, "_id": document.id, "routing": document.routing}
    if document.version is not None:
        metadata |= {"version": document.version, "version_type": "external"}
    stated = {key: value for key, value in metadata.items() if value is not None}
    return f"{compact({action: stated})}\n{document.raw}\n"


def bulk_bodies(documents: Documents, action: str = "index") -> Iterator[bytes]:
    body = bytearray()
    for document in as_documents(documents):
        body += bulk_lines(document, action).encode()
        if len(body) >= BULK_BYTES:
            yield bytes(body)
            body.clear()
    if body:
        yield bytes(body)


class Cluster:
    """`name()` gives names under one prefix, and `clean()` deletes everything that has it."""

    def __init__(self, url: str, prefix: str = "") -> None:
        self.url = url
        self.prefix = prefix
        self.stored: set[str] = set()

    def name(self, label: str) -> str:
        return self.prefix + label

    def exchange(self, method: str, path: str, body: Any = None) -> tuple[int, str]:
        """The status and text of the reply, whatever they are. Text and bytes are sent as they are."""
        path = path.lstrip("/")
        if method in ("PUT", "POST") and any(path.startswith(f"{k}/{self.prefix}") for k in STORED_KINDS):
            self.stored.add(path.partition("?")[0])
        if body is not None and not isinstance(body, bytes):
            body = (body if isinstance(body, str) else compact(body)).encode()
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=900)
        try:
            connection.request(method, f"/{path}", body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, reply.read().decode(errors="surrogatepass")
        finally:
            connection.close()

    def request_text(self, method: str, path: str, body: Any = None) -> str:
        status, text = self.exchange(method, path, body)
        if status >= 300:
            raise ServerError(status, text)
        return text

    def request(self, method: str, path: str, body: Any = None) -> Any:
        return json.loads(self.request_text(method, path, body))

    def get(self, path: str, body: Any = None) -> Any:
        return self.request("GET", path, body)

    def put(self, path: str, body: Any = None) -> Any:
        return self.request("PUT", path, body)

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, body)

    def delete(self, path: str, body: Any = None) -> Any:
        return self.request("DELETE", path, body)

    def create(
        self,
        label: str,
        documents: Documents = (),
        *,
        shards: int = 1,
        mappings: Any = None,
        settings: Any = None,
        aliases: Any = None,
    ) -> str:
        """Create and load an index without replicas, and return its full name."""
        index = self.name(label)
        settings = {"number_of_shards": shards, "number_of_replicas": 0} | (settings or {})
        self.put(escape(index), {"settings": settings, "mappings": mappings or {}, "aliases": aliases or {}})
        self.load(index, documents)
        return index

    def bulk(self, index: str, body: bytes) -> None:
        reply = self.post(f"{escape(index)}/_bulk?filter_path=errors,items.*.error", body)
        assert not reply["errors"], reply["items"][:3]

    def load(self, index: str, documents: Documents, *, refresh: bool = True, action: str = "index") -> None:
        loaded = False
        for body in bulk_bodies(documents, action):
            self.bulk(index, body)
            loaded = True
        if loaded and refresh:
            self.refresh(index)

    def refresh(self, index: str) -> None:
        self.post(f"{escape(index)}/_refresh")

    def exists(self, index: str) -> bool:
        return self.exchange("HEAD", escape(index))[0] == 200

    def indices(self) -> list[str]:
        """The indices under this prefix."""
        return sorted(self.get(f"{self.prefix}*/_alias?expand_wildcards=all"))

    def count(self, index: str, query: Any = None) -> int:
        self.refresh(index)
        return int(self.post(f"{escape(index)}/_count", {"query": query or {"match_all": {}}})["count"])

    def pages(self, index: str, **search: Any) -> Iterator[str]:
        """The replies of a scroll, unparsed."""
        search = {"size": PAGE_DOCUMENTS, "sort": "_doc"} | search
        page = self.request_text("POST", f"{escape(index)}/_search?scroll=5m", search)
        while True:
            _, scroll_id = itertools.islice(raw_items(page), 2)
            scroll = {"scroll_id": json.loads(scroll_id)}
            if page.endswith('"hits":[]}}'):
                break
            yield page
            page = self.request_text("POST", "_search/scroll?scroll=5m", scroll)
        self.exchange("DELETE", "_search/scroll", scroll)

    def scan(self, index: str, query: Any = None) -> Iterator[Document]:
        self.refresh(index)
        for page in self.pages(index, version=True, query=query or {"match_all": {}}):
            yield from map(parse_hit, raw_items(raw_members(raw_members(page)["hits"])["hits"]))

    def dump(self, index: str, query: Any = None) -> list[Document]:
        """Every document after a refresh, ordered by index and id."""
        return sorted(self.scan(index, query), key=lambda d: (d.index or "", d.id or "", d.routing or ""))

    def sources(self, index: str) -> dict[str | None, Any]:
        return {document.id: document.source for document in self.scan(index)}

    def raw_sources(self, index: str) -> dict[str | None, str]:
        return {document.id: document.raw for document in self.scan(index)}

    def clean(self) -> None:
        assert self.prefix, "without a prefix this would delete every index"
        self.exchange("DELETE", f"_data_stream/{self.prefix}*")
        pattern = f"{self.prefix}*?expand_wildcards=all"
        if self.exchange("DELETE", pattern)[0] == 403:
            unblock = {"index.blocks.read_only": None, "index.blocks.metadata": None}
            self.put(f"{self.prefix}*/_settings", unblock)
            self.delete(pattern)
        for kind in STORED_KINDS:
            for path in self.stored:
                if path.startswith(f"{kind}/"):
                    self.exchange("DELETE", path)
