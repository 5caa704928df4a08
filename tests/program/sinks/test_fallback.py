from shop import break_feed, ingest, orders, repair

CONFIG = """
feeds: {orders: {}}
products:
  sales:
    inputs: {orders: [category, amount]}
    sink: {directory: out/sales}
    fallback:
      defaults: {orders: {category: unknown}}
      sink: {directory: out/degraded}
"""


def degraded(records):
    return [
        {**record, "category": "unknown", "_degraded": True, "_defaulted": ["category"]} for record in records
    ]


def test_a_held_product_gets_marked_defaults_and_later_every_real_record(weir):
    weir.write("weir.yaml", CONFIG)
    break_feed(weir)
    checkpoints = weir.products()["sales"]["checkpoints"]
    ingest(weir, 5, renamed=True, status=1)
    expected = degraded(orders(4, renamed=True) + orders(5, renamed=True))
    assert weir.delivered("degraded", "orders") == expected
    assert weir.products()["sales"]["checkpoints"] == checkpoints

    assert repair(weir).returncode == 0
    ingest(weir, 6, renamed=True)
    assert weir.delivered("sales", "orders") == [record for day in range(1, 7) for record in orders(day)]
    assert weir.delivered("degraded", "orders") == expected


def test_the_fallback_stops_at_a_change_that_no_default_covers(weir):
    weir.write("weir.yaml", CONFIG)
    break_feed(weir)
    worse = [{**record, "amount": {"value": record["amount"]}} for record in orders(5, renamed=True)]
    weir.run("ingest", "orders", weir.write("orders-2026-01-05.jsonl", worse), status=1)
    assert weir.delivered("degraded", "orders") == degraded(orders(4, renamed=True))


def test_csv_stays_csv_and_gains_the_marks(weir):
    weir.write("weir.yaml", CONFIG)
    for day in (1, 2, 3, 4):
        rows = "".join(f"{r['id']},{r['amount']},{r['category'] if day < 4 else ''}\n" for r in orders(day))
        weir.run(
            "ingest", "orders", weir.write(f"2026-01-0{day}.csv", "id,amount,category\n" + rows), status=None
        )
    [file] = (weir.folder / "out/degraded/orders").iterdir()
    assert file.read_text().splitlines()[:2] == [
        "id,amount,category,_degraded,_defaulted",
        '4000,5,unknown,true,"[""category""]"',
    ]


def test_degraded_records_may_not_share_the_products_folder(weir):
    weir.write("weir.yaml", CONFIG.replace("out/degraded", "out/sales"))
    assert "place of their own" in weir.run("status", status=2).stderr
