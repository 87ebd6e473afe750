"""The price migration between indices, near and far."""

from functools import partial

from support.client import bulk_bodies

from .copying import ELASTICDUMP, FLOOR, NATIVE, TUNED, Copy
from .link import distant
from .results import OURS, Outcome
from .rig import Contenders, Rig, timed
from .shapes import SPLIT_PRODUCTS

ROUND_TRIP = 0.040
NEAR_THE_FLOOR = 1.05
UNTHROTTLED = f"{OURS}, fast recovery"


def local_copy(rig: Rig, count: int) -> Copy:
    return Copy(rig, rig.os3, rig.source_index(rig.os3, count), count, compared=())


def remote_copy(rig: Rig, url: str) -> Copy:
    return Copy(rig, rig.os2, rig.source_index(rig.os3, rig.documents), rig.documents, url, compared=())


def with_floor(copy: Copy) -> Contenders:
    bulks = list(bulk_bodies(copy.rig.data(SPLIT_PRODUCTS, copy.expected)))
    return copy.usual_contenders() | {FLOOR: partial(copy.floor, bulks)}


def one_cluster(rig: Rig) -> Outcome:
    copy = local_copy(rig, rig.documents)
    copy.compared = (OURS, NATIVE)
    outcome = copy.race("One cluster", with_floor(copy))
    outcome.faster(NATIVE)
    outcome.faster(TUNED)
    outcome.within(FLOOR, NEAR_THE_FLOOR)
    return outcome


def two_clusters(rig: Rig) -> Outcome:
    copy = remote_copy(rig, rig.os3.url)
    ends = f"--input={rig.os3.url}/{copy.source}", f"--output={rig.os2.url}/{copy.dest}"
    outcome = copy.race("Two clusters", with_floor(copy) | {ELASTICDUMP: rig.elasticdump(*ends)})
    for peer in (NATIVE, TUNED, ELASTICDUMP):
        outcome.faster(peer)
    outcome.within(FLOOR, NEAR_THE_FLOOR)
    return outcome


def with_recovery_unthrottled(copy: Copy) -> None:
    """By default a node copies files to new replicas at 40 MB/s, which only an operator should change."""
    limit = "indices.recovery.max_bytes_per_sec"
    copy.cluster.put("_cluster/settings", {"transient": {limit: "1gb"}})
    copy.reindexd()
    copy.cluster.put("_cluster/settings", {"transient": {limit: None}})


def replica(rig: Rig) -> Outcome:
    source = rig.source_index(rig.two_nodes, rig.documents)
    copy = Copy(rig, rig.two_nodes, source, rig.documents, replicas=1, compared=())
    contenders = copy.usual_contenders() | {UNTHROTTLED: partial(with_recovery_unthrottled, copy)}
    outcome = copy.race("Two nodes, one replica", contenders)
    outcome.faster(NATIVE, 1.7)
    outcome.faster(TUNED)
    outcome.faster(NATIVE, None, UNTHROTTLED)
    return outcome


def far_fast_link(rig: Rig) -> Outcome:
    with distant(rig.os3.url, ROUND_TRIP, 1e9) as url:
        copy = remote_copy(rig, url)
        outcome = copy.race("Source 40 ms away, 1 Gbit/s", with_floor(copy))
    outcome.faster(NATIVE, 4)
    outcome.faster(TUNED, 1.5)
    outcome.within(FLOOR, None)
    return outcome


def far_slow_link(rig: Rig) -> Outcome:
    with distant(rig.os3.url, ROUND_TRIP, 100e6) as url:
        copy = remote_copy(rig, url)
        outcome = copy.race("Source 40 ms away, 100 Mbit/s", {OURS: copy.reindexd, TUNED: copy.tuned})
    outcome.faster(TUNED, 2)
    return outcome


def full_verify(rig: Rig) -> Outcome:
    copy = local_copy(rig, rig.documents)
    contenders: Contenders = {mode: partial(copy.reindexd, verify=mode) for mode in ("counts", "full")}
    outcome = copy.race("A copy with each kind of verification", contenders)
    outcome.within("counts", 1.25, "full")
    return outcome


def checkpoints(rig: Rig) -> Outcome:
    copy = local_copy(rig, rig.documents)
    outcome = Outcome("Time spent on checkpoints", rig.documents)
    for _ in range(rig.repeats):
        copy.prepare()
        seconds = timed(lambda: outcome.add("checkpoints", copy.reindexd()["checkpoint_millis"] / 1000))
        outcome.add("the job", seconds)
        copy.finish()
        copy.check(OURS)
    outcome.within("the job", 0.02, "checkpoints")
    return outcome
