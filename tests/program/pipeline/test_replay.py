import pytest
from harness import FAR_YEAR
from reference import ON_CATEGORY, moved, numeric, sha256


def resend(shop, records, replaces, name="corrected.jsonl", status=1):
    result = shop.weir.json(
        "ingest", "orders", shop.weir.write(name, records), "--replaces", replaces, status=status
    )
    return result["shadow"]


def generation(weir, product, number):
    return [
        path.name.split("-", 2)[2] for path in sorted(weir.folder.glob(f"out/{product}/orders/{number:04}-*"))
    ]


def test_a_resend_takes_the_originals_place(shop, weir):
    shop.send(moved, status=1)
    shop.send(status=1)
    before = shop.snapshot()
    assert not resend(shop, [numeric(record) for record in shop.orders[3:6]], "orders-002.jsonl")["passed"]
    report = resend(shop, shop.orders[3:6], "orders-002.jsonl", name="orders-002.jsonl")
    assert (report["passed"], report["backlog"]) == (True, 18)
    assert report["sha256"] == sha256(weir.folder / "orders-002.jsonl")
    assert len(report["already_delivered"]) == 5
    assert weir.json("repair", "test", "1", "orders-002.jsonl")["sha256"] == report["sha256"]
    assert shop.snapshot() == before
    assert shop.approve(report)["replayed"] == 18
    assert shop.send()["findings"] == []
    assert shop.got("recommendations") == shop.orders
    assert shop.got("revenue")[3] == moved(shop.orders[3])
    weir.run("replay", "revenue", "--from", "orders-002.jsonl")
    assert shop.got("revenue")[12:] == shop.orders[3:]


def test_one_backfill_covers_several_batches(shop):
    shop.send(moved, status=1)
    shop.send_customer(status=1)
    shop.send(moved, status=1)
    assert not resend(shop, shop.orders[3:6], "orders-002.jsonl", name="part.jsonl")["passed"]
    report = resend(shop, shop.orders[3:], "orders-002.jsonl..orders-003.jsonl")
    assert shop.approve(report)["replayed"] == 19
    shop.send()
    assert all(shop.got(name) == shop.orders for name in ON_CATEGORY)


def test_a_resend_for_each_bad_batch_is_approved_together(shop):
    shop.send(moved, status=1)
    shop.send(moved, status=1)
    resend(shop, shop.orders[3:6], "orders-002", name="a.jsonl")
    report = resend(shop, shop.orders[6:], "orders-003", name="b.jsonl")
    assert [one["batch"] for one in report["resends"]] == ["b.jsonl", "a.jsonl"]
    shop.approve(report)
    assert shop.got("recommendations") == shop.orders


def test_a_backfill_never_gives_a_held_product_a_record_twice(shop):
    shop.send(moved, status=1)
    report = resend(shop, shop.orders, "orders-001.jsonl..orders-002.jsonl")
    assert "would give it again" in report["problems"][0]


def test_a_correction_with_no_incident_needs_approval_too(shop, weir):
    corrected = [record | {"amount": "30.50"} if n == 0 else record for n, record in enumerate(shop.orders)]
    report = resend(shop, corrected, "orders-001.jsonl", status=0)
    assert shop.approve(report)["replayed"] == 0
    assert shop.got("revenue") == shop.orders
    weir.run("replay", "revenue", "--from", "start")
    assert shop.got("revenue") == shop.orders + corrected


def test_replay_delivers_repaired_history_under_a_new_generation(shop, weir):
    shop.send(moved, status=1)
    assert "weir incident show 1" in weir.run("replay", "category_sales", "--from", "start", status=1).stderr
    shop.approve(shop.shadow("1"))
    assert weir.json("replay", "revenue", "--from", "start")["replayed"] == 6
    assert shop.got("revenue")[6:] == shop.orders
    weir.run("ingest", "orders", shop.write(moved), "--name", f"{FAR_YEAR}-01-02.jsonl")
    weir.run("replay", "revenue", "--from", f"{FAR_YEAR}-01-01T00:00:00Z")
    assert generation(weir, "revenue", 3) == [f"{FAR_YEAR}-01-02.jsonl"]
    weir.run("replay", "revenue", "--from", "yesterday", status=2)


