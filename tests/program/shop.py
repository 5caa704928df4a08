"""A small daily feed of orders, and the rename that breaks it."""


def orders(day, renamed=False, count=30):
    records = []
    for number in range(count):
        record = {"id": day * 1000 + number, "amount": 5 + number * 7 % 40}
        record["category_code" if renamed else "category"] = ["books", "games", "tools"][number % 3]
        records.append(record)
    return records


def ingest(weir, day, renamed=False, status=0, **options):
    name = weir.write(f"orders-2026-01-{day:02}.jsonl", orders(day, renamed, **options))
    return weir.run("ingest", "orders", name, status=status)


def break_feed(weir):
    """Three good days, then one with the rename."""
    for day in (1, 2, 3):
        ingest(weir, day)
    return ingest(weir, 4, renamed=True, status=1)


def repair(weir, incident="1"):
    weir.write("repair.yaml", "steps:\n  - move: {from: category_code, to: category}\n")
    trial = weir.json("repair", "test", incident, "repair.yaml")
    return weir.run(
        "approve", incident, "--sha256", trial["sha256"], "--budget", trial["backlog"], status=None
    )
