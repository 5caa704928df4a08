"""Gives the column lineage of dbt's compiled SQL.

The request is {adapter, nodes}, parents first. A node has {id, relation}, and if it has SQL, {sql,
template, keys, steers_by_all, has_more}. The answer has, for each of those by id, {problem} or {links}. A
link is {columns, rest}, by the id of the table that it reads. A column is [from, to, copied], where a
`from` of "*" is every column, and an empty `to` means that it steers. `rest` is null, or the columns that
`select *` leaves out.
"""

import json
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any

from weir.helpers import run
from weir.helpers.relations import Origin, Relation, Rest, Unresolved, fold, union

DIALECTS = {
    "sqlserver": "tsql",
    "synapse": "tsql",
    "fabricspark": "spark",
    "glue": "spark",
    "motherduck": "duckdb",
}
KEYWORDS = {
    "where",
    "and",
    "or",
    "not",
    "select",
    "from",
    "this",
    "if",
    "else",
    "endif",
    "is",
    "null",
    "in",
    "as",
}
JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)


def words_in(sql: str) -> set[str]:
    """What may name a column. In Jinja's tags, text in quotes may."""
    tags = " ".join(tag for tag in JINJA.findall(sql) if not re.match(r"\W*(ref|source|config)\(", tag))
    plain = re.sub(r"'[^']*'|--.*", " ", JINJA.sub(" ", sql))
    quoted = re.findall(r'["`]([^"`]+)["`]', plain)
    words = re.findall(r"\b[^\W\d]\w*\b(?!\s*\()", f"{plain} {tags}")
    return set(map(fold, quoted + words)) - KEYWORDS


def incremental_parts(template: str) -> Iterator[str]:
    """The SQL that only some runs have, so that the compiled SQL may lack it."""
    depth, start = 0, 0
    for tag in JINJA.finditer(template):
        if depth == 0 and "is_incremental" in tag[0]:
            if not re.match(r"\W*(el)?if\b", tag[0]):  # Its answer may be used anywhere.
                yield template
                return
            depth, start = 1, tag.end()
        elif depth and (word := re.match(r"\{%\W*(if|endif)\b", tag[0])):
            depth += 1 if word[1] == "if" else -1
            if depth == 0:
                yield template[start : tag.start()]


class Project:
    def __init__(self, adapter: str) -> None:
        from sqlglot import Dialect

        self.dialect = Dialect.get(DIALECTS.get(adapter, adapter)) or Dialect
        self.ids: dict[tuple[str, ...], list[str]] = {}  # By each ending of a table's name.
        self.tables: dict[str, Relation] = {}
        self.read: set[str] = set()  # By the query in hand.

    def parse(self, sql: str) -> Any:
        import sqlglot

        try:
            statements = [one for one in sqlglot.parse(sql, self.dialect) if one and one.key != "semicolon"]
        except sqlglot.errors.SqlglotError as error:
            near = next((f" at line {one['line']}" for one in getattr(error, "errors", [])), "")
            raise Unresolved(f"its compiled SQL cannot be parsed{near}") from None
        if len(statements) != 1:
            raise Unresolved("its compiled SQL is not one statement")
        return statements[0]

    def key(self, table: Any) -> tuple[str, ...]:
        if table.this is None or table.this.key not in ("identifier", "dot"):
            return (table.this.sql(self.dialect) if table.this else "",)  # A function that reads a file.
        return tuple(fold(part.name) for part in table.parts)

    def add(self, node: dict[str, Any]) -> None:
        self.tables[node["id"]] = Relation([], [Rest(node["id"])])
        try:
            key = self.key(self.parse(f"select 1 from {node['relation']}").args["from_"].this)
        except (Unresolved, AttributeError):
            return  # Whoever reads it will be seen not to name it.
        for start in range(len(key)):
            self.ids.setdefault(key[start:], []).append(node["id"])

    def table(self, table: Any) -> Relation | None:
        """Two sources may be one table."""
        ids = self.ids.get(self.key(table), [])
        found = [self.tables[one] for one in ids]
        self.read.update(ids)
        return (
            Relation([c for one in found for c in one.columns], [r for one in found for r in one.rests])
            if found
            else None
        )

    def trace(self, node: dict[str, Any]) -> dict[str, Any]:
        from weir.helpers.query import Tracer

        self.read = set()
        words = set().union(*map(words_in, [*incremental_parts(node["template"]), *node["keys"]]))
        rows = Tracer(self.table, words).query(self.parse(node["sql"]), {})
        if node["steers_by_all"]:
            rows.steering |= rows.everything()
        # What it reads of its own earlier rows came from the same places as its new ones.
        own = {one.path for one in rows.steering | rows.everything() if one.table == node["id"]}
        for name in words | {path[0] for path in own if path}:
            rows.steering |= union(rows.find(name))
        if () in own:
            rows.steering |= rows.everything()
        if node["has_more"]:
            rows.rests.append(Rest())
        self.tables[node["id"]] = rows.as_table(node["id"])

        links: dict[str, Any] = {table: {"columns": [], "rest": None} for table in sorted(self.read)}
        steering = frozenset(Origin(one.table, one.path) for one in rows.steering)
        for name, value in [*rows.columns, ("", steering)]:
            for one in sorted(value):
                links[one.table]["columns"].append(
                    [".".join(one.path) or "*", name, one.copied and name != ""]
                )
        for rest in rows.rests:
            if rest.table:
                before = links[rest.table]["rest"]
                links[rest.table]["rest"] = sorted(
                    rest.hidden if before is None else rest.hidden & set(before)
                )
        links.pop(node["id"], None)
        return {"links": links}


def write_lineage(request: dict[str, Any]) -> None:
    logging.disable()
    sys.setrecursionlimit(10_000)
    project, answer = Project(request["adapter"]), {}
    for node in request["nodes"]:
        project.add(node)
    for node in request["nodes"]:
        try:
            if "sql" in node:
                answer[node["id"]] = project.trace(node)
        except Unresolved as problem:
            answer[node["id"]] = {"problem": str(problem)}
        except ModuleNotFoundError:
            raise
        except Exception as error:
            answer[node["id"]] = {"problem": f"its SQL could not be followed ({type(error).__name__})"}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    run(write_lineage, lambda request: "dbt")
