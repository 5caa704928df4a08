"""Follows a parsed query's columns back to its tables.

sqlglot's own `lineage` needs every table's columns, and leaves out those that only filter, join or group.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlglot import exp

from weir.helpers.relations import (
    NOTHING,
    Relation,
    Rest,
    Unresolved,
    Value,
    computed,
    fold,
    inside,
    stacked,
    union,
)

Node = Any
Ctes = Mapping[str, Callable[[], Relation]]

GIVES_ROWS = re.compile(
    r"jsonb?_(array_elements|each|object_keys|to_record|populate_record|path_query|tree).*"
    r"|regexp_split_to_table|regexp_matches|string_to_table|generate_subscripts|stack|json_tuple|unlist"
)
JSON_EXTRACTS = (exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar)
PICK_COLUMNS = (exp.Columns, exp.PositionalColumn, exp.Parameter, exp.DynamicIdentifier)
# Words that parse as columns, and need not be any.
NO_COLUMNS = re.compile(
    r"(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)s?|dow|doy|epoch|(iso)?(year|week)"
    r"|(current|session|system)_\w+|user|sysdate|localtime(stamp)?|rowid|rownum|level|ctid|xmin|default"
)
# The parts of a SELECT that are not simply steering.
OWN_WAY = {
    "with_",
    "from_",
    "joins",
    "laterals",
    "expressions",
    "group",
    "order",
    "distinct",
    "windows",
    "hint",
}
MOST_RECURSIONS = 12


@dataclass
class Scope:
    """The names that one SELECT can use."""

    ctes: Ctes
    outer: "Scope | None"
    sources: list[tuple[str, Relation]] = field(default_factory=list)
    aliases: dict[str, Value] = field(default_factory=dict)
    windows: dict[str, Node] = field(default_factory=dict)
    reordered: bool = False  # USING moves its columns, in some databases.
    projected: bool = False  # From then on, some databases take an alias before a column.

    def source(self, name: str) -> Relation | None:
        own = next((relation for alias, relation in self.sources if alias == name), None)
        return own or (self.outer.source(name) if self.outer else None)

    def candidates(self, name: str) -> list[Value]:
        """A name that one table is known to have is in no other, or the query would be ambiguous."""
        found = [value for _, relation in self.sources for value in relation.named(name)]
        if not found:
            found = [value for _, relation in self.sources for value in relation.possible(name)]
            found += self.outer.candidates(name) if self.outer else []
        elif not self.projected:
            return found
        return found + ([self.aliases[name]] if name in self.aliases else [])

    def find(self, parts: list[str]) -> Value:
        found = []
        for at, part in enumerate(parts[:-1]):
            if relation := self.source(part):
                name = parts[at + 1]
                found = [inside(one, parts[at + 2 :]) for one in relation.find(name)]
                break
        found = found or [inside(value, parts[1:]) for value in self.candidates(parts[0])]
        if len(parts) == 1 and (row := self.source(parts[0])) and not row.named(parts[0]):
            found.append(row.everything())
        if not found and not NO_COLUMNS.fullmatch(parts[0]):
            raise Unresolved(f"its SQL reads {'.'.join(parts)}, which none of its inputs has")
        return union(found)

    def everything(self) -> Value:
        return union(relation.everything() for _, relation in self.sources)


def json_keys(path: Node) -> tuple[list[str], bool]:
    """The keys at the start of a path, and whether they are all of it."""
    if isinstance(path, exp.Literal) and re.fullmatch(r"\{[\w, ]+\}", path.name):
        return [key.strip() for key in path.name[1:-1].split(",") if not key.strip().isdigit()], True
    keys: list[str] = []
    for step in path.expressions if isinstance(path, exp.JSONPath) else [path]:
        if isinstance(step, exp.JSONPathKey) and isinstance(step.this, str) and "/" not in step.this:
            keys += [] if step.this.isdigit() else [step.this]
        elif not isinstance(step, exp.JSONPathRoot) and not (
            isinstance(step, exp.JSONPathSubscript) and isinstance(step.this, int)
        ):
            return keys, False
    return keys, True


def gives_rows(node: Node) -> bool:
    return any(
        isinstance(one, exp.UDTF | exp.Explode | exp.GenerateSeries)
        or (isinstance(one, exp.Anonymous) and GIVES_ROWS.fullmatch(fold(one.name)))
        for one in node.walk(prune=lambda one: isinstance(one, exp.Query))
    )


def is_aggregate(node: Node) -> bool:
    return isinstance(node, exp.AggFunc | exp.Filter | exp.WithinGroup | exp.Query)


def name_of(node: Node) -> str:
    if isinstance(node, exp.Cast | exp.Paren):
        return name_of(node.this)
    return fold(node.output_name) if isinstance(node, exp.Alias | exp.Column | exp.Dot) else ""


class Tracer:
    def __init__(self, table: Callable[[Node], Relation | None], words: Iterable[str]) -> None:
        """`table` knows the project's tables. Any column among `words` is taken to steer."""
        self.table = table
        self.words = list(words)

    def query(self, node: Node, ctes: Ctes, outer: Scope | None = None) -> Relation:
        for cte in node.args["with_"].expressions if node.args.get("with_") else []:
            ctes = {**ctes, fold(cte.alias): self.lazy(cte, ctes, outer)}
        if isinstance(node, exp.Select):
            return self.select(node, Scope(ctes, outer))
        if isinstance(node, exp.SetOperation):
            first, second = (self.query(side, ctes, outer) for side in (node.left, node.right))
            relation = stacked(first, second, bool(node.args.get("by_name")))
            if node.args.get("distinct") or not isinstance(node, exp.Union):
                relation.steering |= relation.everything()
        elif isinstance(node, exp.Subquery | exp.Paren):
            relation = self.query(node.this, ctes, outer)
        elif isinstance(node, exp.Table | exp.Values):
            scope = Scope(ctes, outer)
            return self.joined(node, scope)
        elif isinstance(node, exp.Pivot):
            return self.query(node.this, ctes, outer).blurred()
        else:
            raise Unresolved(f"its SQL has a {node.key.upper()} statement, which Weir cannot follow")
        if node.args.get("limit") or node.args.get("offset"):
            return Relation(relation.columns, relation.rests, relation.steering | relation.everything())
        return relation

    def lazy(self, cte: Node, ctes: Ctes, outer: Scope | None) -> Callable[[], Relation]:
        name, columns = fold(cte.alias), [fold(column) for column in cte.alias_column_names]

        def build() -> Relation:
            if ephemeral := name.startswith("__dbt__cte__") and self.table(exp.table_(name)):
                return ephemeral
            uses_itself = any(not table.db and fold(table.name) == name for table in cte.find_all(exp.Table))
            if not (uses_itself and isinstance(cte.this, exp.Union) and name not in ctes):
                return self.query(cte.this, ctes, outer).renamed(columns)
            rows = [self.query(cte.this.left, ctes, outer).renamed(columns)]
            while len(rows) < MOST_RECURSIONS:
                rows.append(self.query(cte.this, {**ctes, name: lambda: rows[-1]}, outer).renamed(columns))
                if rows[-1] == rows[-2]:
                    return rows[-1]
            raise Unresolved(f"its recursive query {name} reaches ever deeper into a column")

        return cache(build)

    def source(self, node: Node, scope: Scope) -> Relation:
        if isinstance(node, exp.Table) and not node.db and fold(node.name) in scope.ctes:
            relation = scope.ctes[fold(node.name)]()
        elif isinstance(node, exp.Table) and (known := self.table(node)):
            relation = known
        elif isinstance(node, exp.Subquery | exp.Lateral) and isinstance(node.this, exp.Query | exp.Pivot):
            relation = self.query(node.this, scope.ctes, scope)
        else:
            relation = Relation([], [Rest()], self.parts(node, scope, skip={"alias", "joins", "pivots"}))
        if node.args.get("pivots"):
            relation = relation.blurred()
        return relation.renamed([fold(name) for name in node.alias_column_names])

    def add(self, node: Node, scope: Scope) -> Value:
        """Adds what stands after FROM or JOIN to the scope, and returns what that makes steer."""
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table) and not node.alias:
            steering = self.add(node.this, scope)
        else:
            inner = isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table)
            relation = self.joined(node.this, Scope(scope.ctes, scope)) if inner else self.source(node, scope)
            alias = node.args["pivots"][-1].alias if node.args.get("pivots") else ""
            alias = alias or node.alias or (node.this.alias if isinstance(node, exp.Lateral) else "")
            scope.sources.append((fold(alias or node.name), relation))
            steering = relation.steering
        return steering | union([self.join(join, scope) for join in node.args.get("joins") or []])

    def joined(self, node: Node, scope: Scope) -> Relation:
        steering = self.add(node, scope)
        rows = self.star(exp.Star(), scope)
        return Relation(rows.columns, rows.rests, steering)

    def join(self, node: Node, scope: Scope) -> Value:
        steering = self.add(node.this, scope) | self.parts(node, scope, skip={"this", "using"})
        for column in node.args.get("using") or []:
            name, scope.reordered = fold(column.name), True
            steering |= union(one for _, side in scope.sources for one in side.find(name))
        return steering | (scope.everything() if node.method == "NATURAL" else NOTHING)

    def star(self, node: Node, scope: Scope) -> Relation:
        """The columns of `*` or `name.*`."""
        star = (
            node
            if isinstance(node, exp.Star)
            else node.this
            if isinstance(node, exp.Column)
            else node.expression
        )
        sides = [relation for _, relation in scope.sources]
        if star is not node:
            side = scope.source(fold(node.table)) if isinstance(node, exp.Column) else None
            if side is None:  # The members of a struct.
                parts = [fold(part.name) for part in node.parts[:-1]] if isinstance(node, exp.Column) else []
                return Relation([], [Rest()], scope.find(parts) if parts else self.value(node.this, scope))
            sides = [side]
        rows = Relation(
            [one for side in sides for one in side.columns], [r for side in sides for r in side.rests]
        )
        rows.rests += [Rest()] if scope.reordered and star is node else []
        excluded = star.args.get("except_") or []
        renamed = star.args.get("rename") or []
        if len(sides) > 1 and any(column.find(exp.Column) and column.table for column in excluded):
            excluded = []  # Another table may have a column of that name.
        made = [
            (fold(one.alias), self.value(one.this, scope))
            for one in (star.args.get("replace") or []) + renamed
        ]
        gone = {fold(one.name) for one in excluded} | {fold(one.this.name) for one in renamed}
        if rows.rests:
            rows = rows.without(gone | {name for name, _ in made})
            return Relation(rows.columns + made, rows.rests)
        new = dict(made)
        names = {fold(one.this.name): fold(one.alias) for one in renamed}
        kept = [
            (names.get(name, name), value)
            for name, value in rows.columns
            if name in names or name not in gone
        ]
        return Relation([(name, new.get(name, value)) for name, value in kept])

    def select(self, node: Node, scope: Scope) -> Relation:
        steering = self.add(node.args["from_"].this, scope) if node.args.get("from_") else NOTHING
        for join in node.args.get("joins") or []:
            steering |= self.join(join, scope)
        for lateral in node.args.get("laterals") or []:
            steering |= self.add(lateral, scope)
        if node.args.get("match") or node.args.get("pivots") or node.args.get("connect"):
            return Relation([], [Rest()], steering | scope.everything())
        scope.windows = {fold(window.name): window for window in node.args.get("windows") or []}

        rows = Relation()
        for one in node.expressions:
            if one.is_star and isinstance(one, exp.Star | exp.Column | exp.Dot):
                spread = self.star(one, scope)
            else:
                value = self.value(one, scope)
                scope.aliases[name_of(one)] = value
                # The database names what has no name, and a function may give any rows or columns.
                vague = bool(gives_rows(one) or one.find(exp.Columns))
                spread = Relation([(name_of(one), value)], [Rest()] if vague else [])
                spread.steering = value if vague or not name_of(one) else NOTHING
            rows = Relation(rows.columns + spread.columns, rows.rests + spread.rests)
            steering |= spread.steering
        scope.projected = True
        steering |= self.parts(node, scope, skip=OWN_WAY) | self.grouping(node, scope, rows)
        steering |= union(value for word in self.words for value in scope.candidates(word))
        return Relation(rows.columns, rows.rests, computed(steering))

    def grouping(self, node: Node, scope: Scope, rows: Relation) -> Value:
        """What GROUP BY, DISTINCT and ORDER BY make steer."""

        def key(one: Node) -> Value:
            if isinstance(one, exp.Ordered | exp.Paren):
                return key(one.this)
            if isinstance(one, exp.Tuple | exp.Rollup | exp.Cube | exp.GroupingSets):
                return union(map(key, one.expressions))
            if one.is_int or (isinstance(one, exp.Var | exp.Column) and fold(one.name) == "all"):
                by_place = one.is_int and not rows.rests and 0 < int(one.name) <= len(rows.columns)
                return rows.columns[int(one.name) - 1][1] if by_place else rows.everything()
            return self.value(one, scope)

        steering = NOTHING
        group, distinct, order = (node.args.get(part) for part in ("group", "distinct", "order"))
        if group:
            steering |= union(map(key, group.iter_expressions()))
        if group and group.args.get("all"):
            parts = (part for one in node.expressions for part in one.walk(prune=is_aggregate))
            steering |= union(
                self.value(one, scope) for one in parts if isinstance(one, exp.Column | exp.Star)
            )
        if distinct:
            steering |= key(distinct.args["on"]) if distinct.args.get("on") else rows.everything()
        # A table has no order, but an inner query's may be meant for an aggregate.
        if order and (distinct or node.parent or node.args.get("limit") or node.args.get("offset")):
            for one in order.expressions:
                alias = (
                    fold(one.this.name) if isinstance(one.this, exp.Column) and not one.this.table else None
                )
                steering |= scope.aliases[alias] if alias in scope.aliases else key(one)
        return steering

    def parts(self, node: Node, scope: Scope, skip: Iterable[str] = ()) -> Value:
        return computed(
            union(self.value(one, scope) for one in node.iter_expressions() if one.arg_key not in skip)
        )

    def value(self, node: Node, scope: Scope) -> Value:
        if isinstance(node, exp.Alias | exp.Paren | exp.Cast | exp.ParseJSON):
            return self.value(node.this, scope)
        if isinstance(node, exp.Query):
            rows = self.query(node, scope.ctes, scope)
            return rows.steering | rows.everything()
        if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
            return self.query(node.this, scope.ctes, scope).steering
        if isinstance(node, exp.Count) and isinstance(node.this, exp.Star):
            return NOTHING
        if isinstance(node, exp.Star | exp.Column | exp.Dot) and node.is_star:
            rows = self.star(node, scope)
            return rows.steering | rows.everything()
        if isinstance(node, PICK_COLUMNS) or (
            isinstance(node, exp.Anonymous) and fold(node.name) == "identifier"
        ):
            return scope.everything()
        if isinstance(node, exp.Column) and not isinstance(node.this, exp.Identifier):  # As in `t.$2`.
            return scope.everything()
        if isinstance(node, exp.Column):
            return scope.find([fold(part.name) for part in node.parts])
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
            return inside(self.value(node.this, scope), [node.expression.name])
        if isinstance(node, exp.Dot) and isinstance(node.this, exp.Identifier):  # amount.abs(), or schema.f()
            return computed(union(scope.candidates(fold(node.this.name)))) | self.parts(node, scope)
        if isinstance(node, exp.Bracket) and all(isinstance(one, exp.Literal) for one in node.expressions):
            return inside(
                self.value(node.this, scope), [one.name for one in node.expressions if one.is_string]
            )
        if isinstance(node, JSON_EXTRACTS) and not node.expressions:
            keys, whole = json_keys(node.expression)
            value = inside(self.value(node.this, scope), keys)
            return value if whole else computed(value) | self.parts(node, scope, skip={"this"})
        if isinstance(node, exp.Lambda):  # As an argument, `payload -> 'key'` parses as one.
            value = union(value for one in node.expressions for value in scope.candidates(fold(one.name)))
            key = [node.this.name] if node.this.is_string and node.this.name.isidentifier() else []
            return computed(inside(value, key)) | self.parts(node, scope)
        if isinstance(node, exp.Window) and fold(node.alias) in scope.windows:
            return self.parts(node, scope) | self.value(scope.windows[fold(node.alias)], scope)
        return self.parts(node, scope)
