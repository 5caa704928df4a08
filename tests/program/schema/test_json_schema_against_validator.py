"""Weir's JSON Schema verdicts, tried with documents that the jsonschema package judges."""

import json
import os
from collections import Counter, defaultdict

from harness import shared
from jsonschema.validators import validator_for
from schema.json_pairs import pair

PAIRS = int(os.environ.get("WEIR_JSON_SCHEMA_PAIRS", "1500"))
DOCUMENTS = 40


def test_no_document_contradicts_a_verdict(weir):
    pairs = [pair(seed) for seed in range(PAIRS)]
    for seed, (old, new, _) in enumerate(pairs):
        weir.write(f"old/{seed}.json", json.dumps(old))
        weir.write(f"new/{seed}.json", json.dumps(new))
    doubts = defaultdict(list)
    for change in weir.json("compat", "old", "new", "--mode", "FULL", status=1)["changes"]:
        if change["verdict"] in ("incompatible", "undecided"):
            doubts[change["schema"], change["direction"]].append(change)

    seen = Counter()
    for seed, (old, new, maker) in enumerate(pairs):
        for direction, reader, writer in [("backward", new, old), ("forward", old, new)]:
            reads, writes = (validator_for(schema)(schema).is_valid for schema in (reader, writer))
            changes = doubts[f"new/{seed}.json", direction]
            examples = [change["example"] for change in changes if change["verdict"] == "incompatible"]
            seen["incompatible" if examples else "undecided" if changes else "compatible"] += 1
            for example in examples:
                assert writes(example) and not reads(example), json.dumps([example, writer, reader])
            for _ in range(0 if changes else DOCUMENTS):
                document = maker.document(writer, writer)
                if writes(document):
                    seen["documents"] += 1
                    assert reads(document), json.dumps([document, writer, reader])
    print(dict(seen))

    assert seen["documents"] > 10 * PAIRS
    assert min(seen["compatible"], seen["incompatible"]) > PAIRS / 4
    assert seen["undecided"] < PAIRS / 10


def test_two_versions_of_a_large_real_schema(weir):
    paths = [shared(f"specs/odcs/odcs-json-schema-v{version}.json") for version in ("3.0.2", "3.1.0")]
    old, new = (validator_for(schema)(schema) for schema in (json.loads(path.read_text()) for path in paths))
    changes = weir.json("compat", *paths, status=1)["changes"]
    examples = [change["example"] for change in changes if change["verdict"] == "incompatible"]
    assert examples
    assert all(old.is_valid(example) and not new.is_valid(example) for example in examples)
