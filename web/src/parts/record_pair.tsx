import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { leaves } from "../records";
import { useFirst } from "./layout";

interface Props {
  before: unknown;
  after: unknown;
  headings: [ComponentChildren, ComponentChildren];
  /** The rows to mark and put first. By default, those whose values differ. */
  marked?: (path: string) => boolean;
}

const LONG_VALUE = 160;

function Value({ json }: { json?: string }) {
  const [whole, setWhole] = useState(false);
  if (json === undefined) return <em class="muted">absent</em>;
  if (whole || json.length <= LONG_VALUE) return <code>{json}</code>;
  return (
    <>
      <code>{json.slice(0, LONG_VALUE)}…</code>{" "}
      <button type="button" class="link" onClick={() => setWhole(true)}>
        Show all
      </button>
    </>
  );
}

/** Two records side by side, field by field. */
export function RecordPair({ before, after, headings, marked }: Props) {
  const [left, right] = [leaves(before), leaves(after)];
  const isMarked = marked ?? ((path: string) => left.get(path) !== right.get(path));
  const rows = [...new Set([...left.keys(), ...right.keys()])]
    .map((path) => ({ path, mark: isMarked(path) }))
    .sort((a, b) => Number(b.mark) - Number(a.mark));
  const [shown, more] = useFirst(rows, 8);
  return (
    <>
      <table class="pair">
        <thead>
          <tr>
            <th scope="col">Field</th>
            <th scope="col">{headings[0]}</th>
            <th scope="col">{headings[1]}</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ path, mark }) => (
            <tr key={path} class={mark ? "marked" : undefined}>
              <th scope="row">
                {mark && (
                  <span class="delta" role="img" aria-label="changed">
                    Δ
                  </span>
                )}
                <code>{path}</code>
              </th>
              <td>{before !== undefined && <Value json={left.get(path)} />}</td>
              <td>{after !== undefined && <Value json={right.get(path)} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
