import { useResource, v1 } from "../api";
import { capital } from "../format";
import { Badge } from "../parts/badge";
import { Loaded } from "../parts/feedback";
import { Choice, useFirst, useScrollTo } from "../parts/layout";
import { type Measure, measureFor, Plot } from "../parts/plot";
import { Names, Sentence } from "../parts/text";
import { setQuery } from "../route";
import type { FieldMap, History, Impact, MapField } from "replies";
import { useView } from "./view";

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
  const view = useView();
  const history = useResource<History>(v1`/feeds/${feed}/history?field=${field.path}&` + view.window);
  const frame = useScrollTo<HTMLDivElement>(view.kind !== null && history.data !== undefined);
  const measureIn = (data: History) =>
    MEASURES.find(([name]) => name === view.measure && name in data.measures)?.[0] ??
    measureFor(view.kind ?? "", data);
  const impact = useResource<Impact>(v1`/feeds/${feed}/impact?field=${field.path}`);
  return (
    <div class="field-detail" ref={frame}>
      <div class="stack">
        <Loaded from={history}>
          {(data) => (
            <>
              <Choice
                label="Measure"
                options={MEASURES.filter(([name]) => name in data.measures)}
                value={measureIn(data)}
                onChange={(measure) => setQuery({ measure })}
              />
              <Plot history={data} measure={measureIn(data)} height={160} />
            </>
          )}
        </Loaded>
      </div>
      <div class="stack">
        <p>
          <code>{field.path}</code>{" "}
          <span class="muted">{field.form || "no value in the history that is kept"}</span>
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
