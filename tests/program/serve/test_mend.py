"""`weir mend` takes damaged batches from a backup, and keeps what has landed since."""

from hashlib import sha256

import pytest
import served_shop as shop

SEGMENT = ".weir/log/000000000001.log"


def ingest(weir, number):
    weir.run(
        "ingest", "orders", weir.write(f"{number}.jsonl", [shop.order(number), shop.order(number + 100)])
    )


@pytest.fixture
def backed_up(weir):
    """Batches 1 and 2 are in the backup, and 3 is not."""
    shop.configure(weir)
    ingest(weir, 1)
    ingest(weir, 2)
    weir.run("backup", "saved")
    ingest(weir, 3)
    return (weir.folder / SEGMENT).read_bytes()


def damage(path, text):
    content = path.read_bytes()
    assert text in content
    path.write_bytes(content.replace(text, b"?" * len(text)))


@pytest.mark.parametrize("text", [b"o000002", b"2.jsonl", b"WEIRLOG"])
def test_damage_is_mended_in_place(weir, backed_up, text):
    damage(weir.folder / SEGMENT, text)
    assert "weir mend BACKUP" in weir.run("backup", "other", status=2).stderr
    assert len(weir.json("mend", "saved")["mended"]) == 1
    assert (weir.folder / SEGMENT).read_bytes() == backed_up
    assert weir.json("mend", "saved") == {"checked": 3, "mended": [], "damaged": []}
    assert "Mended 1 batch" in weir.run("audit").stdout


def test_what_the_backup_lacks_is_named(weir, backed_up):
    for text in (b"o000001", b"o000002", b"o000003"):
        damage(weir.folder / SEGMENT, text)
    damage(weir.folder / "saved/log/000000000001.log", b"o000001")
    result = weir.json("mend", "saved", status=1)
    assert [batch["batch"] for batch in result["mended"]] == ["2.jsonl"]
    assert [batch["batch"] for batch in result["damaged"]] == ["1.jsonl", "3.jsonl"]
    assert "no sound copy of 3.jsonl of orders" in weir.run("mend", "saved", status=1).stdout


def test_without_a_copy_a_resend_takes_its_place(weir, backed_up):
    damage(weir.folder / SEGMENT, b"o000003")
    assert f"{SEGMENT}: entry 3" in weir.run("backup", "other", status=2).stderr
    assert "weir mend" in weir.run("replay", "totals", "--from", "start", status=2).stderr
    weir.run("ingest", "orders", "3.jsonl", "--name", "again.jsonl", "--replaces", "3.jsonl", status=None)
    weir.run(
        "approve", "1", "--sha256", sha256((weir.folder / "3.jsonl").read_bytes()).hexdigest(), "--budget", 2
    )
    assert (
        shop.ids(weir, "totals")[-2:] == ["o000003", "o000103"] and weir.products()["totals"]["backlog"] == 0
    )
    assert weir.json("mend", "saved")["damaged"] == []
    weir.run("backup", "other")


def test_an_older_backup_does_not_bring_erased_records_back(weir, backed_up):
    weir.run("erase", "orders", "--where", "id = 'o000002'", "--reason", "asked to")
    weir.run("backup", "newer")
    (rest,) = (weir.folder / ".weir/log").glob("*.entry")
    damage(rest, b"o000102")
    assert weir.json("mend", "saved", status=1)["mended"] == []
    assert len(weir.json("mend", "newer")["mended"]) == 1
    assert not any(b"o000002" in path.read_bytes() for path in (weir.folder / ".weir/log").iterdir())


def test_a_folder_that_is_no_backup_is_refused(weir, backed_up):
    assert "is not a backup" in weir.run("mend", "out", status=2).stderr
