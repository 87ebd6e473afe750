"""A seeded product catalogue of about 500 bytes a document, and the price migration that is run on it."""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any


def fields(kind: str, names: str) -> dict[str, Any]:
    return {name: {"type": kind} for name in names.split()}


MAPPINGS = {
    "properties": fields("keyword", "sku price currency country in_stock tags")
    | fields("text", "name description")
    | fields("double", "amount")
    | fields("integer", "qty")
    | fields("date", "updated")
    | {"seller": {"properties": fields("text", "name") | fields("keyword", "phone email")}}
}

PRICE_SPLIT = {"price_split": {"field": "price"}}
PRICE_SCRIPT = (
    "String[] parts = ctx._source.remove('price').splitOnToken(' ');"
    " ctx._source.amount = Double.parseDouble(parts[0]); ctx._source.currency = parts[1];"
)

COUNTRIES = ("US", "USA", "U.S.", "United States", "DE", "FR")
CURRENCIES = ("USD", "EUR", "GBP")


class Language:
    """Made-up words, drawn as unevenly as real ones are, so that they index and compress like text."""

    def __init__(self, rng: random.Random, consonants: str = "dklmnprst", vowels: str = "aeiou") -> None:
        self.rng = rng
        syllables = rng.sample([consonant + vowel for consonant in consonants for vowel in vowels], 20)
        self.words = ["".join(rng.choices(syllables, k=2 + rank % 3)) for rank in range(20_000)]
        self.frequencies = list(accumulate(1 / (rank + 1) for rank in range(len(self.words))))

    def phrase(self, length: int) -> str:
        return " ".join(self.rng.choices(self.words, cum_weights=self.frequencies, k=length))


def product(number: int, language: Language) -> dict[str, Any]:
    rng = language.rng
    units, cents = divmod(rng.randrange(1, 100_000), 100)
    return {
        "sku": f"SKU-{number:08}",
        "name": language.phrase(4),
        "description": language.phrase(rng.randrange(15, 46)),
        "price": f"{units}.{cents:02} {rng.choice(CURRENCIES)}",
        "country": rng.choice(COUNTRIES),
        "in_stock": "yes" if rng.getrandbits(1) else "no",
        "qty": rng.randrange(501),
        "tags": [language.words[rank] for rank in rng.sample(range(200), 3)],
        "seller": {
            "name": language.phrase(2),
            "phone": f"+1-555-{rng.randrange(100, 1000)}-{rng.randrange(1000, 10_000)}",
            "email": rng.choice(language.words) + "@example.com",
        },
        "updated": f"2024-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}T10:00:00Z",
    }


def products(count: int, seed: int = 1) -> Iterator[tuple[str, dict[str, Any]]]:
    language = Language(random.Random(seed))
    return ((f"p{number}", product(number, language)) for number in range(count))


def with_price_split(source: dict[str, Any]) -> dict[str, Any]:
    """What the price migration makes of a product."""
    amount, currency = source["price"].split()
    rest = {key: value for key, value in source.items() if key != "price"}
    return rest | {"amount": float(amount), "currency": currency}
