"""Makes up Avro schemas, and changes them as people do and as they shouldn't.

A schema is a graph while it is changed, so that named types can be shared and recursive, and is
written out afterwards.
"""

import copy
import random
from dataclasses import dataclass, field
from typing import Any

PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
FIELD_NAMES = list("abcdefgh")
SYMBOLS = list("ABCDE")


@dataclass(eq=False)
class Field:
    name: str
    type: "Type"
    default: bool = False
    aliases: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Type:
    kind: str
    name: str = ""
    aliases: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    inner: list["Type"] = field(default_factory=list)  # Items, values or branches.
    symbols: list[str] = field(default_factory=list)
    default: bool = False
    size: int = 0
    logical: str = ""


def reachable(root: Type) -> list[Type]:
    found = [root]
    for known in found:
        for child in known.inner + [member.type for member in known.fields]:
            if child not in found:
                found.append(child)
    return found


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.named: list[Type] = []
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return self.random.choice(["shop.", "shop.", "depot."]) + f"T{self.names}"

    def type(self, depth: int, kind: str = "") -> Type:
        kinds = ["primitive"] * 4 + ["enum", "fixed", "known", "known"]
        kind = kind or self.random.choice(kinds + ["record", "union", "union", "array", "map"] * (depth > 0))
        if kind == "known" and self.named:
            return self.random.choice(self.named)
        if kind in ("primitive", "known"):
            made = Type(self.random.choice(PRIMITIVES))
            if made.kind == "long" and self.random.random() < 0.3:
                made.logical = self.random.choice(["timestamp-millis", "timestamp-micros"])
            return made
        if kind in ("array", "map", "union"):
            count = self.random.randint(1, 4) if kind == "union" else 1
            return Type(kind, inner=[self.type(depth - 1) for _ in range(count)])
        made = Type(kind, self.name(), size=self.random.randint(1, 3), default=self.random.random() < 0.4)
        self.named.append(made)
        made.symbols = self.random.sample(SYMBOLS, self.random.randint(1, 4))
        for name in self.random.sample(FIELD_NAMES, self.random.randint(1, 4) if kind == "record" else 0):
            made.fields.append(Field(name, self.type(depth - 1), self.random.random() < 0.5))
        return made

    def changed(self, old: Type) -> Type:
        pick = self.random.random()
        if pick < 0.25:
            return Type("union", inner=self.random.sample([old, self.type(1), Type("null")], 3))
        if pick < 0.45 and old.inner:
            return self.random.choice(old.inner)
        if pick < 0.8 and old.kind in PRIMITIVES:
            return Type(self.random.choice(PRIMITIVES[6:] if old.kind in PRIMITIVES[6:] else PRIMITIVES[2:6]))
        return self.type(1)

    def change_field(self, record: Type) -> None:
        unused = [name for name in FIELD_NAMES if all(name != member.name for member in record.fields)]
        pick = self.random.randrange(7) if record.fields else 0
        member = self.random.choice(record.fields or [Field("", record)])
        if pick == 0 and unused:
            record.fields.append(Field(self.random.choice(unused), self.type(1), self.random.random() < 0.6))
        elif pick == 1:
            record.fields.remove(member)
        elif pick == 2 and unused:
            member.aliases = [member.name] * (self.random.random() < 0.7)
            member.name = self.random.choice(unused)
        elif pick == 3:
            member.default = not member.default
            self.random.shuffle(record.fields)
        elif pick == 4 and self.random.random() < 0.3:
            member.aliases = [name for name in self.random.sample(FIELD_NAMES, 1) if name != member.name]
        else:
            member.type = self.changed(member.type)

    def change(self, root: Type) -> None:
        target = self.random.choice([each for each in reachable(root) if each.name or each.inner])
        pick = self.random.random()
        if target.name and pick < 0.15:
            short = target.name.split(".")[-1]
            target.aliases = self.random.choice([[], [target.name], [short]])
            target.name = self.random.choice([self.name(), self.name(), f"moved.{short}"])
        elif target.kind == "record":
            self.change_field(target)
        elif target.kind == "enum":
            target.symbols = self.random.sample(SYMBOLS, self.random.randint(2, 5))
            target.default = self.random.random() < 0.4
        elif target.kind == "fixed":
            target.size = self.random.randint(1, 3)
        elif target.kind == "union" and pick < 0.5:
            target.inner = self.random.sample([*target.inner, self.type(1)], len(target.inner) + (pick < 0.3))
        else:
            at = self.random.randrange(len(target.inner))
            target.inner[at] = self.changed(target.inner[at])


def branches(union: Type) -> list[Type]:
    """With nested unions laid flat and each type once, as Avro demands."""
    flat: dict[str, Type] = {}
    for branch in union.inner:
        for each in branches(branch) if branch.kind == "union" else [branch]:
            flat.setdefault(each.name or each.kind, each)
    return list(flat.values())


def default_of(of: Type, depth: int = 0) -> Any:
    """Raises RecursionError for a record that always holds itself."""
    if depth > 6:
        raise RecursionError
    if of.kind == "record":
        return {member.name: default_of(member.type, depth + 1) for member in of.fields}
    if of.kind == "union":
        return default_of(branches(of)[0], depth + 1)
    if of.kind == "enum":
        return of.symbols[0]
    plain = {"null": None, "boolean": True, "bytes": "", "string": "", "fixed": "x" * of.size}
    return (plain | {"array": [], "map": {}}).get(of.kind, 1)


def written(of: Type, defined: list[Type]) -> Any:
    if of.kind in PRIMITIVES:
        return {"type": of.kind, "logicalType": of.logical} if of.logical else of.kind
    if of.kind == "union":
        return [written(branch, defined) for branch in branches(of)]
    if of.kind in ("array", "map"):
        return {"type": of.kind, "items" if of.kind == "array" else "values": written(of.inner[0], defined)}
    if of in defined:
        return of.name
    defined.append(of)
    head = {"type": of.kind, "name": of.name, "aliases": of.aliases}
    if of.kind == "fixed":
        return head | {"size": of.size}
    if of.kind == "enum":
        return head | {"symbols": of.symbols} | ({"default": of.symbols[-1]} if of.default else {})
    return head | {"fields": [written_field(member, defined) for member in of.fields]}


def written_field(member: Field, defined: list[Type]) -> dict[str, Any]:
    entry = {"name": member.name, "aliases": member.aliases, "type": written(member.type, defined)}
    try:
        return entry | {"default": default_of(member.type)} if member.default else entry
    except RecursionError:
        return entry


def is_recursive(root: Type) -> bool:
    return any(each in reachable(member.type) for each in reachable(root) for member in each.fields)


def pair(seed: int) -> tuple[Any, Any, bool]:
    """An old schema, a new one, and whether the old one is recursive."""
    maker = Maker(seed)
    old = maker.type(3, "record")
    new = copy.deepcopy(old)
    maker.named = [each for each in reachable(new) if each.name]
    for _ in range(maker.random.randint(1, 3)):
        maker.change(new)
    return written(old, []), written(new, []), is_recursive(old)
