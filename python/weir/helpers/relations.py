"""What a query's rows and columns are made of. A source's columns are not known, so there may be more."""

import string
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Unresolved(Exception):
    """Says why a query's lineage is unknown."""


def fold(name: str) -> str:
    return name.translate(ASCII_LOWER)


@dataclass(frozen=True, order=True)
class Origin:
    table: str
    path: tuple[str, ...]  # A column, and keys inside it. Empty for every column.
    copied: bool = False  # It arrives as it was, or cast.


Value = frozenset[Origin]
NOTHING: Value = frozenset()


def union(values: Iterable[Value]) -> Value:
    return NOTHING.union(*values)


def computed(value: Value) -> Value:
    return frozenset(replace(origin, copied=False) for origin in value)


def inside(value: Value, keys: Iterable[str]) -> Value:
    keys = tuple(map(fold, keys))
    return frozenset(
        replace(origin, path=origin.path + keys) if origin.copied else origin for origin in value
    )


@dataclass(frozen=True)
class Rest:
    """All other columns of a table, under their own names. Without one, their origin does not matter."""

    table: str | None = None
    hidden: frozenset[str] = frozenset()


@dataclass
class Relation:
    columns: list[tuple[str, Value]] = field(default_factory=list)
    rests: list[Rest] = field(default_factory=list)
    steering: Value = NOTHING  # What decides which rows there are.

    def named(self, name: str) -> list[Value]:
        return [value for column, value in self.columns if column == name]

    def possible(self, name: str) -> list[Value]:
        return [
            frozenset({Origin(rest.table, (name,), True)}) if rest.table else NOTHING
            for rest in self.rests
            if name not in rest.hidden
        ]

    def find(self, name: str) -> list[Value]:
        return self.named(name) or self.possible(name)

    def everything(self) -> Value:
        rests = frozenset(Origin(rest.table, ()) for rest in self.rests if rest.table)
        return computed(union(value for _, value in self.columns)) | rests

    def without(self, names: set[str]) -> "Relation":
        columns = [column for column in self.columns if column[0] not in names]
        return Relation(
            columns, [Rest(rest.table, rest.hidden | names) for rest in self.rests], self.steering
        )

    def blurred(self) -> "Relation":
        """For when nothing is known of which column went where."""
        return Relation([], [Rest()], self.steering | self.everything())

    def renamed(self, names: list[str]) -> "Relation":
        """By position."""
        if not names:
            return self
        if self.rests:
            return self.blurred()
        columns = [
            (names[at] if at < len(names) else old, value) for at, (old, value) in enumerate(self.columns)
        ]
        return Relation(columns, [], self.steering)

    def as_table(self, table: str) -> "Relation":
        """As another query sees it, once it is built."""
        names = list(dict.fromkeys(name for name, _ in self.columns))
        columns = [(name, frozenset({Origin(table, (name,), True)})) for name in names]
        return Relation(columns, [Rest(table, frozenset(names))] if self.rests else [])


def stacked(first: Relation, second: Relation, by_name: bool) -> Relation:
    """The rows of both."""
    steering = first.steering | second.steering
    names = [name for name, _ in first.columns]
    if by_name:
        names = list(dict.fromkeys(names + [name for name, _ in second.columns]))
        columns = [
            (name, union(value for one in (first, second) for value in one.find(name))) for name in names
        ]
        return Relation(columns, first.rests + second.rests, steering)
    if first.rests == second.rests and len(first.columns) == len(second.columns):
        pairs = zip(first.columns, second.columns, strict=True)
        if not first.rests or names == [name for name, _ in second.columns]:
            return Relation(
                [(name, mine | theirs) for (name, mine), (_, theirs) in pairs], first.rests, steering
            )
    return Relation(first.columns, first.rests, steering | second.everything())
