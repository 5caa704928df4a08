"""Excel workbooks from two libraries that write them."""

import random

import pytest

PEER = ("workbook_peers.py", "workbooks")
HEADINGS = ["id", "shelf", "code", "price", "paid", "day", "at", "clock", "note"]
NOTE = 'Zürich, "old" <b> & co\nsecond line'


def sales(first, heading="shelf"):
    times = [{"date": "2026-01-05"}, {"datetime": "2026-01-05T07:30:01"}, {"time": "23:59:59"}]
    rows = [
        [first + n, f"s{n % 4}", "007", 1.1, n % 2 == 0, *times, None if n % 2 else NOTE] for n in range(40)
    ]
    return [[heading if name == "shelf" else name for name in HEADINGS], *rows]


def configure(weir, sink=""):
    product = f"{{inputs: {{f: '*'}}, sink: {{directory: out/p, {sink}}}}}"
    weir.write("weir.yaml", f"{{feeds: {{f: {{}}}}, products: {{p: {product}}}}}")


@pytest.mark.parametrize("writer", ["by_openpyxl", "by_xlsxwriter"])
def test_a_sheet_reads_like_the_clean_csv(weir, peer, writer):
    configure(weir, "format: jsonl")
    indented = [[None, *row] for row in [["Sales report"], [], *sales(0)]]
    peer(writer, weir.folder / "1.xlsx", {"Empty": [], "Sales": indented})
    weir.run("ingest", "f", "1.xlsx")
    same = ["007", "1.1"], ["2026-01-05", "2026-01-05T07:30:01", "23:59:59"]
    assert weir.delivered("p", "f") == [
        dict(zip(HEADINGS, [str(n), f"s{n % 4}", *same[0], paid, *same[1], note], strict=True))
        for n, (paid, note) in enumerate([("TRUE", NOTE), ("FALSE", "")] * 20)
    ]


def test_a_repaired_workbook_has_the_same_cells(weir, peer):
    configure(weir)
    for name, rows in [("1", sales(0)), ("2", sales(40, "rack")), ("right", sales(40))]:
        peer("by_openpyxl", weir.folder / f"{name}.xlsx", {"Sales & co": [["Sales report"], *rows]})
    weir.run("ingest", "f", "1.xlsx")
    weir.run("ingest", "f", "2.xlsx", status=1)
    shadow = weir.json(
        "repair", "test", "1", weir.write("fix.yaml", "steps: [move: {from: rack, to: shelf}]")
    )
    weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", 40)
    untouched, repaired = sorted((weir.folder / "out/p/f").iterdir())
    assert untouched.read_bytes() == (weir.folder / "1.xlsx").read_bytes()
    assert peer("read", repaired) == peer("read", weir.folder / "right.xlsx")


def test_a_workbook_of_several_sheets_asks_which(weir, peer):
    peer("by_xlsxwriter", weir.folder / "1.xlsx", {"Sales": sales(0), "Shops": [["shop"], ["north"]]})
    assert "the sheets Sales and Shops; pick one" in weir.run("scan", "1.xlsx", status=2).stderr
    assert weir.json("scan", "1.xlsx", "--read", "{sheet: Shops}")["records"] == 1
    assert "Sales and Shops" in weir.run("scan", "1.xlsx", "--read", "{sheet: Other}", status=2).stderr


def test_a_formula_without_a_result_is_not_taken_for_empty(weir, peer):
    peer("by_openpyxl", weir.folder / "1.xlsx", {"Sales": [["n", "twice"], [2, "=A2*2"]]})
    assert "the formula in B2 has no stored result" in weir.run("scan", "1.xlsx", status=2).stderr


def test_a_damaged_workbook_never_loses_rows_in_silence(weir, peer):
    peer("by_xlsxwriter", weir.folder / "sound.xlsx", {"Sales": sales(0)})
    sound = (weir.folder / "sound.xlsx").read_bytes()
    chance = random.Random(1)
    for number in range(200):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 + chance.randrange(255)
        weir.write(f"in/{number}.xlsx", bytes(damaged if number % 4 else sound[: chance.randrange(60, 2000)]))
    done = weir.json("scan", "in", status=1)
    assert {batch["records"] for batch in done["timeline"]} == {0, 40}
    assert done["records"] // 40 + done["unreadable"] == 200
