"""Shadow passes a repair on evidence, and says which."""

import datetime
import json
import random
import re
import zoneinfo
from decimal import Decimal

import pytest
import yaml
from mending import Feed, converted, each, grades, renamed


def cents(r, middle=3, spread=0.5):
    return Decimal(round(r.lognormvariate(middle, spread) * 100)) / 100


def flights(day):
    r = random.Random(day)
    return [{"id": day * 1000 + n, "minutes": round(r.lognormvariate(4.8, 0.6))} for n in range(200)]


def orders(day, spread=0.5):
    r = random.Random(day)
    return [
        {"id": day * 1000 + n, "app": r.choice(["web", "ios", "till"]), "amount": cents(r, spread=spread)}
        for n in range(300)
    ]


def wide_orders(day):
    return orders(day, spread=1.8)


def steps(*listed):
    return yaml.safe_dump({"steps": list(listed)})


def uncommented(draft):
    """The draft with its first candidate uncommented."""
    first = draft.split("# Or this.")[0]
    return re.sub(r"(?m)^  # (- |  when: )", r"  \1", first)


def in_cents(where=lambda row: True):
    return converted("amount", lambda amount: int(amount * 100), where)


def by_chance(share):
    return lambda row: random.Random(row["id"]).random() < share


@pytest.mark.parametrize("factor", ["60", "1024", "91.44", "0.0125", "-1", "3600"])
def test_the_last_digits_tell_the_factor(weir, factor):
    feed = Feed(weir, flights)
    feed.send(converted("minutes", lambda minutes: minutes * Decimal(factor)))
    assert grades(feed.mend()) == {"minutes": "statistical"}
    assert feed.has_the_truth()


def test_another_factor_is_evidence_against_whatever_the_author_says(weir):
    feed = Feed(weir, flights)
    feed.send(converted("minutes", lambda minutes: minutes * 60))
    step = {"scale": {"field": "minutes", "by": 0.01, "decimals": 0}, "because": "I asked", "lossy": True}
    report = feed.shadow(steps(step))
    assert (report["passed"], grades(report)) == (False, {"minutes": "against"})
    assert "multiplied by 60, not multiplied by 100" in report["problems"][0]


def test_a_rounded_conversion_is_undone_exactly(weir):
    feed = Feed(weir, flights)
    feed.send(converted("minutes", lambda minutes: round(Decimal(minutes) / 60, 2)))
    assert feed.mend()["passed"]
    assert feed.has_the_truth()


def test_digits_that_the_producer_dropped_are_not_made_up(weir):
    feed = Feed(weir, orders)
    feed.send(converted("amount", lambda amount: round(amount) * 100))
    assert feed.draft()["steps"] == 0
    assert not feed.shadow(steps({"scale": {"field": "amount", "by": 0.01}}))["passed"]


def test_the_stray_digits_of_binary_arithmetic_are_no_loss(weir):
    feed = Feed(weir, orders)
    feed.send(converted("amount", lambda amount: float(amount) * 100))
    assert "rounds" not in feed.mend()["evidence"][0]
    assert feed.has_the_truth()


def test_a_step_for_all_fails_when_only_some_changed(weir):
    feed = Feed(weir, orders)
    feed.send(in_cents(by_chance(0.95)))
    report = feed.shadow(steps({"scale": {"field": "amount", "by": 0.01}, "because": "all in cents"}))
    assert grades(report) == {"amount": "against"}


def test_the_draft_names_the_producer_that_changed(weir):
    feed = Feed(weir, lambda day: orders(day, spread=1.2))
    change = in_cents(lambda row: row["app"] == "ios")
    feed.send(change)
    assert feed.mend()["steps"] == ["scale amount by 0.01 when app = 'ios'"]
    feed.send(change)
    assert feed.has_the_truth()


def test_without_evidence_the_draft_asks_and_its_candidate_needs_a_reason(weir):
    feed = Feed(weir, wide_orders)
    feed.send(in_cents(by_chance(0.5)))
    draft = feed.draft()
    assert draft["steps"] == 0
    assert "Ask the producer: Which records" in draft["unrepaired"][0]
    assert not re.search("because|lossy", draft["text"])
    [step] = yaml.safe_load(uncommented(draft["text"]))["steps"]
    report = feed.shadow(steps(step))
    assert (report["passed"], grades(report)) == (False, {"amount": "none"})
    assert "`because: TEXT`" in report["problems"][0]


