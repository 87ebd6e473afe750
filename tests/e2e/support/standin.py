"""A stand-in for Elasticsearch 1.x to 9.x, which cannot be installed for the tests.

It refuses what its version refuses and answers in that version's shapes. A real OpenSearch behind it stores
and searches the documents:

    with StandIn(os3, "5.6.16") as old:
        index = old.create("blog", {"post": {"properties": {}}}, [TypedDocument("post", "1", {"a": 1})])
        programs.run(job, url=old.url).ok()
        assert old.refusals == []
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from .client import Cluster
from .documents import compact, doc, raw_items, raw_members, raw_object
from .fault_proxy import FaultProxy
from .loopback import BulkItem, Reply, Request
from .standin_rules import Refusal, check_bulk_item, check_mappings, check_request, check_search, require

COMMON_SETTINGS = ("uuid", "number_of_", "creation_date", "refresh_interval", "blocks.", "analysis.")


@dataclass(frozen=True)
class TypedDocument:
    type: str
    id: str
    source: Any
    routing: str | None = None
    parent: str | None = None


@dataclass
class Index:
    mappings: dict[str, Any]  # as this version shows them
    parents: dict[str, str | None] = field(default_factory=dict)  # of every document, by its stored id

    def fields_of_type(self, kind: str) -> list[str]:
        return [name for name, of in self.mappings.get("properties", {}).items() if of.get("type") == kind]


def redirect(
    request: Request, path: str | None = None, body: Any = None, drop: Iterable[str] = ()
) -> Request:
    query = urlencode({name: value for name, value in request.query.items() if name not in drop})
    return replace(
        request,
        target=(path or request.path) + (f"?{query}" if query else ""),
        headers={"content-type": "application/json"},
        body=request.body if body is None else compact(body).encode(),
    )


class StandIn(FaultProxy):
    def __init__(self, backing: Cluster, version: str, flavor: str = "default") -> None:
        super().__init__(backing.url)
        self.backing = backing
        self.version = version
        self.flavor = flavor
        major, minor = version.split(".")[:2]
        self.release = (int(major), int(minor))
        self.indices: dict[str, Index] = {}
        self.held_pages: dict[str, Reply] = {}  # a scan's first hits, which come with its second reply
        self.scroll_searches: dict[str, Any] = {}
        self.refusals: list[str] = []

    def stored_id(self, type: str, id: str) -> str:
        return f"{type}#{id}" if self.release < (6, 0) else id

    def create(self, label: str, mappings: Any, documents: Iterable[TypedDocument], **options: Any) -> str:
        documents = list(documents)
        stored = [
            doc(self.stored_id(d.type, d.id), d.source, routing=d.routing or d.parent) for d in documents
        ]
        name = self.backing.create(label, stored, **options)
        self.indices[name] = Index(mappings, {self.stored_id(d.type, d.id): d.parent for d in documents})
        return name

    def forward(self, request: Request) -> Reply:
        try:
            check_request(request, self.release)
            return self.route(request)
        except Refusal as refusal:
            self.refusals.append(f"{request.method} {request.target}: {refusal}")
            if self.release < (2, 0):
                return Reply.of(
                    refusal.status, {"error": f"{refusal.kind}[{refusal}]", "status": refusal.status}
                )
            return Reply.error(refusal.status, refusal.kind, str(refusal))

    def store(self, request: Request) -> Reply:
        return super().forward(request)

    def route(self, request: Request) -> Reply:
        segments = request.segments
        if not segments:
            return self.banner()
        if request.method == "PUT" and len(segments) == 1 and not segments[0].startswith("_"):
            return self.create_index(request)
        if segments[:2] == ["_search", "scroll"]:
            return self.scroll(request)
        handlers = {"_search": self.search, "_count": self.search, "_pit": self.pit, "_bulk": self.bulk}
        if segments[-1] in handlers:
            return handlers[segments[-1]](request)
        reply = self.store(request)
        if request.method != "GET" or reply.status != 200 or segments[0].startswith("_"):
            return reply
        return Reply.of(200, self.describe(segments[1] if len(segments) > 1 else "", json.loads(reply.body)))

    def banner(self) -> Reply:
        version = {"number": self.version} | ({"build_flavor": self.flavor} if self.release >= (6, 3) else {})
        banner: dict[str, Any] = {"version": version, "tagline": "You Know, for Search"}
        if self.release >= (5, 0):
            banner["cluster_uuid"] = f"stand-in-{self.server.server_port}"
        return Reply.of(200, banner | ({"status": 200} if self.release < (2, 0) else {}))

    def describe(self, endpoint: str, answer: Any) -> Any:
        if endpoint == "_search_shards" and self.release < (5, 1):
            del answer["indices"]
        if endpoint == "_stats" and self.release < (6, 0):
            for index in answer.get("indices", {}).values():
                for copies in index.get("shards", {}).values():
                    for copy in copies:
                        copy.pop("seq_no", None)
        for name, index in answer.items() if endpoint in ("", "_mapping", "_settings") else ():
            if "mappings" in index and name in self.indices:
                index["mappings"] = self.indices[name].mappings
            if "index.uuid" in index.get("settings", {}):
                kept = {k: v for k, v in index["settings"].items() if k[6:].startswith(COMMON_SETTINGS)}
                index["settings"] = kept | {"index.version.created": "%d%02d0099" % self.release}
        return answer

    def create_index(self, request: Request) -> Reply:
        mappings = request.json.get("mappings", {})
        check_mappings(mappings, self.release)
        stored = next(iter(mappings.values()), {}) if self.release < (7, 0) else mappings
        stored = {key: value for key, value in stored.items() if key not in ("_all", "_parent")}
        reply = self.store(redirect(request, body=request.json | {"mappings": stored}))
        if reply.status == 200:
            self.indices[request.segments[0]] = Index(mappings)
        return reply

    def pit(self, request: Request) -> Reply:
        require(self.flavor != "oss", "no handler found for [_pit]")
        if request.method == "DELETE":
            return self.store(redirect(request, "/_search/point_in_time", {"pit_id": [request.json["id"]]}))
        reply = self.store(redirect(request, request.path.replace("/_pit", "/_search/point_in_time")))
        return Reply.of(200, {"id": json.loads(reply.body)["pit_id"]}) if reply.status == 200 else reply

    def bulk(self, request: Request) -> Reply:
        require(request.body.endswith(b"\n"), "The bulk request must be terminated by a newline")
        items = request.bulk_items()
        for item in items:
            check_bulk_item(item, self.release)
        return self.store(replace(request, body=b"".join(self.stored_item(item).encode() for item in items)))

    def stored_item(self, item: BulkItem) -> BulkItem:
        metadata = dict(item.metadata)
        type, parent = metadata.pop("_type", "_doc"), metadata.pop("parent", None)
        metadata["_id"] = self.stored_id(type, item.id)
        if self.release < (7, 0):
            index = self.indices[metadata["_index"]]
            check_mappings(index.mappings | {type: {}}, self.release)
            require(not parent or "_parent" in index.mappings.get(type, {}), "no parent field is configured")
            index.mappings.setdefault(type, {})
            index.parents[metadata["_id"]] = parent
        return replace(item, metadata=metadata)

    def stored_query(self, query: Any) -> Any:
        if isinstance(query, list):
            return [self.stored_query(clause) for clause in query]
        if not isinstance(query, dict):
            return query
        if "ids" in query and self.release < (6, 0):
            types = {type for index in self.indices.values() for type in index.mappings}
            return {"ids": {"values": [f"{type}#{id}" for id in query["ids"]["values"] for type in types]}}
        return {key: self.stored_query(value) for key, value in query.items()}

    def search(self, request: Request) -> Reply:
        check_search(request, self.release)
        asked = request.json | (
            {"fields": request.query["fields"].split(",")} if "fields" in request.query else {}
        )
        body = {key: value for key, value in asked.items() if key != "fields"}
        body["query"] = self.stored_query(body.get("query", {"match_all": {}}))
        if isinstance(body.get("_source"), dict):
            body["_source"] = {k: v for k, v in body["_source"].items() if k != "exclude_vectors"}
            if body["_source"] in ({}, {"excludes": ["_inference_fields"]}):
                del body["_source"]  # any filter makes OpenSearch rewrite the source
        if self.release < (7, 0) and request.segments[-1] == "_search":
            body.setdefault("track_total_hits", True)
        path = request.path
        if len(request.segments) == 3:
            path = f"/{request.path.split('/')[1]}/{request.segments[2]}"
            types = tuple(f"{type}#" for type in request.segments[1].split(","))
            ids = [id for index in self.indices.values() for id in index.parents if id.startswith(types)]
            if self.release < (6, 0):
                body["query"] = {"bool": {"filter": [body["query"], {"ids": {"values": ids}}]}}

        reply = self.store(redirect(request, path, body, drop=("fields", "search_type")))
        if request.query.get("search_type") != "scan" or reply.status != 200:
            return self.page(reply, asked)
        page = self.page(reply, asked)
        opening = json.loads(page.body)
        self.held_pages[opening["_scroll_id"]] = page
        opening["hits"]["hits"] = []
        return Reply.of(200, opening)

    def scroll(self, request: Request) -> Reply:
        require(len(request.segments) == 2 and "scroll_id" not in request.query, "keep the id out of the URL")
        if self.release < (2, 0):
            require(not request.body.startswith(b"{"), "Failed to decode scrollId")
            id = request.body.decode()
        else:
            require(request.body.startswith(b"{"), "Failed to parse request body")
            id = request.json["scroll_id"]
        if request.method == "DELETE":
            return self.store(redirect(request, body={"scroll_id": id}))
        require("scroll" in request.query, "the context would be freed")
        if id in self.held_pages:
            return self.held_pages.pop(id)
        return self.page(self.store(redirect(request, body={"scroll_id": id})), self.scroll_searches[id])

    def page(self, reply: Reply, search: Any) -> Reply:
        page = raw_members(reply.body.decode()) if reply.status == 200 else {}
        if "hits" not in page:
            return reply
        if "_scroll_id" in page:
            self.scroll_searches[json.loads(page["_scroll_id"])] = search
        hits = raw_members(page["hits"])
        if self.release < (7, 0) and "total" in hits:
            hits["total"] = str(json.loads(hits["total"])["value"])
        hits["hits"] = (
            "[" + ",".join(self.hit(raw_members(hit), search) for hit in raw_items(hits["hits"])) + "]"
        )
        return replace(reply, body=raw_object(page | {"hits": raw_object(hits)}).encode())

    def hit(self, hit: dict[str, str], search: Any) -> str:
        index, id = self.indices[json.loads(hit["_index"])], json.loads(hit["_id"])
        if self.release < (6, 0):
            hit["_type"], hit["_id"] = map(json.dumps, id.split("#", 1))
            if index.parents[id]:
                hit["_parent"] = json.dumps(index.parents[id])
        elif self.release < (8, 0):
            hit["_type"] = json.dumps(next(iter(index.mappings)) if self.release < (7, 0) else "_doc")
        if self.release < (2, 0):
            held = {name: hit.pop(name) for name in ("_routing", "_parent") if name in hit}
            if fields := {name: raw for name, raw in held.items() if name in search.get("fields", [])}:
                hit["fields"] = raw_object(fields)
            if "fields" in search and "_source" not in search:
                del hit["_source"]
        if self.release >= (9, 2) and "_source" in hit:
            hit["_source"] = source_since_9_2(raw_members(hit["_source"]), index, search.get("_source"))
        return raw_object(hit)


def source_since_9_2(source: dict[str, str], index: Index, asked: Any) -> str:
    asked = asked if isinstance(asked, dict) else {}
    if asked.get("exclude_vectors", True):
        return raw_object({k: v for k, v in source.items() if k not in index.fields_of_type("dense_vector")})
    if "_inference_fields" not in asked.get("excludes", []):
        source["_inference_fields"] = "{}"
    return raw_object(source)
