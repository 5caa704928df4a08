"""The server is killed in every state of an incident, and in the middle of an approval."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

from .. import shop
from ..stage import Stage
from ..waiting import Unmet, expect


def crash_while(stage: Stage, incident: str, state: str, held: list[str]) -> None:
    stage.flow()
    stage.expect_state(incident, state)
    time.sleep(stage.chance.uniform(0, 0.1))
    stage.weir.crash()
    stage.flow()
    stage.expect_state(incident, state)
    stage.expect_held(held)


def in_every_state(stage: Stage) -> None:
    weir = stage.weir
    first, second = stage.chance.sample([shop.MOVED, shop.RENAMED], 2)  # Both hold the webhook's product.
    stage.open()
    weir.crash()

    incident = stage.break_feed(first)
    crash_while(stage, incident, "contained", first.readers())
    passed = stage.shadow(incident)
    crash_while(stage, incident, "awaiting_approval", first.readers())
    stage.webhook.down = True  # A replay cannot end while one of its receivers is away.
    stage.approve(passed)
    crash_while(stage, incident, "replaying", [])
    stage.webhook.down = False
    stage.await_state(incident, "resolved")
    crash_while(stage, incident, "resolved", [])
    stage.note("killed with no incident, and while contained, awaiting_approval, replaying and resolved")
    opened = stage.pager.alerts("opened")
    expect(len(opened) == 1, "one page for one incident, however many crashes", opened)

    incident = stage.break_feed(second)
    passed = stage.shadow(incident)
    with ThreadPoolExecutor() as pool:
        approval = pool.submit(stage.approve, passed)
        time.sleep(stage.chance.uniform(0, 0.15))
        weir.kill()
        with contextlib.suppress(Unmet):  # The command may lose its server.
            approval.result()
    weir.start()
    state = weir.incident(incident)["state"]
    stage.note(f"killed at a random moment of an approval, which left it {state}")
    if state == "awaiting_approval":
        stage.expect_held(second.readers())
        stage.approve(passed)
    stage.await_state(incident, "resolved")
    approvals = [event for event in weir.incident(incident)["audit"] if event["type"] == "approved"]
    expect(len(approvals) == 1, "one approval in the audit trail", approvals)
