import { useAction, v1 } from "../api";
import { count } from "../format";
import { Badge } from "../parts/badge";
import { Notice, Refused } from "../parts/feedback";
import { Crumbs, Fact } from "../parts/layout";
import { Ago, Sentence } from "../parts/text";
import { feedLink } from "../route";
import { useMay } from "../session";
import type { IncidentReport, StoredFinding } from "replies";

function goToResolve(): void {
  const target = document.getElementById("resolve");
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
}

function Acknowledge({ incident }: { incident: IncidentReport }) {
  const acknowledgement = useAction();
  const mayOperate = useMay("operate");
  const last = incident.audit.filter(({ type }) => type === "acknowledged" || type === "reopened").at(-1);
  if (last?.type === "acknowledged") return <span class="muted">{last.by} is on it</span>;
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

export function Headline({
  incident,
  lead,
  open,
}: {
  incident: IncidentReport;
  lead?: StoredFinding;
  open: boolean;
}) {
  const { held, would_hold, running, escaped, escaped_exact } = incident;
  const observing = held.length === 0 && would_hold.length > 0;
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
            <Badge kind={incident.state} />
          </Fact>
          {open && (
            <>
              <Fact label={observing ? "Would be held" : "Held"}>
                {count((observing ? would_hold : held).length, "product")}
              </Fact>
              <Fact label="Running">{count(running.length, "product")}</Fact>
            </>
          )}
          {escaped > 0 && (
            <Fact label="Got out">{`${escaped_exact ? "" : "at most "}${count(escaped, "record")}`}</Fact>
          )}
          <Fact label="Began in">{incident.began}</Fact>
          <Fact label={incident.episode > 1 ? "Reopened; first opened" : "Opened"}>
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
      {open && observing && (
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
    </header>
  );
}
