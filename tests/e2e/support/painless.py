"""Running a script through a real _reindex and through reindexd, so that the two can be compared."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .client import Cluster
from .programs import Programs

SCRIPTS = Path(__file__).parents[1] / "painless"
DOCUMENTS = dict(zip("12345", (SCRIPTS / "documents.ndjson").read_text().splitlines(), strict=True))
PARAMS = {
    "countries": {"U.S.": "US", "deutschland": "DE"},
    "fallback": "ZZ",
    "fields": ["name", "qty"],
    "now": "2030-03-01T00:00:00Z",
    "rate": 1.5,
    "step": 4,
    "tag": "blue",
}
# Turns the parents and children of old types into a join field.
JOIN_SCRIPT = """String parentType = "company";

ctx._source.join = new HashMap();
ctx._source.join.name = ctx._type;

ctx._id = ctx._type + "_" + ctx._id;

// Only child documents have a value for _parent
if (ctx._parent != null)
{
  String routing = parentType + "_" + ctx._parent;

  ctx._source.join.parent = routing;
  ctx._routing = routing;

  ctx._parent = null;
}

ctx._type = 'doc';"""
UNINDEXED = {"enabled": False}
SKIPPED = "skipped"
NOT_COMPILED = "not compiled"

# The JVM's own classes for what reindexd reports under their nearest public one.
EQUIVALENT = {
    "wrongmethodtypeexception": "classcastexception",
    "illegalformatconversionexception": "illegalformatexception",
    "missingformatargumentexception": "illegalformatexception",
}


@dataclass(frozen=True)
class Failure:
    """`exception` is None for a failure that no script can catch."""

    exception: str | None


def read_scripts(name: str) -> list[str]:
    text = re.sub(r"(?m)^#.*\n", "", (SCRIPTS / name).read_text())
    scripts = re.findall(r"(?m)^\S.*(?:\n .*)*", text)
    return [f"def s = ctx._source; def r {s}; s.r = r" if s.startswith("= ") else s for s in scripts]


def canonical(source: str) -> str:
    """Tells 1 from 1.0 and from true, but ignores the order of keys and the spelling of a double."""
    return json.dumps(json.loads(source), sort_keys=True, ensure_ascii=False)


def failure_of(error: Any) -> Failure | str:
    if error["type"] != "script_exception":
        return Failure(None)
    if error["reason"] == "compile error":
        return NOT_COMPILED
    name = error["caused_by"]["type"].replace("_", "")
    return Failure(EQUIVALENT.get(name, name) if name.endswith("exception") else None)


class Oracle:
    """Holds documents in a real cluster, and tells what _reindex makes of each under a script."""

    def __init__(self, cluster: Cluster, documents: dict[str, str]) -> None:
        self.cluster = cluster
        self.documents = documents
        self.source = cluster.create("source", documents, mappings=UNINDEXED)
        self.dest = cluster.create("dest", mappings=UNINDEXED, settings={"translog.durability": "async"})

    def outcomes(self, script: str, ids: list[str]) -> dict[str, Any]:
        request = {
            "source": {"index": self.source, "query": {"ids": {"values": ids}}},
            "dest": {"index": self.dest},
            "script": {"source": script, "params": PARAMS},
        }
        reply = json.loads(self.cluster.exchange("POST", "_reindex", request)[1])
        outcome = failure_of(reply["error"]) if "error" in reply else SKIPPED if reply["noops"] else None
        if reply.get("failures"):
            outcome = Failure(None)
        if outcome is None:
            found = self.cluster.post(f"{self.dest}/_mget", {"ids": ids})["docs"]
            return {hit["_id"]: canonical(json.dumps(hit["_source"])) for hit in found}
        if outcome == NOT_COMPILED or len(ids) == 1:
            return dict.fromkeys(ids, outcome)
        # One failure ends a _reindex, and its reply does not say which documents were skipped.
        return {id: self.outcomes(script, [id])[id] for id in ids}


def our_outcomes(programs: Programs, script: str, documents: dict[str, str]) -> tuple[dict[str, Any], str]:
    """Also gives the reasons for failures, to show beside a difference."""
    result = programs.transform(documents, script={"source": script, "params": PARAMS}, max_failures=-1)
    if result.code == 2:
        return dict.fromkeys(documents, NOT_COMPILED), result.output
    assert result.code in (0, 3), result.output
    outcomes: dict[Any, Any] = dict.fromkeys(documents, SKIPPED)
    outcomes |= {document.id: canonical(document.raw) for document in result.documents}
    for reject in result.rejects:
        thrown = re.search(r"of the script: (\w+Exception|Exception)\b", reject["reason"])
        outcomes[reject["_id"]] = Failure(thrown[1].lower() if thrown else None)
    return outcomes, " ".join(reject["reason"] for reject in result.rejects)


def assert_same(oracle: Oracle, programs: Programs, script: str) -> dict[str, Any]:
    """Returns what both gave."""
    expected = oracle.outcomes(script, list(oracle.documents))
    actual, reasons = our_outcomes(programs, script, oracle.documents)
    for id, outcome in expected.items():
        assert actual[id] == outcome, f"document {id}\n{script}\n{reasons}"
    return actual
