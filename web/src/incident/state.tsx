import type { ComponentChildren } from "preact";
import { useResource, v1 } from "../api";
import { capital, count } from "../format";
import { Badge } from "../parts/badge";
import { Notice } from "../parts/feedback";
import { Card, Table } from "../parts/layout";
import { Ago } from "../parts/text";
import type { IncidentReport, Outside, Product } from "replies";

interface Row {
  name: string;
  desired: string;
  observed: ComponentChildren;
  agrees: boolean;
  problem: string | null;
}

function productRow(product: Product): Row {
  const waiting = `${count(product.backlog, "record")} waiting`;
  const since = product.holds.find(({ at }) => at)?.at;
  const flow = product.backlog > 0 ? `Catching up, ${waiting}` : "Up to date";
  return {
    name: product.name,
    desired: product.gate === "held" ? "Held" : "Delivering",
    observed:
      product.gate === "held"
        ? `Stopped, ${waiting}${since ? `, since ${since}` : ""}`
        : product.sink_error
          ? `Stuck, ${waiting}`
          : flow,
    agrees: product.gate === "held" || !product.sink_error,
    problem: product.sink_error,
  };
}

function outsideRows(incident: IncidentReport, products: Set<string>, outside?: Outside): Row[] {
  const gates = outside?.gates.filter((gate) => gate.products.some((name) => products.has(name))) ?? [];
  const notes = outside?.write_back.filter((note) => note.incident === incident.id) ?? [];
  return [
    ...gates.map(({ gate, desired, observed, observed_at, settled, problem }) => ({
      name: gate,
      desired: capital(desired),
      observed: (
        <>
          {capital(observed)}
          {observed_at && (
            <span class="muted">
              , read <Ago time={observed_at} />
            </span>
          )}
        </>
      ),
      agrees: settled,
      problem,
    })),
    ...notes.map(({ written, problem }) => ({
      name: "DataHub",
      desired: incident.state === "resolved" ? "Shown as resolved" : "Shown as active",
      observed: written ? "Written" : "Not written yet",
      agrees: written,
      problem,
    })),
  ];
}

/** What Weir wants of each gate and outside system, beside what it last saw. */
export function DesiredState({ incident, products }: { incident: IncidentReport; products: Product[] }) {
  const outside = useResource<Outside>(v1`/outside`);
  const settled = incident.state === "replaying" || incident.state === "resolved";
  const names = new Set([...incident.held, ...(settled ? incident.running : [])]);
  const rows = [
    ...outsideRows(incident, names, outside.data),
    ...products.filter(({ name }) => names.has(name)).map(productRow),
  ].sort((a, b) => Number(a.agrees) - Number(b.agrees));
  return (
    <Card title="Desired and observed">
      {outside.error && (
        <Notice tone="warn" title={`Outside gates could not be read: ${outside.error.message}`} />
      )}
      {rows.length === 0 ? (
        <p class="muted">Nothing is held or paused for this incident.</p>
      ) : (
        <Table
          headings={["What", "Desired", "Observed", "Match"]}
          items={rows}
          first={8}
          cells={({ name, desired, observed, agrees, problem }) => [
            <strong>{name}</strong>,
            desired,
            <>
              {observed}
              {problem && <div class="small bad">{problem}</div>}
            </>,
            <Badge kind={agrees ? "agrees" : "differs"} />,
          ]}
        />
      )}
    </Card>
  );
}
