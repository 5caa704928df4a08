"""Each act takes a stage that is not open yet, causes one kind of fault, and sees Weir through it."""

from collections.abc import Callable

from ..stage import Stage
from . import backups, clock, crashes, disk, lineage, outside, rebalance, rollback

ACTS: dict[str, Callable[[Stage], None]] = {
    "crashes": crashes.in_every_state,
    "stale-lineage": lineage.stale,
    "outside-pause": outside.half_applied_pause,
    "full-disk": disk.full,
    "damaged-segment": backups.damaged_segment,
    "clock-jump": clock.jump,
    "restore": backups.restore,
    "rollback": rollback.wrong_repair,
    "rebalance": rebalance.workers_come_and_go,
}
SHORT = [act for act in ACTS if act != "rebalance"]  # Those that need no servers.