def test_a_reason_passes_a_step_that_the_data_cannot_prove(weir):
    def temperatures(day):
        r = random.Random(day)
        return [{"id": day * 1000 + n, "celsius": Decimal(r.randrange(150, 260)) / 10} for n in range(200)]

    feed = Feed(weir, temperatures)
    feed.send(converted("celsius", lambda celsius: str(celsius * 9 / 5 + 32)))
    step = {"set": {"field": "celsius", "sql": "round((celsius - 32) / 1.8, 1)"}}
    assert not feed.shadow(steps(step))["passed"]
    [evidence] = feed.mend(steps(step | {"because": "their notice says Fahrenheit"}))["evidence"]
    assert (evidence["grade"], evidence["because"]) == ("none", "their notice says Fahrenheit")
    assert feed.has_the_truth()
    assert feed.repairs()[0]["evidence"] == [evidence]


def test_a_small_shift_of_large_numbers_is_not_taken_for_a_factor(weir):
    def visits(day):
        r = random.Random(day)
        return [{"id": day * 1000 + n, "customer": r.randrange(10_000, 60_000)} for n in range(200)]

    def change(rows):
        return renamed(customer="client")(converted("customer", lambda number: number - 1)(rows))

    feed = Feed(weir, visits)
    feed.send(change)
    feed.send(change)
    move = {"move": {"from": "client", "to": "customer"}}
    shift = {"set": {"field": "customer", "sql": "customer + 1"}}
    assert grades(feed.shadow(steps(move, shift))) == {"customer": "none"}
    assert feed.mend(steps(move, shift | {"because": "they count from zero now"}))["passed"]
    feed.send(change)
    assert feed.has_the_truth()


def test_an_identity_tells_which_records_changed(weir):
    def lines(day):
        r = random.Random(day)
        rows = [
            {"id": day * 1000 + n, "price": cents(r, spread=1.8), "count": r.randint(1, 9)}
            for n in range(300)
        ]
        return [row | {"amount": row["price"] * row["count"]} for row in rows]

    feed = Feed(weir, lines)
    feed.send(in_cents(by_chance(0.5)))
    [evidence] = feed.mend()["evidence"]
    assert evidence["grade"] == "exact"
    assert "count * price" in evidence["reason"]
    assert feed.has_the_truth()


def accounts(day):
    """The same 80 rows each day, with two columns that nothing else tells apart."""
    r = random.Random(0)
    rows = [
        {"id": f"a{n}", "low": r.randrange(1000, 9999), "high": r.randrange(1000, 9999)} for n in range(80)
    ]
    return [row | {"day": day} for row in rows]


def test_keys_that_were_seen_before_tell_which_field_is_which(weir):
    feed = Feed(weir, accounts)
    feed.send(renamed(low="y", high="x"))
    crossed = steps(
        {"move": {"from": "x", "to": "low"}}, {"move": {"from": "y", "to": "high"}, "because": "sure"}
    )
    assert grades(feed.shadow(crossed)) == {"low": "against", "high": "against"}
    assert grades(feed.mend()) == {"low": "exact", "high": "exact"}
    assert feed.has_the_truth()


def test_keys_show_a_change_of_meaning_behind_a_rename(weir):
    feed = Feed(weir, accounts)
    feed.send(lambda rows: renamed(low="low_gross")(converted("low", lambda net: round(net * 1.04))(rows)))
    assert feed.draft()["steps"] == 0
    assert grades(feed.shadow(steps({"move": {"from": "low_gross", "to": "low"}}))) == {"low": "against"}


def test_times_that_have_moved_on_under_a_reused_key_are_no_factor(weir):
    def readings(day):
        return [{"slot": f"s{day % 3}-{n}", "ts": 1_700_000_000 + day * 86400 + n} for n in range(60)]

    feed = Feed(weir, readings)
    feed.send(converted("ts", lambda seconds: seconds * 1000))
    assert grades(feed.mend()) == {"ts": "exact"}
    assert feed.has_the_truth()


def transfers(day):
    r = random.Random(day)
    return [
        {"id": day * 1000 + n, "src": r.randrange(1000, 9999), "dst": r.randrange(1000, 9999)}
        for n in range(200)
    ]


def test_a_columns_place_pairs_alike_ones(weir):
    feed = Feed(weir, transfers, ending="csv")
    feed.send(renamed(src="payer", dst="payee"))
    crossed = steps({"move": {"from": "payee", "to": "src"}}, {"move": {"from": "payer", "to": "dst"}})
    assert not feed.shadow(crossed)["passed"]
    assert grades(feed.mend()) == {"src": "statistical", "dst": "statistical"}
    assert feed.has_the_truth()


