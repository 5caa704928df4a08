from pages import Page
from till import cents, changed, date_of, sales

SCRIPT = "<script>alert(1)</script>"


def export(weir, *options):
    weir.run("incident", "export", "1", "-o", "page.html", *options)
    return Page((weir.folder / "page.html").read_text())


def test_the_page_tells_the_whole_story_and_stands_alone(weir, make_till):
    till = make_till(mode="observe", metrics={"takings": {"feed": "f", "sql": "sum(amount)"}})
    till.send(amount=cents, status=0)
    weir.run("incident", "ack", "1", "--note", SCRIPT)
    till.mend()
    page = export(weir)
    for part in [
        "amount",
        f"First batch{date_of(12)}.jsonl",
        f"After, in {date_of(12)}.jsonl",
        "takings is off by about +",
        "revenue got 200 changed records",
        "Approved the repair",
        SCRIPT,
    ]:
        assert part in page.text
    assert not {"img", "script", "link", "a"} & {tag for tag, _ in page.tags}


def test_values_are_masked_unless_asked_for_and_sensitive_ones_always(weir, make_till):
    def rows(day):
        return changed(sales(day), card=lambda row: f"4111-{row['id']:08}")

    till = make_till({"sensitive": ["card"]}, rows=rows)
    till.send(status=0)
    till.send(amount=lambda row: f"EUR {row['amount']}", status=1)
    values = [str(row[key]) for day in (12, 13) for row in rows(day)[:3] for key in ("email", "id", "amount")]
    masked, unmasked = export(weir).text, export(weir, "--unmasked").text
    assert [value for value in values if value in masked] == []
    assert "@aaaaaaa.aaa" in masked and f"Before, in {date_of(12)}.jsonl" in masked
    assert all(value in unmasked for value in values)
    assert "4111" not in masked + unmasked
