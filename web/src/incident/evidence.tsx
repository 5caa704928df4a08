import { useResource, v1 } from "../api";
import { capital, count, number, words } from "../format";
import { Empty, Loaded } from "../parts/feedback";
import { Card, Fact, Table, useFirst } from "../parts/layout";
import { measureFor, Plot } from "../parts/plot";
import { RecordPair } from "../parts/record_pair";
import { Sentence } from "../parts/text";
import { covers } from "../records";
import { feedLink, findingLink } from "../route";
import type { History, IncidentReport, Metric, Replies, Sample, StoredFinding } from "replies";

export function ChangePlot({ incident, finding }: { incident: IncidentReport; finding: StoredFinding }) {
  const path = (field: string) =>
    v1`/feeds/${incident.feed}/history?field=${field}&around=${finding.sequence ?? 0}`;
  const history = useResource<History>(path(finding.field ?? ""));
  const moved = useResource<History>(finding.to ? path(finding.to) : null).data;
  const other = finding.to && moved ? { name: finding.to, history: moved } : undefined;
  return (
    <Card title={capital(words(finding.kind))} tools={<a href={findingLink(finding)}>Open the feed</a>}>
      <Loaded from={history}>
        {(data) => (
          <Plot
            history={data}
            measure={measureFor(finding.kind, data)}
            name={finding.field ?? undefined}
            other={other}
          />
        )}
      </Loaded>
      {(finding.expected || finding.observed) && (
        <dl class="facts halves">
          <Fact label="Expected">
            <Sentence text={finding.expected} />
          </Fact>
          <Fact label="Observed">
            <Sentence text={finding.observed} />
          </Fact>
        </dl>
      )}
    </Card>
  );
}

export function FindingPicker(props: {
  findings: StoredFinding[];
  picked?: string;
  onPick: (id: string) => void;
}) {
  const [shown, more] = useFirst(props.findings, 5);
  return (
    <Card title={count(props.findings.length, "finding")}>
      <div class="options" role="radiogroup" aria-label="The finding to show">
        {shown.map(({ id, message, batch }) => (
          <label key={id}>
            <input
              type="radio"
              name="finding"
              checked={id === props.picked}
              onChange={() => props.onPick(id)}
            />
            <span>
              <Sentence text={message} /> <span class="muted small">· {batch}</span>
            </span>
          </label>
        ))}
      </div>
      {more}
    </Card>
  );
}

const heading = (side: string, sample?: Sample) => (
  <>
    <strong>{side}</strong>
    {sample && `, line ${sample.line} of`}
    <div>{sample?.batch ?? "None is in the log"}</div>
  </>
);

export function Records({ incident }: { incident: IncidentReport }) {
  const samples = useResource<Replies["incident.samples"]>(v1`/incidents/${incident.id}/samples?limit=1`, {
    everyMs: 15_000,
    version: incident.state,
  });
  const fields = incident.findings.flatMap(({ field, to, related }) =>
    [field ?? [], to ?? [], related ?? []].flat(),
  );
  const marked = (path: string) => fields.some((field) => covers(field, path));
  return (
    <Card title="Records before and after">
      <Loaded from={samples}>
        {({ before: [before], after: [after], repaired: [repaired] }) =>
          (before ?? after) ? (
            <>
              <RecordPair
                before={before?.record}
                after={after?.record}
                headings={[heading("Before", before), heading("After", after)]}
                marked={marked}
              />
              {repaired?.aside && <p class="muted">A repair sets it aside in “{words(repaired.aside)}”.</p>}
              {repaired && !repaired.aside && (
                <details>
                  <summary>As repaired</summary>
                  <RecordPair
                    before={after?.record}
                    after={repaired.record}
                    headings={["As it arrived", "Repaired"]}
                    marked={marked}
                  />
                </details>
              )}
            </>
          ) : (
            <Empty title="No readable record to show">
              The <a href={feedLink(incident.feed)}>feed's page</a> lists those that were set aside.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Distortion({ percent }: { percent: number | null }) {
  if (percent === null) return <span class="muted">not known</span>;
  if (percent === 0) return <>none</>;
  return (
    <strong class="bad">
      {percent > 0 ? "▲ +" : "▼ −"}
      {number(Math.abs(percent))}%
    </strong>
  );
}

export function Metrics({ metrics }: { metrics: Metric[] }) {
  const value = (figure: number | null) => (figure === null ? "no value" : number(figure));
  return (
    <Card title="Metric distortion">
      <Table
        headings={["Metric", "#Expected", "#Observed", "#Distortion"]}
        items={metrics}
        cells={(metric) => [
          <>
            <strong>{metric.name}</strong>
            <div class="muted small">{capital(metric.basis)}</div>
          </>,
          value(metric.expected),
          value(metric.observed),
          <Distortion percent={metric.distortion_percent} />,
        ]}
      />
    </Card>
  );
}
