"""The catalogue does not grow with a stream for ever, and what rests on it still works."""

import shop
from peers import eventually
from serving import Server


def configure(weir, retention):
    weir.write(
        "weir.yaml",
        f"""
        retention: {retention}
        feeds: {{orders: {{}}}}
        products: {{sales: {{inputs: {{orders: [category]}}, sink: {{directory: out/sales}}}}}}
        """,
    )


def rows_once_all_expired(weir):
    def rows():
        weir.run("check", status=None)
        batches = weir.json("feed", "show", "orders", "--limit", "100")["batches"]
        return all(batch["expired"] for batch in batches) and [
            batch["sequence"] for batch in reversed(batches)
        ]

    return eventually(rows)


def test_files_and_keys_still_land_once_after_the_other_rows_have_gone(weir):
    configure(weir, "{size: 1}")
    shop.ingest(weir, 1)
    with Server(weir) as server:
        for day in range(2, 12):
            server.push("orders", shop.orders(day), key="five" if day == 5 else None)
    assert rows_once_all_expired(weir) == [1, 5, 11]

    shop.ingest(weir, 1)
    with Server(weir) as server:
        assert server.push("orders", shop.orders(5), key="five")["repeated"]
    assert len(weir.delivered("sales", "orders")) == 11 * 30
    assert "retention has removed" in weir.run("replay", "sales", "--from", "2026-01-02", status=1).stderr

    configure(weir, "{size: 1, keys: 1d}")
    assert rows_once_all_expired(weir) == [1, 5, 11]
    configure(weir, "{size: 1, keys: 1ms}")
    assert rows_once_all_expired(weir) == [1, 11]


def test_an_old_incident_still_names_its_batches(weir):
    configure(weir, "{size: 1}")
    with Server(weir) as server:
        for day in range(1, 7):
            server.push("orders", shop.orders(day, renamed=day > 3))
    eventually(lambda: weir.run("check", status=None) and weir.held())
    shop.repair(weir)
    before = weir.json("incident", "show", "1")
    with Server(weir) as server:
        for day in range(7, 11):
            server.push("orders", shop.orders(day, renamed=True))
    assert rows_once_all_expired(weir) == [4, 6, 10]
    after = weir.json("incident", "show", "1")
    assert (after["began"], after["last_seen"]) == (before["began"], before["last_seen"])
    assert len(weir.delivered("sales", "orders")) == 10 * 30
