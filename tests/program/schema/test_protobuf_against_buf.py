"""Weir's Protobuf verdicts under FULL beside those of `buf breaking` with its WIRE rules.

Where the two differ on purpose, the case names the row of docs/schemas.md that says why.
"""

import itertools
import json
import subprocess

from harness import REPOSITORY, python_env

SCALARS = (
    "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
)
VARINTS = {"int32", "int64", "uint32", "uint64", "bool"}
SUPPORT = "enum E { E_0 = 0; E_1 = 1; } message Part { int32 n = 1; }"
ONE = "message M { int32 a = 1; }"
TWO = "message M { int32 a = 1; int32 b = 2; }"
ONEOF = "message M { oneof o { int32 a = 1; int32 b = 2; } }"
REQUIRED = "proto2 message M { required int32 a = 1; }"
OPTIONAL = "proto2 message M { optional int32 a = 1; }"
NESTED = "message M { P p = 1; } message P { int32 n = 1; }"
ENUM = "message M { E e = 1; } enum E { E_0 = 0; E_1 = 1; }"
MAP = "message M { map<string, int32> m = 1; }"

EDITS = [
    (ONE, ONE, None),
    (ONE, TWO, None),
    (ONE, "message M { int32 renamed = 1; }", None),
    (ONE, "message M { optional int32 a = 1; }", None),
    (ONE, "message M { int32 a = 7; }", None),
    (ONE, "message M { int32 a = 7; reserved 1; }", "A field keeps its name and gets another number"),
    (TWO, "message M { int32 a = 2; int32 b = 1; }", "A field keeps its name and gets another number"),
    (TWO, "message M { int32 a = 1; reserved 2; }", None),
    (TWO, ONE, "A field or enum value is removed and its number is not reserved"),
    ("message M { int32 a = 1; reserved 2; }", ONE, "A reservation is dropped"),
    (TWO, ONEOF, None),
    (ONEOF, TWO, None),
    (ONEOF, "message M { oneof o { int32 a = 1; int32 b = 2; int32 c = 3; } }", None),
    (ONEOF, "message M { oneof o { int32 a = 1; } oneof p { int32 b = 2; } }", None),
    (
        ONE,
        "message M { oneof o { int32 a = 1; } }",
        "One field moves into a oneof of its own, or a oneof is renamed",
    ),
    (
        ONEOF,
        ONEOF.replace("oneof o", "oneof p"),
        "One field moves into a oneof of its own, or a oneof is renamed",
    ),
    (ONE, "message M { repeated int32 a = 1; }", None),
    ("message M { repeated int32 a = 1; }", ONE, None),
    (
        "message M { string a = 1; }",
        "message M { repeated string a = 1; }",
        "A string, bytes or message becomes repeated, or single",
    ),
    (OPTIONAL, REQUIRED, None),
    (REQUIRED, OPTIONAL, None),
    (OPTIONAL, "proto2 message M { optional int32 a = 1; required int32 b = 2; }", None),
    (REQUIRED, "proto2 message M { reserved 1; }", None),
    (OPTIONAL, OPTIONAL.replace("= 1", "= 1 [default = 5]"), "A proto2 default changes"),
    (NESTED, NESTED.replace("int32", "string"), None),
    (NESTED, NESTED.replace("int32", "int64"), None),
    (NESTED, NESTED.replace("P", "Q"), None),
    (NESTED, "message P { int32 n = 1; } message M { P p = 1; }", None),
    (ONE, "message M { int32 a = 1; P p = 2; } message P { int32 n = 1; }", None),
    ("message M { M next = 1; int32 a = 2; }", "message M { M next = 1; string a = 2; }", None),
    (ONE + " message N {}", ONE, "A message that no other uses is added or removed"),
    (ONE, ONE + " message N {}", "A message that no other uses is added or removed"),
    (ONE, "package moved " + ONE, None),
    (ENUM, ENUM.replace("E_1 = 1;", "E_1 = 1; E_2 = 2;"), None),
    (ENUM, ENUM.replace("E_1 = 1;", "RENAMED = 1;"), None),
    (ENUM, ENUM.replace("E_1 = 1;", "reserved 1;"), None),
    (ENUM, ENUM.replace("E_1 = 1;", ""), "A field or enum value is removed and its number is not reserved"),
    (ENUM, ENUM.replace("E e", "F e").replace("enum E", "enum F"), None),
    (MAP, MAP.replace("int32", "int64"), None),
    (MAP, MAP.replace("int32", "string"), None),
    (MAP, MAP.replace("string", "int32"), None),
    (MAP, "message M { int32 m = 1; }", None),
]


def type_changes():
    for old, new in itertools.permutations([*SCALARS.split(), "E", "Part"], 2):
        difference = None
        if (old, new) == ("bytes", "string"):
            difference = "`bytes` becomes `string`"
        if "E" in (old, new) and {old, new} & VARINTS:
            difference = "An enum becomes an integer or bool, or the reverse"
        yield *(f"{SUPPORT} message M {{ {of} a = 1; Part keep = 2; }}" for of in (old, new)), difference


def proto_file(number, body):
    syntax = "proto2" if body.startswith("proto2 ") else "proto3"
    package = f"moved{number}" if body.startswith("package moved ") else f"p{number}"
    return f'syntax = "{syntax}"; package {package};\n' + body.removeprefix("proto2 ").removeprefix(
        "package moved "
    )


def test_verdicts_equal_bufs_except_where_documented(weir):
    cases = [*EDITS, *type_changes()]
    for number, (old, new, _) in enumerate(cases):
        weir.write(f"old/{number}.proto", proto_file(number, old))
        weir.write(f"new/{number}.proto", proto_file(number, new))
    rules = json.dumps({"version": "v2", "breaking": {"use": ["WIRE"]}})
    buf = subprocess.run(
        [
            python_env("buf") / "buf",
            "breaking",
            "--against",
            "../old",
            "--config",
            rules,
            "--error-format",
            "json",
        ],
        cwd=weir.folder / "new",
        env=weir.env | {"BUF_CACHE_DIR": str(weir.folder / "cache")},
        capture_output=True,
        text=True,
    )
    assert buf.returncode == 100, buf.stderr
    refused = {"new/" + json.loads(line)["path"] for line in buf.stdout.splitlines()}

    report = weir.json("compat", "old", "new", "--mode", "FULL", status=1)
    passed = {schema["name"]: schema["compatible"] for schema in report["schemas"]}
    manual = (REPOSITORY / "docs/schemas.md").read_text()
    wrong = []
    for number, (old, new, difference) in enumerate(cases):
        name = f"new/{number}.proto"
        if (passed[name] == (name not in refused)) == bool(difference):
            wrong.append((old, new, f"weir passes it: {passed[name]}"))
        assert not difference or f"| {difference} |" in manual
    assert wrong == []
    print(f"{len(cases)} cases, {sum(bool(difference) for _, _, difference in cases)} differ")
