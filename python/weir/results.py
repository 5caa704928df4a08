"""The program's replies. Each has the whole of its JSON in `raw`, and shows as a table in a notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from html import escape
from typing import Any, Literal, Self

Json = dict[str, Any]
COLOURS = {"breaking": "#c62828", "held": "#c62828", "warning": "#b26a00"}


def table(rows: Sequence[object], *columns: str) -> str:
    def cell(value: object) -> str:
        text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
        colour = f";color:{COLOURS[text]};font-weight:bold" if text in COLOURS else ""
        return f'<td style="text-align:left{colour}">{escape(text)}</td>'

    head = "".join(f'<th style="text-align:left">{column}</th>' for column in columns)
    body = "".join(f"<tr>{''.join(cell(getattr(row, column)) for column in columns)}</tr>" for row in rows)
    # A notebook would take the text between two dollar signs for a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{head}</tr>{body}</table>' if rows else ""


def paragraphs(lines: Iterable[str]) -> str:
    return "".join(f'<p class="tex2jax_ignore mathjax_ignore">{escape(line)}</p>' for line in lines)


@dataclass(frozen=True)
class Reply:
    raw: Json = field(repr=False, compare=False)

    @classmethod
    def of(cls, raw: Json) -> Self:
        values = {one.name: raw.get(one.name) for one in fields(cls) if one.name != "raw"}
        for name in values.keys() & PARTS.keys():
            values[name] = [PARTS[name].of(part) for part in values[name] or []]
        return cls(raw, **values)


@dataclass(frozen=True)
class Finding(Reply):
    kind: str
    field: str | None  # None for a whole batch.
    to: str | None  # After a rename.
    severity: Literal["info", "warning", "breaking"]
    batch: str
    message: str
    expected: str
    observed: str


def findings_table(findings: Sequence[Finding]) -> str:
    return table(findings, "severity", "kind", "batch", "message", "expected", "observed")


@dataclass(frozen=True)
class Scan(Reply):
    batches: int
    records: int
    findings: list[Finding]

    @property
    def breaking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "breaking"]

    def _repr_html_(self) -> str:
        said = [f"Read {self.records:,} records. Breaking findings: {len(self.breaking)}."]
        if len(self.raw["timeline"]) < 2:
            said.append("There was nothing to compare them with. Give several batches, or a longer one.")
        elif self.raw["learning"]:
            said.append(f"There was too little history to judge {', '.join(self.raw['learning'])}.")
        return paragraphs(said) + findings_table(self.findings)


@dataclass(frozen=True)
class Incident(Reply):
    id: str
    state: Literal["contained", "awaiting_approval", "replaying", "resolved"]
    feed: str
    summary: str
    held: list[str]
    running: list[str]
    next: str | None  # The command that moves it on.
    findings: list[Finding]  # Only `Client.incident` fills it.

    def _repr_html_(self) -> str:
        return incidents_table([self]) + findings_table(self.findings)


def incidents_table(incidents: Sequence[Incident]) -> str:
    return table(incidents, "id", "state", "feed", "summary", "held", "next")


@dataclass(frozen=True)
class Inspection(Reply):
    records: int
    findings: list[Finding]
    held: list[str]
    incidents: list[Incident]

    def _repr_html_(self) -> str:
        said = f"Landed {self.records:,} records. Held: {', '.join(self.held) or 'none'}."
        return paragraphs([said]) + findings_table(self.findings) + incidents_table(self.incidents)


@dataclass(frozen=True)
class Gate(Reply):
    """True if the product may run."""

    name: str
    open: bool
    reasons: list[str]
    notes: list[str]
    next: str | None

    def __bool__(self) -> bool:
        return self.open

    def __str__(self) -> str:
        if self.open:
            return f"{self.name} may run."
        return f"{self.name} should not run: {'; '.join(self.reasons)}. Next: {self.next}"

    def _repr_html_(self) -> str:
        return paragraphs([str(self), *self.notes])


@dataclass(frozen=True)
class Product(Reply):
    name: str
    gate: Literal["open", "held"]
    backlog: int
    owner: str | None


@dataclass(frozen=True)
class Status(Reply):
    products: list[Product]
    incidents: list[Incident]

    def _repr_html_(self) -> str:
        return table(self.products, "name", "gate", "backlog", "owner") + incidents_table(self.incidents)


PARTS: dict[str, type[Reply]] = {"findings": Finding, "incidents": Incident, "products": Product}
