import { useAction, v1 } from "../api";
import { count } from "../format";
import { IncidentBadge, isObserved } from "../parts/badge";
import { Notice, Refused } from "../parts/feedback";
import { Crumbs, Fact } from "../parts/layout";
import { Ago, Names, Sentence } from "../parts/text";
import { feedLink } from "../route";
import { useMay } from "../session";
import type { IncidentReport, Product, StoredFinding } from "replies";
import { lastEvent } from "./timeline";

function goToResolve(): void {
  const target = document.getElementById("resolve");
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
}

const Products = ({ names }: { names: string[] }) =>
  names.length > 0 ? <Names names={names} most={3} /> : <>None</>;

function Acknowledge({ incident }: { incident: IncidentReport }) {
  const acknowledgement = useAction();
  const mayOperate = useMay("operate");
  const last = lastEvent(incident, "acknowledged");
  if (last) return <span class="muted">{last.by} is on it</span>;
  if (!mayOperate) return null;
  return (
    <>
      <Refused error={acknowledgement.error} />
      <button
        title="Stops reminders and releases nothing"
        disabled={acknowledgement.busy}
        onClick={() => acknowledgement.run(v1`/incidents/${incident.id}/ack`, {})}
      >
        Acknowledge
      </button>
    </>
  );
}

interface Props {
  incident: IncidentReport;
  open: boolean;
  products: Product[];
}

function Notices({ incident, open, products }: Props) {
  const missed = lastEvent(incident, "expectation_missed");
  const readers = new Set([...incident.held, ...incident.running]);
  const failing = products.filter(({ name, sink_error }) => sink_error && readers.has(name));
  return (
    <>
      {incident.state !== "resolved" &&
        failing.slice(0, 3).map(({ name, sink_error }) => (
          <Notice key={name} tone="bad" title={`Delivery to ${name} is failing`}>
            {sink_error}
          </Notice>
        ))}
      {open && missed && <Notice tone="warn" title={missed.message} />}
      {open && incident.withheld_by.length > 0 && (
        <Notice tone="note" title="The changed fields are loaded empty">
          <Names names={incident.withheld_by} /> keeps loading the rows, and fills them in once this is
          settled.
        </Notice>
      )}
      {open && isObserved(incident) && (
        <Notice
          tone="warn"
          title="Observe mode: nothing is held, and the changed records are being delivered"
        />
      )}
      {open && incident.change_ended && (
        <Notice tone="note" title="The change has ended by itself">
          It last showed in {incident.last_seen}. The batches that had it still need a repair or your
          acceptance.
        </Notice>
      )}
    </>
  );
}

export function Headline({ incident, lead, open, products }: Props & { lead?: StoredFinding }) {
  const { held, would_hold, running, escaped, escaped_exact } = incident;
  const observing = isObserved(incident);
  return (
    <header class="page-head">
      <Crumbs>
        <a href={feedLink(incident.feed)}>{incident.feed}</a>
        <span>Incident {incident.id}</span>
      </Crumbs>
      <h1>
        <Sentence text={lead?.message ?? incident.summary} />
        {incident.findings.length > 1 && (
          <span class="muted"> (and {incident.findings.length - 1} more)</span>
        )}
      </h1>
      <div class="title-row">
        <dl class="facts">
          <Fact label="State">
            <IncidentBadge incident={incident} />
          </Fact>
          {open && (
            <>
              <Fact label={observing ? "Would be held" : "Held"}>
                <Products names={observing ? would_hold : held} />
              </Fact>
              <Fact label="Running">
                <Products names={running.filter((name) => !would_hold.includes(name))} />
              </Fact>
            </>
          )}
          {escaped > 0 && (
            <Fact label="Got out">{`${escaped_exact ? "" : "at most "}${count(escaped, "record")}`}</Fact>
          )}
          <Fact label="Began in">{incident.began}</Fact>
          <Fact label={incident.episode > 1 ? "Reopened" : "Opened"}>
            <Ago time={incident.opened_at} />
          </Fact>
        </dl>
        <span class="spacer" />
        {open && <Acknowledge incident={incident} />}
        {open && (
          <button class="primary" onClick={goToResolve}>
            {incident.state === "awaiting_approval" ? "Go to the approval" : "Go to the repair"}
          </button>
        )}
      </div>
      <Notices incident={incident} open={open} products={products} />
    </header>
  );
}