def test_alike_fields_without_a_place_are_left_to_a_person(weir):
    feed = Feed(weir, transfers)
    feed.send(renamed(src="payer", dst="payee"))
    draft = feed.draft()
    assert draft["steps"] == 0
    for pair in ("payer, to: src", "payee, to: src", "payer, to: dst", "payee, to: dst"):
        assert f"  # - move: {{from: {pair}}}" in draft["text"]
    moves = [
        {"move": {"from": new, "to": old}, "because": "asked"}
        for old, new in [("src", "payer"), ("dst", "payee")]
    ]
    assert grades(feed.mend(steps(*moves))) == {"src": "none", "dst": "none"}
    assert feed.has_the_truth()


def test_categories_of_equal_share_are_left_to_a_person(weir):
    def rows(day):
        r = random.Random(day)
        return [{"id": day * 1000 + n, "side": r.choice(["Buy", "Sell"])} for n in range(300)]

    feed = Feed(weir, rows)
    feed.send(converted("side", {"Buy": "long", "Sell": "neutral"}.get))
    assert feed.draft()["steps"] == 0
    assert grades(feed.shadow(uncommented(feed.draft()["text"]))) == {"side": "none"}


def test_rounding_a_price_needs_lossy(weir):
    feed = Feed(weir, lambda day: converted("amount", "{:.2f}".format)(orders(day)))
    feed.send(converted("amount", lambda amount: Decimal(amount + "4")))
    assert feed.draft()["steps"] == 0
    step = {"cast": {"field": "amount", "to": "string", "decimals": 2}, "because": "the third is noise"}
    assert "loses digits in 300 values" in feed.shadow(steps(step))["problems"][0]
    assert feed.mend(steps(step | {"lossy": True}))["passed"]
    assert feed.has_the_truth()


def test_shadow_says_that_it_rounds_a_time(weir):
    def events(day):
        return [{"id": day * 1000 + n, "ts": 1767571200 + day * 86400 + n * 401} for n in range(200)]

    feed = Feed(weir, events)
    feed.send(converted("ts", lambda ts: ts * 1000 + ts % 997))
    shown = weir.run("repair", "test", "1", weir.write("r.yaml", feed.draft()["text"].encode())).stdout
    assert "exact" in shown
    assert "rounds 200 values to the resolution that the field always had" in shown
    assert feed.mend()["evidence"][0]["rounds"]
    assert feed.has_the_truth()


@pytest.mark.parametrize("spell", [float, lambda digits: int(float(digits))])
def test_ids_that_went_through_a_float_are_not_cast_back(weir, spell):
    def rows(day):
        r = random.Random(day)
        return [{"ref": str(r.randrange(10**17, 10**18))} for _ in range(100)]

    feed = Feed(weir, rows)
    feed.send(converted("ref", spell))
    assert "floating-point" in feed.draft()["unrepaired"][0]
    assert grades(feed.shadow(steps({"cast": {"field": "ref", "to": "string"}}))) == {"ref": "against"}


def test_times_without_their_seconds_are_not_passed_as_the_old_ones(weir):
    def rows(day):
        return [
            {"at": f"2026-01-{day + 5:02} {n // 9:02}:{n * 7 % 60:02}:{n * 13 % 60:02}"} for n in range(200)
        ]

    feed = Feed(weir, rows)
    feed.send(converted("at", lambda at: f"{at[8:10]}/{at[5:7]}/{at[:4]} {at[11:16]}"))
    assert "only to the minute" in feed.draft()["unrepaired"][0]


def test_overwriting_a_good_value_needs_lossy(weir):
    feed = Feed(weir, orders)
    both = each(lambda row: row | {"amount": Decimal("19.99")}, lambda row: row["id"] % 100 == 0)
    feed.send(lambda rows: both(renamed(amount="total")(rows)))
    move = {"move": {"from": "total", "to": "amount"}}
    assert "overwrites 3 good values" in feed.shadow(steps(move))["problems"][0]
    assert feed.mend(steps(move | {"lossy": True}))["passed"]


def with_honest_copies(day):
    rows = orders(day)
    return rows[:100] + rows[40:44] + rows[100:]


@pytest.mark.parametrize("double", [lambda rows: rows * 2, lambda rows: [row for row in rows for _ in "abc"]])
def test_dedupe_keeps_the_copies_that_a_feed_honestly_has(weir, double):
    feed = Feed(weir, with_honest_copies)
    feed.send(double)
    assert "honest copies" in feed.shadow(steps({"dedupe": {}}))["problems"][0]
    assert grades(feed.mend()) == {None: "exact"}
    feed.send()
    assert feed.has_the_truth()


def test_no_reason_quotes_a_sensitive_value(weir):
    config = "feeds: {f: {sensitive: [amount, app]}}\nproducts: {p: {inputs: {f: '*'}}}\n"
    feed = Feed(weir, orders, config=config)
    feed.send(in_cents(lambda row: row["app"] == "ios"))
    draft = feed.draft()
    assert draft["steps"] == 0
    assert not re.search(r"ios|abs\(amount\)", draft["text"])


