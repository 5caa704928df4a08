"""The imports for which Confluent's serializers send no reference, against Google's own files."""

import shutil

from harness import python_env

TYPES = [
    "CalendarPeriod",
    "Color",
    "Date",
    "DateTime",
    "DayOfWeek",
    "Decimal",
    "Expr",
    "Fraction",
    "Interval",
    "LatLng",
    "Money",
    "Month",
    "PhoneNumber",
    "PostalAddress",
    "Quaternion",
    "TimeOfDay",
]


def test_the_built_in_types_are_googles(weir):
    (theirs,) = python_env("record").parent.glob("lib/*/site-packages/google/type")
    files = {path.stem.replace("_", ""): path.name for path in theirs.glob("*.proto")}
    text = 'syntax = "proto3"; import "confluent/type/variant.proto";'
    text += "".join(f'import "google/type/{files[name.lower()]}";' for name in TYPES)
    text += "message All { confluent.type.Variant variant = 1;"
    text += "".join(f"google.type.{name} f{n} = {n};" for n, name in enumerate(TYPES, 2)) + "}"
    shutil.copytree(theirs, weir.folder / "theirs/google/type")
    old, new = weir.write("theirs/all.proto", text), weir.write("ours/all.proto", text)
    assert weir.json("compat", old, new, "--mode", "FULL")["changes"] == []
