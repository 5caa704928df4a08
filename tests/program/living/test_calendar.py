import pytest
from till import changed, date_of, renamed, sales

EASTER = f"{date_of(20)}..{date_of(23)}"


def loud(result):
    return [finding["kind"] for finding in result["findings"] if finding["severity"] != "info"]


def live_through(till, days):
    """Each day's file comes the next morning."""
    for day in days:
        till.at(day + 1)
        till.day = day
        assert loud(till.send(status=0)) == []


@pytest.mark.parametrize("every", [{}, {"every": "1d"}])
def test_easter_is_not_a_feed_that_has_stopped(weir, make_till, every):
    till = make_till({"calendar": [EASTER]} | every)
    live_through(till, range(12, 19))  # The file of the day before Easter is due on Good Friday.
    for day in range(20, 25):
        till.at(day, hour=5)
        assert weir.json("check")["findings"] == []
        assert weir.json("gate", "revenue")["notes"] == []
    till.at(22)
    assert "excuses lateness and volume today" in weir.run("status").stdout
    assert till.told() == []

    till.at(26, hour=12)
    assert loud(weir.json("check")) == ["stale"]
    assert "the feed has stopped" in weir.json("status")["feeds"][0]["late"]


def test_without_a_calendar_it_is(weir, make_till):
    till = make_till()
    live_through(till, range(12, 19))
    till.at(23)
    assert loud(weir.json("check")) == ["stale"]


def test_a_peak_is_excused_and_teaches_nothing(make_till):
    till = make_till({"calendar": [f"{date_of(12)}..{date_of(21)}"]})
    till.config["products"]["strict"] = {
        "inputs": {"f": "*"},
        "severity": [{"kind": "volume_changed", "severity": "breaking"}],
    }
    till.save()
    for day in range(12, 22):
        [note] = till.send(sales(day, 990), status=0)["findings"]
        assert (note["kind"], note["severity"]) == ("volume_changed", "info")
        assert "the calendar excuses" in note["message"]
    assert till.send(status=0)["findings"] == []
    [finding] = till.send(sales(23, 990), status=1)["findings"]
    assert (finding["kind"], finding["expected"]) == ("volume_changed", "about 200 records")


def test_structure_is_still_checked_and_can_be_settled(weir, make_till):
    till = make_till({"calendar": [f"{date_of(12)}..{date_of(14)}"]})
    assert till.send(renamed(sales(12, 41), amount="total"), status=1)["held"] == ["revenue"]
    till.mend()
    assert till.got("revenue") == sales(12, 41)
    assert loud(till.send(changed(renamed(sales(13, 41), amount="total"), channel=None), status=1)) == [
        "went_empty"
    ]


def test_a_holidays_file_that_comes_again_is_noticed(make_till):
    till = make_till({"calendar": [str(date_of(12))]})
    till.send(status=0)
    assert loud(till.send(sales(12))) == ["duplicates"]


def test_a_snapshot_that_is_cut_short_holds_on_a_holiday_too(make_till):
    def table(day):
        return changed(
            sales(0), amount=lambda row: row["amount"] + (day if row["id"] % 10 == day % 10 else 0)
        )

    till = make_till({"calendar": [str(date_of(12))], "arrives": "snapshots", "key": ["id"]}, rows=table)
    assert "volume_changed" in loud(till.send(table(12)[:90], status=1))


def test_segments_that_rest_on_a_holiday_are_not_missing(make_till):
    till = make_till({"calendar": [f"{date_of(12)}..{date_of(15)}"], "segment_by": ["channel"]})
    for day in range(12, 16):
        assert loud(till.send([row for row in sales(day) if row["channel"] != "till"], status=0)) == []
    assert loud(till.send(status=0)) == []


ICALENDAR = """\ufeffBEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:a
SUMMARY:Christmas\\, as e
 very year
DTSTART;VALUE=DATE:20201224
DTEND;VALUE=DATE:20201227
RRULE:FREQ=YEARLY
EXDATE;VALUE=DATE:20271224
END:VEVENT
BEGIN:VEVENT
UID:b
SUMMARY:Black Friday
DTSTART;TZID=Asia/Tokyo:20251128T000000
DURATION:PT20H
RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=FR;BYMONTHDAY=23,24,25,26,27,28,29;COUNT=3
END:VEVENT
BEGIN:VEVENT
UID:b
SUMMARY:Black Friday, put off
RECURRENCE-ID;TZID=Asia/Tokyo:20271126T000000
DTSTART;VALUE=DATE:20271203
END:VEVENT
BEGIN:VEVENT
UID:c
SUMMARY:Called off
STATUS:CANCELLED
DTSTART;VALUE=DATE:20260601
END:VEVENT
END:VCALENDAR
"""


def test_an_icalendar_file_gives_the_days_as_written(weir, make_till):
    weir.write("days.ics", ICALENDAR.replace("\n", "\r\n").encode())
    make_till({"calendar": ["days.ics", "2026-04-03"]}, days=0).at(0)
    days = [(one["first"], one["last"], one["name"]) for one in weir.json("feed", "show", "f")["calendar"]]
    assert days == [
        ("2026-04-03", "2026-04-03", None),
        ("2026-11-27", "2026-11-27", "Black Friday"),
        ("2026-12-24", "2026-12-26", "Christmas, as every year"),
        ("2027-12-03", "2027-12-03", "Black Friday, put off"),
        ("2028-12-24", "2028-12-26", "Christmas, as every year"),
    ]


@pytest.mark.parametrize(
    ("entry", "text", "said"),
    [
        ("2026-02-30", "", "is no date"),
        ("04/03/2026", "", "a range such as"),
        ("2026-04-06..2026-04-03", "", "ends before it begins"),
        ("none.ics", "", "none.ics"),
        ("days.ics", "<html>Sign in</html>", "no whole iCalendar file"),
        ("days.ics", ICALENDAR[:200], "no whole iCalendar file"),
        ("days.ics", ICALENDAR.replace("FREQ=YEARLY\n", "FREQ=SECONDLY\n"), "repeats within a day"),
        ("days.ics", ICALENDAR.replace(":20201224", ":soon"), "DTSTART of the event"),
    ],
    ids=range(8),
)
def test_a_bad_calendar_is_refused_with_its_line(weir, entry, text, said):
    weir.write("days.ics", text.encode())
    weir.write("weir.yaml", f"feeds:\n  f:\n    calendar: [{entry}]\n")
    error = weir.run("status", status=2).stderr
    assert "weir.yaml:3" in error and said in error
