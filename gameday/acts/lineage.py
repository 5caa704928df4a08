"""The catalog is a month old, and wrongly says that a product does not use the field that changes."""

from datetime import UTC, datetime, timedelta

from .. import shop
from ..stage import Stage
from ..waiting import expect, until

ORDERS = {"namespace": "shop", "name": "orders"}
LOOKED_UP = ["category_sales", "revenue"]


def publish(stage: Stage, product: str, fields: list[str], age: timedelta) -> None:
    """Posts the OpenLineage event of a job that makes the product from these fields."""
    schema = {"fields": [{"name": name} for name in shop.order("", stage.chance)]}
    copied = {"transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}
    columns = {name: {"inputFields": [ORDERS | {"field": name} | copied]} for name in fields}
    event = {
        "eventTime": (datetime.now(UTC) - age).isoformat(),
        "job": {"namespace": "shop", "name": f"build_{product}"},
        "inputs": [ORDERS | {"facets": {"schema": schema}}],
        "outputs": [{"namespace": "shop", "name": product, "facets": {"columnLineage": {"fields": columns}}}],
    }
    stage.weir.call("/api/v1/lineage", event)


def stale(stage: Stage) -> None:
    weir, change = stage.weir, shop.MOVED
    for product in LOOKED_UP:
        stage.config["products"][product]["inputs"]["orders"] = "lineage"
    stage.config["lineage"] = {
        "feeds": {"orders": "shop/orders"},
        "products": {product: f"shop/{product}" for product in LOOKED_UP},
    }
    stage.open()
    for product in LOOKED_UP:
        publish(stage, product, ["amount"], age=timedelta(days=30))

    incident = stage.break_feed(change, held=[*change.readers(), "revenue"])
    doubts = {p["name"]: p["doubt"] for p in weir.json("impact", "orders", change.field)["products"]}
    expect(all(doubts[product] == "stale" for product in LOOKED_UP), "lineage to be called stale", doubts)
    shown = weir.run("incident", "show", incident).stdout
    expect("stale" in shown, "the incident to say why they are held", shown)
    stage.note(f"{' and '.join(LOOKED_UP)} were held for stale lineage")
    stage.await_delivery("fulfilment")

    for product in LOOKED_UP:
        publish(stage, product, shop.USES[product]["orders"], age=timedelta())
    until("fresh lineage to clear revenue alone", lambda: weir.held() == change.readers())
    stage.await_delivery("revenue")
    stage.note("fresh lineage cleared revenue, and kept category_sales held")
    stage.repair(incident)
