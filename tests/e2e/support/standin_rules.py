"""What each version of Elasticsearch refuses, written apart from the daemon's own table to check it."""

import re
from typing import Any

from .loopback import BulkItem, Request

Release = tuple[int, int]
FIRST, NEVER = (0, 0), (99, 0)


class Refusal(Exception):
    def __init__(self, reason: str, kind: str = "illegal_argument_exception", status: int = 400) -> None:
        super().__init__(reason)
        self.kind = kind
        self.status = status


# The first pattern that matches a path gives the release that brought the endpoint.
ENDPOINTS = {
    r".*/point_in_time|/_plugins/.*|/_opendistro/.*": NEVER,
    r".*/_pit": (7, 10),
    r"/_(resolve|data_stream)/.*|.*/_block/\w+|/_index_template/_simulate.*": (7, 9),
    r"/_(index|component)_template.*": (7, 8),
    r".*/_clone/.*": (7, 4),
    r"/_ingest/.*|/_tasks.*|/_cluster/allocation/explain": (5, 0),
    r".*": FIRST,
}
PARAMETERS = {
    "allow_partial_pit_creation": (NEVER, NEVER),
    "cluster_manager_timeout": (NEVER, NEVER),
    "allow_partial_search_results": ((6, 3), NEVER),
    "require_alias": ((7, 10), NEVER),
    "include_type_name": ((6, 7), (8, 0)),
    "rest_total_hits_as_int": ((6, 6), NEVER),
    "wait_for_active_shards": ((5, 0), NEVER),
    "pipeline": ((5, 0), NEVER),
    "fields": (FIRST, (5, 0)),
}
SEARCH_KEYS = {
    **dict.fromkeys(["query", "size", "sort", "_source", "version", "explain", "aggs"], (FIRST, NEVER)),
    **dict.fromkeys(["min_score", "post_filter", "timeout", "terminate_after"], (FIRST, NEVER)),
    **dict.fromkeys(["slice", "search_after", "stored_fields"], ((5, 0), NEVER)),
    "fields": (FIRST, (5, 0)),
    "track_total_hits": ((6, 0), NEVER),
    "seq_no_primary_term": ((6, 7), NEVER),
    "pit": ((7, 10), NEVER),
    "runtime_mappings": ((7, 11), NEVER),
}
BULK_KEYS = {
    **dict.fromkeys(["_index", "_id", "routing", "version", "version_type"], (FIRST, NEVER)),
    **dict.fromkeys(["_routing", "_version", "_version_type", "parent", "_parent"], (FIRST, (7, 0))),
    **dict.fromkeys(["if_seq_no", "if_primary_term"], ((6, 7), NEVER)),
    "_type": (FIRST, (8, 0)),
    "pipeline": ((5, 0), NEVER),
    "require_alias": ((7, 10), NEVER),
}


def require(condition: Any, reason: str, kind: str = "illegal_argument_exception") -> None:
    if not condition:
        raise Refusal(reason, kind)


def known(table: dict[str, tuple[Release, Release]], key: str, release: Release) -> bool:
    return key in table and table[key][0] <= release < table[key][1]


def keys_within(value: Any) -> set[tuple[str, str]]:
    """Every (key, key directly below it) at any depth."""
    if isinstance(value, list):
        return set().union(*map(keys_within, value))
    if not isinstance(value, dict):
        return set()
    pairs = {(key, inner) for key, child in value.items() if isinstance(child, dict) for inner in child}
    return pairs | keys_within(list(value.values()))


def check_request(request: Request, release: Release) -> None:
    since = next(since for pattern, since in ENDPOINTS.items() if re.fullmatch(pattern, request.path))
    require(release >= since, f"no handler found for uri [{request.path}] and method [{request.method}]")
    require(len(request.target) < 4096, "An HTTP line is larger than 4096 bytes", "too_long_frame_exception")
    for name in request.query.keys() & PARAMETERS.keys():
        require(known(PARAMETERS, name, release), f"unrecognized parameter: [{name}]")
    if request.body and release >= (6, 0) and "json" not in request.headers.get("content-type", ""):
        raise Refusal("Content-Type header is not supported", status=406)
    separator = "|" if release < (5, 0) else ";"
    require(separator not in request.query.get("preference", ""), "unknown preference")


def check_search(request: Request, release: Release) -> None:
    body, query = request.json, request.query
    for key in body:
        require(known(SEARCH_KEYS, key, release), f"unknown key [{key}]", "parsing_exception")
    require(release < (5, 0) or query.get("search_type") != "scan", "no search type for [scan]")
    require(release < (7, 0) or len(request.segments) < 3, "types are gone")
    require(
        release >= (2, 0) or ("bool", "filter") not in keys_within(body), "[bool] does not support [filter]"
    )
    for field, since in (("_seq_no", (6, 0)), ("_shard_doc", (7, 12)), ("_doc", (2, 0))):
        require(release >= since or f"'{field}'" not in str(body.get("sort")), f"no mapping for [{field}]")
    require(release >= (6, 0) or not any("_seq_no" in pair for pair in keys_within(body)), "no [_seq_no]")
    if isinstance(body.get("_source"), dict) and "exclude_vectors" in body["_source"]:
        require(release == (8, 19) or release >= (9, 1), "unknown key [exclude_vectors]", "parsing_exception")
    if "scroll" in query and release >= (5, 0):
        require(0 < body.get("size", 10) <= 10000, "[size] is out of range in a scroll context")
        require(body.get("track_total_hits", True), "[track_total_hits] cannot be off in a scroll context")
    if "pit" in body:
        require(
            len(request.segments) == 1 and "preference" not in query, "a point in time has its own indices"
        )
        require(release >= (7, 15) or "slice" not in body, "[slice] can only be used with [scroll]")


def check_bulk_item(item: BulkItem, release: Release) -> None:
    invalid = "action_request_validation_exception"
    for key in item.metadata:
        require(known(BULK_KEYS, key, release), f"action line contains an unknown parameter [{key}]")
    require(release >= (7, 0) or "_type" in item.metadata, "type is missing", invalid)
    require(
        item.id and (release < (5, 0) or len(item.id.encode()) <= 512), "id is empty or too long", invalid
    )
    require(item.action not in ("create", "update") or "version" not in item.metadata, "no versions", invalid)


def check_mappings(mappings: dict[str, Any], release: Release) -> None:
    kind = "mapper_parsing_exception"
    if release >= (7, 0):
        roots = {
            "properties",
            "dynamic",
            "dynamic_templates",
            "_meta",
            "_source",
            "_routing",
            "date_detection",
        }
        require(mappings.keys() <= roots, "Root mapping definition has unsupported parameters", kind)
        return
    require("properties" not in mappings, "Root mapping definition has unsupported parameters", kind)
    require(release < (6, 0) or len(mappings) <= 1, "the mapping would have more than 1 type")
    for name in mappings:
        allowed = not name.startswith("_") or (name == "_doc" and release >= (6, 2))
        require(allowed, f"mapping type name [{name}] can't start with '_'", "invalid_type_name_exception")
