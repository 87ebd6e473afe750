"""Checking a transform against a table of documents, all in one file-to-file job."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .documents import compact
from .programs import Programs, Result


@dataclass(frozen=True, eq=False)
class Fails:
    """Equals a rejection whose reason has these words."""

    words: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fails) and (self.words in other.words or other.words in self.words)


SAME = object()
SKIPPED = "skipped"

Rows = Sequence[tuple[Any, Any]]


def as_text(source: Any) -> str:
    return source if isinstance(source, str) else compact(source)


def check_table(programs: Programs, transforms: Any, rows: Rows, **job: Any) -> Result:
    """Each row is a source and what it becomes: the exact text, an object, SAME, SKIPPED or Fails."""
    result = programs.transform([before for before, _ in rows], transforms, max_failures=-1, **job)
    assert result.code in (0, 3), result.output
    written = {document.id: document for document in result.documents}
    rejected = {reject["position"] - 1: Fails(reject["reason"]) for reject in result.rejects}
    wrong = []
    for number, (before, after) in enumerate(rows):
        expected = as_text(before) if after is SAME else after
        actual: Any = rejected.get(number, SKIPPED)
        if document := written.get(str(number)):
            actual = document.source if isinstance(expected, dict) else document.raw
        if actual != expected:
            wrong.append(f"{as_text(before)}\n    gave {actual}\n    not  {expected}")
    assert not wrong, "\n".join(wrong)
    return result


def check_refused(programs: Programs, transforms: Any, words: str, documents: Any = None, **job: Any) -> None:
    """The job is refused with these words, before anything is written."""
    result = programs.transform(documents or [{"a": 1}], transforms, **job).expect(2)
    assert words in result.output
    assert result.dest_file and not result.dest_file.exists()


def typed_hit(index: str, type: str, id: str, source: Any = None, **metadata: str) -> dict[str, Any]:
    named = {f"_{name}": value for name, value in metadata.items()}
    return {"_index": index, "_type": type, "_id": id, **named, "_source": source or {}}


def hits_file(programs: Programs, hits: Sequence[dict[str, Any]]) -> dict[str, str]:
    """A job's `source` for a dump of an old cluster."""
    path = programs.new_path("typed", ".ndjson")
    path.write_text("".join(compact(hit) + "\n" for hit in hits))
    return {"file": str(path)}


def with_key(programs: Programs, secret: str) -> dict[str, Any]:
    """A configuration whose key "pseudonyms" is this secret."""
    path = programs.new_path("secret", ".key")
    path.write_text(secret)
    path.chmod(0o600)
    return {"keys": {"pseudonyms": {"file": str(path)}}}
