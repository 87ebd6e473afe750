"""Documents with their sources as exact text, and the NDJSON files that hold them."""

import gzip
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DECODER = json.JSONDecoder()


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


@dataclass(frozen=True)
class Document:
    id: str | None
    raw: str  # the source, as it is stored or written
    index: str | None = None
    routing: str | None = None
    version: int | None = None

    @property
    def source(self) -> Any:
        return json.loads(self.raw)


def doc(id: str | None, source: Any, **metadata: Any) -> Document:
    """A source given as text is kept byte for byte."""
    return Document(id, source if isinstance(source, str) else compact(source), **metadata)


Documents = Mapping[str, Any] | Iterable[Any]


def as_documents(documents: Documents) -> Iterator[Document]:
    """Accept {id: source}, or a sequence of Documents, (id, source) pairs or sources numbered from "0"."""
    for number, item in enumerate(documents.items() if isinstance(documents, Mapping) else documents):
        if isinstance(item, Document):
            yield item
        else:
            yield doc(*item) if isinstance(item, tuple) else doc(str(number), item)


def skip_separators(text: str, position: int) -> int:
    while text[position] in " \t\r\n,:":
        position += 1
    return position


def raw_items(text: str) -> Iterator[str]:
    """The text of an array's elements, or of an object's keys and values in turn."""
    position = skip_separators(text, skip_separators(text, 0) + 1)
    while text[position] not in "]}":
        end = DECODER.raw_decode(text, position)[1]
        yield text[position:end]
        position = skip_separators(text, end)


def raw_members(text: str) -> dict[str, str]:
    items = raw_items(text)
    return {json.loads(key): value for key, value in zip(items, items)}


def raw_object(members: dict[str, str]) -> str:
    return "{" + ",".join(f"{json.dumps(key)}:{raw}" for key, raw in members.items()) + "}"


def parse_hit(text: str) -> Document:
    members = raw_members(text)
    id, index, routing, version = (
        json.loads(members.get(key, "null")) for key in ("_id", "_index", "_routing", "_version")
    )
    return Document(id, members.get("_source", "null"), index, routing, version)


def hit_line(document: Document, index: str) -> str:
    metadata = {"_index": document.index or index, "_id": document.id, "_routing": document.routing}
    head = compact({key: value for key, value in metadata.items() if value is not None})
    return f'{head[:-1]},"_source":{document.raw}}}\n'


def write_hits(path: Path, documents: Documents, index: str = "source") -> Path:
    """Write one hit a line, as elasticdump does."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(hit_line(document, index) for document in as_documents(documents))
    return path


def read_hits(path: Path) -> list[Document]:
    contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [parse_hit(line.decode()) for line in contents.splitlines()]
