"""A connector says that it is paused while one of its tasks still runs, and Weir crashes meanwhile."""

from .. import shop
from ..connector import Connector
from ..stage import Stage
from ..waiting import expect, until


def half_applied_pause(stage: Stage) -> None:
    weir, connector = stage.weir, Connector(stage.receiver)

    def await_seen(state: str, settled: bool) -> None:
        def look() -> bool:
            gate = weir.json("outside")["gates"][0]
            return bool(gate["observed"] == state and gate["settled"] == settled)

        until(f"`weir outside` to show the connector as {state}", look, every=0.3)

    stage.config["products"]["category_sales"]["gates"] = [connector.gate]
    stage.open()
    connector.task_stuck = True
    incident = stage.break_feed(stage.chance.choice([shop.MOVED, shop.NUMERIC]))
    await_seen("mixed", settled=False)
    stage.note("paged: " + stage.alert("warning", saying="task 1 is RUNNING")["title"])

    weir.kill()
    pauses = connector.pauses
    weir.start()
    until("the pause to be tried again after a crash", lambda: connector.pauses > pauses)
    connector.task_stuck = False
    await_seen("paused", settled=True)

    stage.repair(incident)
    await_seen("running", settled=True)
    expect(connector.state == "RUNNING", "the connector to be resumed", connector.state)
