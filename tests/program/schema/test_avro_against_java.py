"""Weir's Avro verdicts beside those of Apache Avro's own SchemaCompatibility."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from harness import REPOSITORY
from schema.avro_pairs import pair

PAIRS = 10_000
PEER = Path(__file__).with_name("avro_peer")


def java_verdicts(pairs):
    jars = subprocess.check_output([REPOSITORY / "scripts/maven-jars", PEER / "pom.xml"], text=True).split()[
        -1
    ]
    done = subprocess.run(
        ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*", PEER / "Verdicts.java"],
        input="".join(f"{old}\t{new}\n" for old, new in pairs),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines()]


def test_verdicts_equal_those_of_apache_avro(weir):
    made = [pair(seed) for seed in range(PAIRS)]
    pairs = [(json.dumps(old), json.dumps(new)) for old, new, _ in made]
    for side, folder in enumerate(["old", "new"]):
        (weir.folder / folder).mkdir()
        for seed, texts in enumerate(pairs):
            (weir.folder / folder / f"{seed}.avsc").write_text(texts[side])

    report = weir.json("compat", "old", "new", "--mode", "FULL", status=1)
    failures = {(c["schema"], c["direction"]) for c in report["changes"] if c["verdict"] == "incompatible"}
    assert len(report["schemas"]) == PAIRS

    seen = Counter()
    for seed, verdicts in zip(range(PAIRS), java_verdicts(pairs), strict=True):
        for direction, verdict in zip(["backward", "forward"], verdicts, strict=True):
            assert ((f"new/{seed}.avsc", direction) not in failures) == (verdict == "yes"), (
                direction,
                *pairs[seed],
            )
            seen[verdict] += 1
    print(f"{dict(seen)}; {sum(recursive for _, _, recursive in made)} recursive pairs")

    # The pairs are worth comparing on: both answers are common, and every rule is broken somewhere.
    assert min(seen["yes"], seen["no"]) > PAIRS / 2
    assert sum(recursive for _, _, recursive in made) > PAIRS / 10
    kinds = {change["kind"] for change in report["changes"] if change["verdict"] == "incompatible"}
    assert kinds >= {
        "field_added",
        "field_removed",
        "type_changed",
        "name_changed",
        "values_changed",
        "alias_ambiguous",
    }