def one_field(make, count=300):
    def rows(day):
        r = random.Random(day)
        return [{"id": day * 1000 + n, "v": make(r, day)} for n in range(count)]

    return rows


def test_a_move_is_not_proved_when_the_level_has_shifted(weir):
    feed = Feed(weir, one_field(lambda r, day: cents(r), 1000))
    feed.send(
        lambda rows: renamed(v="v_gross")(converted("v", lambda net: round(net * Decimal("1.19"), 2))(rows))
    )
    assert "times their usual size" in feed.draft()["unrepaired"][0]


def test_an_offset_is_no_rounding(weir):
    feed = Feed(weir, orders)
    feed.send(in_cents())
    offset = {"set": {"field": "amount", "sql": "round(amount / 100 + 0.01, 2)"}}
    assert grades(feed.shadow(steps(offset))) == {"amount": "none"}


@pytest.mark.parametrize(("first_year", "restored"), [(1940, False), (1975, True)])
def test_two_digits_of_a_year_must_leave_one_century(weir, first_year, restored):
    feed = Feed(
        weir,
        one_field(
            lambda r, day: f"{r.randint(first_year, 2000)}-{r.randint(1, 12):02}-{r.randint(1, 28):02}"
        ),
    )
    feed.send(converted("v", lambda date: f"{date[5:7]}/{date[8:]}/{date[2:4]}"))
    assert feed.mend()["passed"] == feed.has_the_truth() == restored


@pytest.mark.parametrize("hours", [0, -5, 1])
def test_a_time_that_loses_its_zone_must_keep_its_hours(weir, hours):
    start = datetime.datetime(2026, 1, 5)
    feed = Feed(
        weir, one_field(lambda r, day: f"{start + datetime.timedelta(day, r.randrange(86400)):%FT%TZ}")
    )
    shift = datetime.timedelta(hours=hours)
    feed.send(converted("v", lambda time: str(datetime.datetime.fromisoformat(time[:-1]) + shift)))
    assert feed.mend()["passed"] == feed.has_the_truth() == (hours == 0)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York"])
def test_a_named_zone_must_restore_the_hours_across_a_change_of_the_clocks(weir, zone):
    start = datetime.datetime(2026, 3, 16)
    feed = Feed(
        weir, one_field(lambda r, day: f"{start + datetime.timedelta(day, r.randrange(86400)):%FT%TZ}")
    )
    berlin = zoneinfo.ZoneInfo("Europe/Berlin")
    feed.send(
        converted("v", lambda time: f"{datetime.datetime.fromisoformat(time).astimezone(berlin):%F %T}")
    )
    step = {"field": "v", "from": "%F %T", "from_zone": zone, "to": "rfc3339", "to_zone": "UTC"}
    result = feed.mend(steps({"reformat_time": step}))
    assert result["passed"] == feed.has_the_truth() == (zone == "Europe/Berlin")


@pytest.mark.parametrize("names", [{"yes": "Y", "no": "N"}, {"success": "OK", "failure": "ERROR"}])
def test_spelling_pairs_categories_whose_shares_have_turned(weir, names):
    feed = Feed(weir, one_field(lambda r, day: r.choices(list(names), [70, 30] if day < 12 else [30, 70])[0]))
    feed.send(converted("v", names.get))
    assert feed.mend()["passed"]
    assert feed.has_the_truth()


def test_categories_that_were_merged_are_not_mapped_back(weir):
    feed = Feed(weir, one_field(lambda r, day: r.choices(["paid", "open", "void"], [78, 20, 2])[0]))
    feed.send(converted("v", {"paid": "done", "open": "wait", "void": "done"}.get))
    assert feed.draft()["steps"] == 0


def test_json_text_must_spell_its_letters_as_it_did(weir):
    feed = Feed(
        weir,
        one_field(lambda r, day: json.dumps({"city": r.choice(["Orléans", "Lyon"])}, ensure_ascii=False)),
    )
    feed.send(converted("v", json.loads))
    assert "beyond ASCII" in feed.draft()["unrepaired"][0]


@pytest.mark.parametrize(("decimals", "restored"), [(30, True), (12, False)])
def test_computed_numbers_must_keep_all_their_decimals(weir, decimals, restored):
    feed = Feed(weir, one_field(lambda r, day: Decimal(repr(r.lognormvariate(3, 0.3)))))
    feed.send(converted("v", lambda number: Decimal(f"{number / 100:.{decimals}f}".rstrip("0"))))
    assert feed.mend()["passed"] == feed.has_the_truth() == restored