def test_a_retired_repair_keeps_its_range(shop, weir):
    shop.send(moved, status=1)
    shop.approve(shop.shadow("1"))
    shop.send()
    assert weir.json("repair", "retire", "1")["through"] == "orders-003.jsonl"
    weir.run("replay", "recommendations", "--from", "start")
    assert shop.got("recommendations") == shop.orders * 2
    shop.send(moved, status=1)
    assert (shop.states(), weir.held()) == (["contained"], ON_CATEGORY)
    assert [repair["status"] for repair in weir.json("repair", "list")["repairs"]] == ["retired"]


def test_a_rollback_reopens_the_incident(shop, weir):
    shop.send(moved, status=1)
    report = shop.shadow("1")
    shop.approve(report)
    result = weir.json("repair", "rollback", report["sha256"][:12], "--reason", "wrong field")
    assert (result["status"], shop.states(), weir.held()) == ("rolled_back", ["contained"], ON_CATEGORY)
    assert set(ON_CATEGORY) <= set(result["already_delivered"])
    shop.send(moved, status=1)
    shop.approve(report, status=1)
    assert shop.approve(shop.shadow("1"))["replayed"] == 9
    assert shop.got("recommendations") == shop.orders


def test_a_second_change_behind_a_repair_is_caught(shop, weir):
    shop.send(moved, status=1)
    shop.approve(shop.shadow("1"))
    [finding] = shop.send(lambda record: moved(record) | {"category": {"code": 7}}, status=1)["findings"]
    assert (finding["kind"], finding["field"]) == ("type_changed", "category_code")
    assert shop.got("recommendations") == shop.orders[:6]


def test_an_interrupted_replay_is_resumed(shop, weir):
    shop.send(moved, status=1)
    report = shop.shadow("1")
    weir.run("resume", "1", status=1)
    (weir.folder / "out/recommendations").rename(weir.folder / "elsewhere")
    weir.write("out/recommendations", "a file where the folder was")
    result = shop.approve(report, status=2)
    assert (result["state"], result["replayed"]) == ("replaying", 6)
    (weir.folder / "out/recommendations").unlink()
    (weir.folder / "elsewhere").rename(weir.folder / "out/recommendations")
    result = weir.json("resume", "1")
    assert (result["state"], result["replayed"]) == ("resolved", 9)
    assert all(shop.got(name) == shop.orders for name in ON_CATEGORY)
    assert (
        weir.run("resume", "1").stdout == "Incident 1 was resolved already, so there is nothing to resume.\n"
    )


def test_a_change_with_no_inverse_points_to_a_resend(shop, weir):
    for _ in range(2):
        shop.send(lambda record: record | {"amount": None}, status=1)
    last = weir.run("repair", "draft", "1", "-o", "r.yaml").stdout.splitlines()[-1]
    assert last == "Next: weir ingest orders CORRECTED_FILE --replaces orders-002.jsonl..orders-003.jsonl"
    weir.write("CORRECTED_FILE", shop.orders[3:])
    shop.approve(weir.json(*last.split()[2:], status=1)["shadow"])
    assert shop.got("revenue") == shop.orders


def test_a_resend_that_lacks_most_records_fails(shop):
    shop.send(moved, count=10, status=1)
    assert "0 records in place of 10" in resend(shop, [], "orders-002.jsonl")["problems"][0]


@pytest.mark.parametrize("second_by", ["approve", "accept"])
def test_a_backfill_over_two_incidents_settles_both(shop, weir, second_by):
    shop.send(moved, status=1)
    shop.send(moved, numeric, status=1)
    [second] = shop.approve(resend(shop, shop.orders[3:], "orders-002..orders-003"))["other_incidents"]
    assert second["state"] == "awaiting_approval"
    weir.run(
        *(second["next"].split()[1:] if second_by == "approve" else ["accept", "2", "--reason", "resent"])
    )
    shop.send()
    assert shop.got("category_sales") == shop.orders
