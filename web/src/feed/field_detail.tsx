import { useState } from "preact/hooks";
import { useResource, v1 } from "../api";
import { capital } from "../format";
import { Badge } from "../parts/badge";
import { Loaded } from "../parts/feedback";
import { Choice, useFirst } from "../parts/layout";
import { type Measure, Plot } from "../parts/plot";
import { Names, Sentence } from "../parts/text";
import type { FieldMap, History, Impact, MapField } from "replies";

const MEASURES: [Measure, string][] = [
  ["filled", "Filled"],
  ["median", "Median"],
  ["zero", "Zeros"],
  ["distinct", "Variety"],
  ["form", "Form"],
];

function Users({ impact }: { impact: Impact }) {
  const [users, more] = useFirst(
    impact.products.filter(({ verdict }) => verdict !== "unaffected"),
    6,
  );
  if (users.length === 0)
    return <p class="muted">No product uses it, so a change to it alerts and holds nothing.</p>;
  return (
    <>
      <ul class="list">
        {users.map(({ name, verdict, reason }) => (
          <li key={name}>
            <div>
              <strong>{name}</strong> {verdict === "unknown" && <Badge kind="unknown" />}
              <div class="muted small">
                <Sentence text={capital(reason)} />
              </div>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function FieldDetail({ feed, field, map }: { feed: string; field: MapField; map: FieldMap }) {
  const [measure, setMeasure] = useState<Measure>("filled");
  const history = useResource<History>(v1`/feeds/${feed}/history?field=${field.path}&by=${map.by}`, 0, field);
  const impact = useResource<Impact>(v1`/feeds/${feed}/impact?field=${field.path}`);
  return (
    <div class="field-detail">
      <div class="stack">
        <Loaded from={history}>
          {(data) => (
            <>
              <Choice
                label="Measure"
                options={MEASURES.filter(([name]) => name in data.measures)}
                value={measure}
                onChange={setMeasure}
              />
              <Plot history={data} measure={measure in data.measures ? measure : "filled"} height={160} />
            </>
          )}
        </Loaded>
      </div>
      <div class="stack">
        <p>
          <code>{field.path}</code> <span class="muted">{field.form || "never had a value"}</span>
        </p>
        {field.changes.length > 0 && (
          <p class="muted">
            A change began in{" "}
            <Names
              names={field.changes.map((column) => map.columns[column]?.name ?? "").reverse()}
              most={3}
            />
          </p>
        )}
        <h3>Used by</h3>
        <Loaded from={impact}>{(data) => <Users impact={data} />}</Loaded>
      </div>
    </div>
  );
}
