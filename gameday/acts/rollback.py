"""A wrong repair passes shadow on its author's word, is approved, and has to be taken back."""

from .. import shop
from ..stage import Stage
from ..waiting import expect

OFF_BY_ONE = """
steps:
  - move: {from: customerId, to: customer_id}
  - set: {field: customer_id, sql: customer_id + 1}
    because: the new system counts from zero
"""


def wrong_repair(stage: Stage) -> None:
    weir, change = stage.weir, shop.RENAMED
    stage.open()
    incident = stage.break_feed(change)
    stage.flow()
    passed = stage.shadow(incident, OFF_BY_ONE)
    stage.approve(passed)
    stage.await_delivery(*stage.consumers)
    wrong = {product: n for (product, kind), n in stage.check().faults.items() if kind == "changed"}
    expect("recommendations" in wrong, "the checker to see the wrong repair's records")
    stage.note(f"before the rollback the checker saw {sum(wrong.values())} wrong records")

    told = weir.json("repair", "rollback", passed["sha256"], "--reason", "the ids are off by one")
    reached = told["already_delivered"]
    expect(set(wrong) <= set(reached), f"the rollback to list {sorted(wrong)}", told)
    stage.alert("reopened")
    stage.expect_held(change.readers())
    stage.flow()
    stage.repair(incident)
    for product in reached:
        weir.run("replay", product, "--from", "start")
    stage.flow()
