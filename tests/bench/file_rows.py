"""File to file, on tmpfs."""

import gzip
import subprocess
from functools import partial
from typing import Any

from support.catalogue import PRICE_SCRIPT, PRICE_SPLIT

from .copying import ELASTICDUMP
from .results import OURS, Outcome
from .rig import Contenders, Rig, digest, loads_floats

PAINLESS = f"{OURS}, Painless"


def mask(field: str, method: str, **more: Any) -> Any:
    return {"mask": {"field": field, "method": method, **more}}


PLAIN_TRANSFORMS = {
    "price_split": PRICE_SPLIT,
    "type_to_field": {"type_to_field": {}},
    "type_to_index": {"type_to_index": {"index": "new_{{_type}}"}},
    "join_field": {"join_field": {"name": "offer", "parent_field": "sku"}},
    "mask, keep_last": mask("seller.phone", "keep_last", count=4),
    "rename": {"rename": {"field": "qty", "target_field": "quantity"}},
    "remove": {"remove": {"field": "description"}},
    "set": {"set": {"field": "label", "value": "{{country}}-{{sku}}"}},
    "convert": {"convert": {"field": "in_stock", "type": "boolean"}},
    "date": {"date": {"field": "updated", "formats": ["ISO8601"], "target_field": "updated_at"}},
    "split_field": {"split_field": {"field": "name", "separator": " ", "target_fields": ["brand", "model"]}},
    "merge_fields": {"merge_fields": {"fields": ["sku", "country"], "target_field": "key", "separator": "/"}},
    "lookup": {"lookup": {"field": "country", "table": {"USA": "US", "U.S.": "US"}, "default": "other"}},
    "filter": {"filter": {"when": {"field": "in_stock", "equals": "no"}}},
}
# These hash, match patterns or interpret, so they have no limit.
COSTLY_TRANSFORMS = {
    "mask, hmac": mask("seller.email", "hmac", key="bench"),
    "mask, scrub": mask("seller.phone", "scrub"),
    "filter, matches": {"filter": {"when": {"field": "seller.email", "matches": "^[a-m].*@example\\.com$"}}},
    "painless": {"painless": {"source": PRICE_SCRIPT}},
}


class FileCopy:
    def __init__(self, rig: Rig, count: int, compressed: bool = False) -> None:
        self.rig, self.count = rig, count
        self.source = rig.source_file(count)
        if compressed:
            subprocess.run(["gzip", self.source], check=True)
            self.source = self.source.with_suffix(".ndjson.gz")
        self.dest = self.source.with_name("dest" + "".join(self.source.suffixes))
        self.digests: dict[str, object] = {}
        self.report: Any = None
        key = rig.memory_programs.folder / "key"
        key.write_text("0123456789abcdef" * 4)
        key.chmod(0o600)
        self.config = {"keys": {"bench": {"file": str(key)}}}

    def job(self, **keys: Any) -> dict[str, Any]:
        return {"source": {"file": str(self.source)}, "dest": {"file": str(self.dest)}} | keys

    def prepare(self) -> None:
        self.dest.unlink(missing_ok=True)

    def reindexd(self, **keys: Any) -> None:
        self.report = self.rig.reindexd(self.job(**keys), self.rig.memory_programs, config=self.config).report

    def against_elasticdump(self, title: str, more: Contenders, *options: str) -> Outcome:
        ends = f"--input={self.source}", f"--output={self.dest}"
        contenders: Contenders = {OURS: partial(self.reindexd, transforms=[PRICE_SPLIT])} | more
        contenders[ELASTICDUMP] = self.rig.elasticdump(*ends, *options)
        return self.rig.race(Outcome(title, self.count), contenders, self.prepare, self.check_equal)

    def check_equal(self, label: str) -> None:
        if label not in self.digests:
            with gzip.open(self.dest) if self.dest.suffix == ".gz" else self.dest.open("rb") as lines:
                self.digests[label] = found = digest(map(loads_floats, lines))
            assert found[0] == self.count, f"{label} wrote {found[0]} documents"
            assert (
                len(set(self.digests.values())) == 1
            ), f"{' and '.join(self.digests)} wrote different documents"

    def check_transformed(self, label: str) -> None:
        assert self.report["created"] + self.report["noops"] == self.count, label
        assert self.report["noops"] or self.report["transforms"][0]["changed"], f"{label} did nothing"


def price_split(rig: Rig) -> Outcome:
    copy = FileCopy(rig, rig.documents)
    outcome = copy.against_elasticdump(
        "File to file", {PAINLESS: partial(copy.reindexd, script=PRICE_SCRIPT)}
    )
    outcome.faster(ELASTICDUMP, 25)
    outcome.faster(ELASTICDUMP, 12, PAINLESS)
    return outcome


def compressed(rig: Rig) -> Outcome:
    copy = FileCopy(rig, rig.share(5), compressed=True)
    outcome = copy.against_elasticdump("gzip file to gzip file", {}, "--fsCompress")
    outcome.faster(ELASTICDUMP)
    return outcome


def built_ins(rig: Rig) -> Outcome:
    copy = FileCopy(rig, rig.documents)
    transforms = PLAIN_TRANSFORMS | COSTLY_TRANSFORMS
    contenders: Contenders = {
        name: partial(copy.reindexd, transforms=[step]) for name, step in transforms.items()
    }
    outcome = Outcome("Each built-in transform, file to file", rig.documents)
    rig.race(outcome, contenders, copy.prepare, copy.check_transformed)
    for name in list(transforms)[1:]:
        outcome.within("price_split", 2 if name in PLAIN_TRANSFORMS else None, name)
    return outcome
