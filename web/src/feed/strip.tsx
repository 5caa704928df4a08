import { useMemo } from "preact/hooks";
import type { MapField } from "replies";

// By the API's letter for a cell. A digit is the tenths of records that have a value.
const CELLS: Record<string, [style: string, meaning: string]> = {
  f: ["full", "Has values"],
  5: ["part", "Partly filled"],
  z: ["zero", "Zero"],
  e: ["blank", "Empty"],
  n: ["null", "Null"],
  a: ["absent", "Absent"],
  ".": ["none", "No records"],
};

const isPartial = (letter: string) => /\d/.test(letter);

export function meaningOf(letter: string): string {
  if (!isPartial(letter)) return CELLS[letter]?.[1] ?? "";
  return `${Number(letter) * 10}–${Number(letter) * 10 + 10}% filled`;
}

function Run({ letter, length, title }: { letter: string; length: number; title?: string }) {
  const style = isPartial(letter) ? "part" : (CELLS[letter]?.[0] ?? "none");
  const fill = isPartial(letter) ? `${12 + Number(letter) * 8}%` : undefined;
  return <span class={`cell cell-${style}`} style={{ flexGrow: length, "--fill": fill }} title={title} />;
}

export function Mark({ column, columns }: { column: number; columns: number }) {
  return (
    <span class="mark" style={{ left: `${(100 * (column + 0.5)) / columns}%` }} title="A change began here" />
  );
}

/** One field over time. Equal neighbours are drawn as one run, so a steady year is one element. */
export function Strip({ field, labels }: { field: MapField; labels: string[] }) {
  return useMemo(
    () => (
      <span class="strip" aria-hidden="true">
        {[...field.cells.matchAll(/(.)\1*/g)].map(({ 0: run, 1: letter = "", index }) => {
          const when = new Set([labels[index], labels[index + run.length - 1]]);
          const title = `${[...when].join(" to ")}: ${meaningOf(letter)}`;
          return <Run key={index} letter={letter} length={run.length} title={title} />;
        })}
        {field.changes.map((column) => (
          <Mark key={`mark ${column}`} column={column} columns={field.cells.length} />
        ))}
      </span>
    ),
    [field, labels],
  );
}

export function Legend() {
  return (
    <ul class="legend" aria-label="Legend">
      {["f", "5", "z", "e", "n", "a", "."].map((letter) => (
        <li key={letter}>
          <span class="strip">
            <Run letter={letter} length={1} />
          </span>
          {CELLS[letter]?.[1]}
        </li>
      ))}
      <li>
        <span class="strip">
          <Mark column={0} columns={1} />
        </span>
        Change began
      </li>
    </ul>
  );
}
