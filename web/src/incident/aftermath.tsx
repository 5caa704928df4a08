import { useResource, v1 } from "../api";
import { capital, count } from "../format";
import { Loaded } from "../parts/feedback";
import { Card, Table } from "../parts/layout";
import { Sentence } from "../parts/text";
import type { IncidentReport, Rebuilds, Replies } from "replies";

const RECORDS_LISTED = 200;

export function GotOut({ incident }: { incident: IncidentReport }) {
  const escaped = useResource<Replies["incident.escaped"]>(
    v1`/incidents/${incident.id}/escaped?limit=${RECORDS_LISTED}`,
    {
      everyMs: 30_000,
      version: incident.escaped,
    },
  );
  return (
    <Card title="Records that got out">
      <ul class="bullets">
        {incident.escapes.map(({ product, records, exact, next }) => (
          <li key={product}>
            <strong>{product}</strong> got {!exact && "at most "}
            {count(records, "changed record")}
            {next && (
              <div class="small">
                To deliver them again, corrected: <code>{next}</code>
              </div>
            )}
          </li>
        ))}
      </ul>
      <Loaded from={escaped}>
        {({ records, complete }) => (
          <details>
            <summary>{complete ? "Which ones" : `The first ${records.length}`}</summary>
            <Table
              headings={["Product", "Batch", "#Line"]}
              items={records}
              first={10}
              cells={({ product, batch, line }) => [product, batch, line]}
            />
          </details>
        )}
      </Loaded>
    </Card>
  );
}

export function ToRebuild({ rebuilds: { models, select } }: { rebuilds: Rebuilds }) {
  return (
    <Card title="Models to rebuild">
      <Table
        headings={["Model", "How", "Why"]}
        items={models}
        first={8}
        cells={({ name, how, ready, reason }) => [
          <strong>{name}</strong>,
          how === "by_hand"
            ? "By hand"
            : ready
              ? "A full refresh"
              : "A full refresh, once its inputs are right",
          <Sentence text={capital(reason)} />,
        ]}
      />
      {select.length > 0 && <code class="digest">dbt run --full-refresh --select {select.join(" ")}</code>}
    </Card>
  );
}
