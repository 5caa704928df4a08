"""The server's clock leaps days ahead during an incident, and then further back than it began."""

import time
from datetime import datetime
from pathlib import Path

from .. import shop
from ..connector import Connector
from ..stage import Stage
from ..waiting import CannotRun, until

DAY = 86400


def set_clock(stage: Stage, offset: int) -> None:
    draft = stage.folder / "clock.new"
    draft.write_text(f"{offset:+}\n")
    draft.replace(stage.folder / "clock")


def await_stamp(stage: Stage, offset: int) -> None:
    def stamped() -> bool:
        feeds = {feed["name"]: feed for feed in stage.weir.call("/v1/status")["feeds"]}
        arrived = feeds["orders"]["last_batch"]["arrived"]
        return abs(datetime.fromisoformat(arrived).timestamp() - time.time() - offset) < 3600

    until("a batch to be stamped with the wrong time", stamped)
    stage.note(f"batches were stamped {offset / DAY:+.0f} days from the true time")


def jump(stage: Stage) -> None:
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        raise CannotRun("it needs libfaketime; run scripts/install-packages game-day")
    weir, connector = stage.weir, Connector(stage.receiver)
    set_clock(stage, 0)
    weir.env |= {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(stage.folder / "clock"),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    stage.config["retention"] = {"age": "1d"}
    stage.config["products"]["category_sales"]["gates"] = [connector.gate]
    stage.open()
    change = stage.chance.choice([shop.MOVED, shop.NUMERIC])
    incident = stage.break_feed(change)

    ahead = stage.chance.randint(2, 400) * DAY
    stage.load.stop()  # So that the held batches share no segment with younger ones.
    set_clock(stage, ahead)
    stage.alert("retention_blocked")  # By the clock, they are old enough to go.
    stage.load.start()
    await_stamp(stage, ahead)
    stage.await_delivery("fulfilment")
    stage.expect_held(change.readers())

    # Retries and checks that are scheduled now will lie far in the future.
    stage.pager.down = True
    passed = stage.shadow(incident)
    until("an alert to fail", lambda: stage.pager.refused >= 2)
    behind = -stage.chance.randint(2, 400) * DAY
    set_clock(stage, behind)
    await_stamp(stage, behind)
    stage.pager.down = False
    stage.alert("awaiting_approval")
    connector.state = "RUNNING"
    until("a connector that was resumed by hand to be paused again", lambda: connector.state == "PAUSED")
    stage.await_delivery("fulfilment")

    stage.approve(passed)
    stage.await_state(incident, "resolved")
