import { useEffect, useRef } from "preact/hooks";
import { useAction, v1 } from "../api";
import { count, number, utc } from "../format";
import { Notice, Refused } from "../parts/feedback";
import { Card } from "../parts/layout";
import { Names, Sentence } from "../parts/text";
import { incidentLink } from "../route";
import { useMay } from "../session";
import type { Approval, GoneField, IncidentReport, Replies } from "replies";
import { lastEvent } from "./timeline";

function Replay({ approval, resolved }: { approval: Approval; resolved: boolean }) {
  const { replayed, backlog, also_holding, later = 0 } = approval;
  const waits = also_holding.some(({ state }) => state !== "resolved");
  return (
    <>
      <p role="status">
        <strong>
          {number(replayed)} of {count(backlog, "delivery", "deliveries")} replayed
        </strong>
        {resolved && " and verified"}
      </p>
      <progress aria-label="Replay" max={backlog || 1} value={backlog ? replayed : 1} />
      {also_holding.length > 0 && (
        <p>
          {resolved ? `The other ${number(backlog - replayed)}` : "Some"} {waits ? "wait on" : "were left to"}{" "}
          {also_holding.map(({ id }, i) => (
            <span key={id}>
              {i > 0 && " and "}
              <a href={incidentLink(id)}>incident {id}</a>
            </span>
          ))}
          .
        </p>
      )}
      {later > 0 && (
        <p>
          {count(later, "more delivery", "more deliveries")} landed after the shadow run, and follow outside
          the budget.
        </p>
      )}
      <p class="muted">
        {approval.by} approved the {approval.kind} <code>{approval.sha256.slice(0, 12)}</code> with a budget
        of {number(approval.budget)}
        {approval.expectation && " beforehand, and it was applied"} at {utc(approval.at)}.
      </p>
    </>
  );
}

function Gone({ gone: { field, products, rules, metrics } }: { gone: GoneField }) {
  const users = [
    ...products,
    ...rules.map((name) => `rule ${name}`),
    ...metrics.map((name) => `metric ${name}`),
  ];
  return (
    <Notice tone="warn" title={`\`${field}\` is gone for good`}>
      It was used by {users.length > 0 ? <Names names={users} most={12} /> : "nothing"}.
    </Notice>
  );
}

/** How a released incident stands: the replay's progress, or who accepted the change and why. */
export function Outcome({ incident }: { incident: IncidentReport }) {
  const { approval, state } = incident;
  const resume = useAction<Replies["resume"]>();
  const mayOperate = useMay("operate");
  const frame = useRef<HTMLDivElement>(null);
  // It takes the place of the button that was just pressed, far down the page.
  useEffect(() => {
    frame.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  const said = lastEvent(incident, "accepted") ?? lastEvent(incident, "resolved");
  const stuck = [...new Set(resume.result?.failures.map(({ product }) => product))];
  const tools = state === "replaying" && mayOperate && (
    <button
      aria-disabled={resume.busy || undefined}
      onClick={() => resume.run(v1`/incidents/${incident.id}/resume`, {})}
    >
      Retry now
    </button>
  );
  return (
    <div ref={frame} tabIndex={-1}>
      <Card title={state === "replaying" ? "Replaying the backlog" : "How it ended"} tools={tools}>
        {state === "replaying" && resume.result && (
          <Notice
            tone="warn"
            title={
              stuck.length > 0
                ? `Tried again, and delivery to ${stuck.join(", ")} still fails`
                : "Tried again, and some deliveries are still to be made"
            }
          />
        )}
        {approval && <Replay approval={approval} resolved={state === "resolved"} />}
        {!approval && said && (
          <p>
            {incident.false_alarm && <strong>False alarm. </strong>}
            <Sentence text={said.message} />{" "}
            <span class="muted">
              {said.by && `· ${said.by} `}· {utc(said.at)}
            </span>
          </p>
        )}
        {!incident.false_alarm &&
          incident.gone.slice(0, 5).map((gone) => <Gone key={gone.field} gone={gone} />)}
        {incident.uncorrected.length > 0 && (
          <p>
            <code>weir gate</code> still says no for {incident.uncorrected.join(", ")}, which may have
            uncorrected records. Replay them, or run{" "}
            <code>weir incident dismiss {incident.id} --reason TEXT</code>.
          </p>
        )}
        <Refused error={resume.error} />
      </Card>
    </div>
  );
}
