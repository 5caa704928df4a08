"""Makes up JSON Schemas, changes to them, and documents that probe them."""

import copy
import random
from typing import Any

NAMES = ["a", "b", "c", "x_1"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 5, 6, 10, 11, 100, -0.5, 0.5, 2.5, 10.5]
SCALARS_AND_TEXT: list[Any] = [*SCALARS, "", "a", "b", "ab", "abc", "abcd", "0", "12", "A-b c"]
DRAFTS = ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
KEYWORDS = {
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
    "string": "minLength maxLength pattern",
    "array": "items items tuple minItems maxItems uniqueItems contains",
    "object": "required additionalProperties additionalProperties patternProperties minProperties "
    "maxProperties propertyNames dependency unevaluatedProperties",
    "any": "type enum const anyOf oneOf allOf not if",
}


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.modern = seed % 2 == 1

    def keyword(self, name: str, depth: int) -> dict[str, Any]:
        choice, sample = self.random.choice, self.random.sample
        if name in ("anyOf", "oneOf", "allOf"):
            return {name: [self.schema(depth - 1) for _ in range(2)]}
        if name == "if":
            return {part: self.schema(depth - 1) for part in ("if", "then", "else")}
        if name == "tuple":
            return {"prefixItems" if self.modern else "items": [self.schema(0), self.schema(0)]}
        if name == "dependency":
            return {"dependentRequired" if self.modern else "dependencies": {choice(NAMES): sample(NAMES, 1)}}
        if name in ("not", "contains"):
            return {name: self.schema(depth - 1)}
        if name == "items":
            return {name: self.member(depth - 1)}
        if name == "patternProperties":
            return {name: {choice(["^x_", "^[ab]$"]): self.schema(0)}}
        options: dict[str, list[Any]] = {
            "type": [choice(TYPES), sample(TYPES, 2)],
            "enum": [sample(SCALARS_AND_TEXT, 3)],
            "const": SCALARS_AND_TEXT,
            "multipleOf": [2, 3, 6, 0.5],
            "pattern": ["^a", "^[a-z]+$", "^[0-9]+$", "b", "^(?!a)"],
            "uniqueItems": [True, False],
            "required": [sample(NAMES, 1), sample(NAMES, 2)],
            "propertyNames": [{"maxLength": 1}, {"pattern": "^[a-z]"}],
            "additionalProperties": [False, False, True, {"type": choice(TYPES)}],
            "unevaluatedProperties": [False],
        }
        return {name: choice(options.get(name, [0, 1, 2.5, 10] if name.endswith("imum") else [0, 1, 2, 3]))}

    def any_keyword(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        family = str(schema.get("type")).replace("integer", "number")
        names = KEYWORDS[family if family in KEYWORDS and self.random.random() < 0.85 else "any"].split()
        return self.keyword(self.random.choice(names if depth >= 0 else ["type", "enum"]), depth)

    def member(self, depth: int) -> dict[str, Any]:
        if self.random.random() < 0.12:
            return {"$ref": self.random.choice(["#", "#/definitions/shared"])}
        return self.schema(depth)

    def schema(self, depth: int, kind: str = "") -> dict[str, Any]:
        kind = kind or self.random.choice(TYPES[: 7 if depth > 0 else 5] + ["string", "integer", ""])
        schema: dict[str, Any] = {"type": kind} if kind else {}
        if kind == "object":
            schema["properties"] = {name: self.member(depth - 1) for name in self.random.sample(NAMES, 2)}
        for _ in range(self.random.randint(0, 2)):
            schema |= self.any_keyword(schema, depth)
        return schema

    def change(self, root: dict[str, Any]) -> None:
        target = self.random.choice(subschemas(root))
        keys = [key for key in target if key not in ("$schema", "definitions")]
        pick = self.random.random()
        if pick < 0.3 and keys:
            del target[self.random.choice(keys)]
        elif pick < 0.5 and "properties" in target:
            name = self.random.choice(NAMES)
            if target["properties"].pop(name, None) is None:
                target["properties"][name] = self.schema(1)
        else:
            target |= self.any_keyword(target, 1)

    def document(self, schema: Any, root: dict[str, Any], depth: int = 3) -> Any:
        """A value that leans towards what `schema` allows, without regard for its limits."""
        choice = self.random.choice
        if not isinstance(schema, dict) or self.random.random() < 0.08:
            schema = {}
        if "$ref" in schema:
            schema = root if schema["$ref"] == "#" else root["definitions"]["shared"]
        parts = [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, [])]
        if parts and self.random.random() < 0.7:
            schema = schema | choice(parts)
        if "enum" in schema or "const" in schema:
            return choice(schema.get("enum") or [schema["const"]])
        kind = schema.get("type", TYPES)
        kind = choice(kind) if isinstance(kind, list) else kind
        if kind == "object":
            names = [
                *schema.get("required", []),
                *self.random.sample([*NAMES, "zz"], choice([0, 1, 1, 2, 3])),
            ]
            members = schema.get("properties", {})
            return {name: self.document(members.get(name), root, depth - 1) for name in names if depth > 0}
        if kind == "array":
            size = self.random.randint(0, 4) * (depth > 0)
            return [self.document(schema.get("items"), root, depth - 1) for _ in range(size)]
        wanted: dict[str, list[type]] = {
            "null": [type(None)],
            "boolean": [bool],
            "integer": [int],
            "number": [int, float],
            "string": [str],
        }
        return choice([value for value in SCALARS_AND_TEXT if type(value) in wanted[kind]])


def subschemas(schema: Any) -> list[dict[str, Any]]:
    if isinstance(schema, list):
        return [found for item in schema for found in subschemas(item)]
    if not isinstance(schema, dict):
        return []
    inner = [schema.get(key) for key in ("items", "anyOf", "oneOf", "allOf", "not", "if", "then", "contains")]
    inner += [list(schema.get(key, {}).values()) for key in ("properties", "definitions")]
    return [schema, *subschemas(inner)]


def pair(seed: int) -> tuple[dict[str, Any], dict[str, Any], Maker]:
    maker = Maker(seed)
    old = maker.schema(2, "object" if seed % 3 else "")
    old |= {"$schema": DRAFTS[maker.modern], "definitions": {"shared": maker.schema(1, "object")}}
    new = copy.deepcopy(old)
    for _ in range(maker.random.randint(1, 2)):
        maker.change(new)
    return old, new, maker
