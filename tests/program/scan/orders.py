"""A steady feed of orders for scans to find changes in."""

import csv
import datetime
import io
import json

START = datetime.datetime(2025, 1, 6, tzinfo=datetime.UTC)


def order(rng, moment):
    return {
        "order_id": f"o-{rng.randrange(10**8):08}",
        "ts": int(moment.timestamp()),
        "created_at": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
        "user": {"id": rng.randrange(10**6), "country": rng.choice(["US", "DE", "FR", "BR"])},
        "zip": f"{rng.randrange(1000, 40000):05}",
        "category_code": f"c{rng.randrange(12)}",
        "status": rng.choices(["paid", "open", "refunded"], [70, 22, 8])[0],
        "amount": f"{rng.lognormvariate(3.5, 0.8):.2f}",
        "qty": rng.randint(1, 4),
        "weight": round(rng.gauss(50, 8), 3),
        "discount": rng.randint(1, 30) if rng.random() < 0.7 else None,
        "note": " ".join(rng.choices(["ring", "twice", "leave", "at", "the", "door", "back"], k=5)),
        "items": [{"sku": f"SKU-{rng.randrange(5000):04}"} for _ in range(rng.randint(1, 3))],
    }


def day(rng, number, rows):
    """The name and the records of one day."""
    midnight = START + datetime.timedelta(days=number)
    moments = (midnight + datetime.timedelta(seconds=86400 * i // rows) for i in range(rows))
    return f"{midnight:%Y-%m-%d}", [order(rng, moment) for moment in moments]


def as_csv(rows, **dialect):
    out = io.StringIO()
    columns = [key for key, value in rows[0].items() if not isinstance(value, dict | list)]
    writer = csv.DictWriter(out, columns, extrasaction="ignore", lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def headline(finding):
    """A finding as scenarios spell it: `breaking field_renamed old -> new`."""
    words = [
        finding["severity"],
        finding["kind"],
        finding["field"],
        "to" in finding and "-> " + finding["to"],
    ]
    return " ".join(word for word in words if word)
