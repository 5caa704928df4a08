"""bzip2, xz and ZIP, as Python's own libraries write and read them."""

import bz2
import io
import lzma
import zipfile

import pytest


def sales(day, heading="city"):
    rows = [f"{day}{n:02},{('Zürich', 'Köln', 'Oslo')[n % 3]},{10 + n % 7}.25\n" for n in range(40)]
    return "".join([f"id,{heading},amount\n", *rows]).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


PACKINGS = {
    "csv.bz2": (bz2.compress, bz2.decompress),
    "csv.xz": (lzma.compress, lzma.decompress),
    "zip": (
        lambda text: zipped({"README.md": "Sales", "März/": "", "März/sales.csv": text, "__MACOSX/._x": "x"}),
        lambda packed: zipfile.ZipFile(io.BytesIO(packed)).read("März/sales.csv"),
    ),
}


@pytest.mark.parametrize("ending", PACKINGS)
def test_a_batch_leaves_packed_as_it_came(weir, ending):
    pack, unpack = PACKINGS[ending]
    weir.write("weir.yaml", "{feeds: {f: {}}, products: {p: {inputs: {f: [city]}, sink: {directory: out}}}}")
    assert weir.json("ingest", "f", weir.write(f"1.{ending}", pack(sales(1))))["records"] == 40
    weir.run("ingest", "f", weir.write(f"2.{ending}", pack(sales(2, "town"))), status=1)
    weir.run("repair", "draft", "1", "-o", "fix.yaml")
    shadow = weir.json("repair", "test", "1", "fix.yaml")
    weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", 40)
    untouched, repaired = sorted((weir.folder / "out/f").iterdir())
    assert untouched.read_bytes() == (weir.folder / f"1.{ending}").read_bytes()
    assert repaired.name.endswith(f"2.{ending}")
    assert unpack(repaired.read_bytes()) == sales(2)


@pytest.mark.parametrize("ending", PACKINGS)
def test_an_archive_that_is_cut_short_says_so(weir, ending):
    packed = PACKINGS[ending][0](b"".join(sales(day) for day in range(50)))
    done = weir.run("scan", weir.write(f"1.{ending}", packed[: len(packed) // 2]), status=None)
    assert done.returncode > 0
    assert "is cut short or damaged" in done.stdout + done.stderr


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_streams_may_follow_one_another(weir, pack):
    assert (
        weir.json("scan", weir.write("1", pack(b"") + pack(b'{"a":1}\n') + pack(b'{"a":2}\n')))["records"]
        == 2
    )


def test_an_archive_of_several_files_asks_which(weir):
    weir.write("1.zip", zipped({"sales.csv": sales(1), "shops.jsonl": '{"shop": 1}\n'}))
    said = weir.run("scan", "1.zip", status=1).stdout
    assert "sales.csv and shops.jsonl" in said
    assert "member:" in said
    assert weir.json("scan", "1.zip", "--read", "{member: 'sa*'}")["records"] == 40
    assert weir.json("scan", "1.zip", "--read", "{member: '*.jsonl'}")["records"] == 1
    assert "matches `x`" in weir.run("scan", "1.zip", "--read", "{member: x}", status=2).stderr


def test_an_archive_that_unpacks_without_end_is_cut_off(weir):
    weir.write(
        "endless.csv.bz2", bz2.compress(b"a,b\n1,2\n") + bz2.compress((b" " * 1023 + b"\n") * 16384) * 10_000
    )
    assert "unpacks to more than 500 times its size" in weir.run("scan", "endless.csv.bz2", status=1).stdout


def test_an_encrypted_archive_is_named(weir):
    packed = bytearray(zipped({"sales.csv": sales(1)}))
    packed[6] |= 1
    assert "encrypted" in weir.run("scan", weir.write("1.zip", bytes(packed)), status=2).stderr
