"""Results as tables, with each figure beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.measure import Sample

MEMORY_LIMIT_MB = 200
# Peaks of the same command differ by this much from run to run.
MEMORY_NOISE = 1.1

Cell = str | int | float


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def markdown(self) -> str:
        lines = [self.columns, *([spell(cell) for cell in row] for row in self.rows)]
        head, *body = ("| " + " | ".join(line) + " |" for line in lines)
        grid = "\n".join([head, "|---" * len(self.columns) + "|", *body])
        return "\n\n".join(filter(None, [f"### {self.title}", grid, self.note])) + "\n"

    def json(self) -> dict[str, object]:
        rows = [dict(zip(self.columns, row, strict=True)) for row in self.rows]
        return {"title": self.title, "rows": rows, "note": self.note}


def spell(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, int) or cell >= 100:
        return f"{cell:,.0f}"
    return f"{cell:#.3g}"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


SPEED = ("Work", "Beside", "Weir, s", "Other, s", "Ratio", "Target", "Result")


def at_most(times: float, work: str, weir: Sample, beside: str, other: Sample) -> list[Cell]:
    """A SPEED row: Weir may take this many times the other's time."""
    ratio = weir.seconds / other.seconds
    target = f"at most {times:g} times its time"
    return [work, beside, weir.seconds, other.seconds, ratio, target, verdict(ratio <= times)]


def at_least(times: float, work: str, weir: Sample, beside: str, other: Sample) -> list[Cell]:
    """A SPEED row: Weir has to be this many times as fast as the other."""
    ratio = other.seconds / weir.seconds
    target = f"at least {times:g} times as fast"
    return [work, beside, weir.seconds, other.seconds, ratio, target, verdict(ratio >= times)]


MEMORY = ("Work", "Records", "Peak, MB", "At ten times the records, MB", "Target", "Result")


def memory(work: str, records: int, peak_mb: float, tenfold_peak_mb: float) -> list[Cell]:
    """A MEMORY row."""
    met = max(peak_mb, tenfold_peak_mb) < MEMORY_LIMIT_MB and tenfold_peak_mb <= peak_mb * MEMORY_NOISE
    target = f"under {MEMORY_LIMIT_MB}, and within {MEMORY_NOISE - 1:.0%}"
    return [work, records, peak_mb, tenfold_peak_mb, target, verdict(met)]
