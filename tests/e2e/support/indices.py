"""Looking at an index's definition, and jobs between two indices."""

from typing import Any

from .client import Cluster, escape
from .fault_proxy import Fault
from .loopback import Reply

TUNED = {"index.number_of_replicas": "0", "index.refresh_interval": "-1"}


def job_of(source: str, dest: str, create: Any = None, **keys: Any) -> dict[str, Any]:
    """`source_keys` and `dest_keys` go into those objects, and other keywords to the top level."""
    source_keys, dest_keys = keys.pop("source_keys", {}), keys.pop("dest_keys", {})
    dest_keys = dest_keys | ({"create": create} if create else {})
    return {"source": {"index": source} | source_keys, "dest": {"index": dest} | dest_keys} | keys


def mapped(**properties: Any) -> dict[str, Any]:
    """A mapping, where a bare word is a field's type."""
    return {
        "properties": {name: {"type": of} if isinstance(of, str) else of for name, of in properties.items()}
    }


def mapping_of(cluster: Cluster, index: str) -> Any:
    return next(iter(cluster.get(f"{escape(index)}/_mapping").values()))["mappings"]


def settings_of(cluster: Cluster, index: str) -> Any:
    return next(iter(cluster.get(f"{escape(index)}/_settings?flat_settings=true").values()))["settings"]


def tuning_of(cluster: Cluster, index: str) -> dict[str, str | None]:
    settings = settings_of(cluster, index)
    return {key: settings.get(key) for key in TUNED}


def is_blocked(cluster: Cluster, index: str) -> bool:
    return bool(settings_of(cluster, index).get("index.blocks.write") == "true")


def holders(cluster: Cluster, alias: str) -> dict[str, Any]:
    """{index: the alias's properties there}"""
    found = cluster.get(f"{cluster.prefix}*/_alias").items()
    return {index: of["aliases"][alias] for index, of in found if alias in of["aliases"]}


def answer(value: Any) -> Fault:
    """For a proxy that stands in for a plugin which the test servers lack."""
    return lambda request, forward: Reply.of(200, value)
