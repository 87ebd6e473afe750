"""The kinds of document that the benchmark copies."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from support.catalogue import MAPPINGS, Language, fields, product, with_price_split
from support.documents import Document, compact


@dataclass(frozen=True)
class Shape:
    name: str
    mappings: dict[str, Any]
    source: Callable[[int, Language], Any]
    alphabet: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)  # of the source index
    updated_every: int = 0  # which leaves deleted documents in the source index

    def generate(self, count: int) -> Iterator[Document]:
        language = Language(random.Random(1), *self.alphabet)
        return (Document(f"p{number}", compact(self.source(number, language))) for number in range(count))


def logged_at(number: int) -> int:
    return 1_700_000_000_000 + number * 37


def log_line(number: int, language: Language) -> Any:
    level = language.rng.choice(("info", "info", "warn", "error"))
    return {"at": logged_at(number), "level": level, "message": language.phrase(7)}


def order(number: int, language: Language) -> Any:
    return {"order": number, "lines": [product(line, language) for line in range(100)]}


def embedding(number: int, language: Language) -> Any:
    return {"title": language.phrase(4), "vector": [round(language.rng.gauss(0, 1), 8) for _ in range(384)]}


def quotation(number: int, language: Language) -> Any:
    return {"text": "\n".join(json.dumps(language.phrase(5), ensure_ascii=False) + "\t😀" for _ in range(6))}


PRODUCTS = Shape("products", MAPPINGS, product)
UPDATED_PRODUCTS = replace(PRODUCTS, name="updated-products", updated_every=100)
SPLIT_PRODUCTS = Shape("split-products", MAPPINGS, lambda *where: with_price_split(product(*where)))
LOGS = Shape(
    "logs",
    {"properties": fields("date", "at") | fields("keyword", "level") | fields("text", "message")},
    log_line,
)
ARCHIVED_LOGS = replace(LOGS, name="archived-logs", settings={"codec": "best_compression"})
ORDERS = Shape("orders", {"properties": fields("long", "order") | {"lines": MAPPINGS}}, order)
VECTORS = Shape(
    "vectors",
    {"properties": fields("text", "title") | {"vector": {"type": "float", "index": False}}},
    embedding,
)
ESCAPES = Shape("escapes", {"properties": fields("text", "text")}, quotation, ("бджλπ語文", "аиοé"))
