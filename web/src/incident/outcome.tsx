import { useEffect, useRef } from "preact/hooks";
import { useAction, v1 } from "../api";
import { count, number, utc } from "../format";
import { Refused } from "../parts/feedback";
import { Card } from "../parts/layout";
import { Sentence } from "../parts/text";
import { useMay } from "../session";
import type { IncidentReport } from "replies";

/** How a released incident stands: the replay's progress, or who accepted the change and why. */
export function Outcome({ incident }: { incident: IncidentReport }) {
  const { approval, state } = incident;
  const resume = useAction();
  const mayOperate = useMay("operate");
  const frame = useRef<HTMLDivElement>(null);
  // It takes the place of the button that was just pressed, far down the page.
  useEffect(() => {
    frame.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  const decision = [...incident.audit]
    .reverse()
    .find(({ type }) => type === "accepted" || type === "resolved");
  const acceptance = [...incident.audit].reverse().find(({ type }) => type === "accepted");
  const said = incident.resolution?.startsWith("accepted") ? acceptance : decision;
  const tools = state === "replaying" && mayOperate && (
    <button disabled={resume.busy} onClick={() => resume.run(v1`/incidents/${incident.id}/resume`, {})}>
      Retry now
    </button>
  );
  return (
    <div ref={frame} tabIndex={-1}>
      <Card title={state === "replaying" ? "Replaying the backlog" : "How it ended"} tools={tools}>
        {approval ? (
          <>
            <p role="status">
              <strong>
                {number(approval.replayed)} of {count(approval.backlog, "delivery", "deliveries")} replayed
              </strong>
              {state === "resolved" && " and verified"}
            </p>
            <progress
              aria-label="Replay"
              max={approval.backlog || 1}
              value={approval.backlog ? approval.replayed : 1}
            />
            <p class="muted">
              {approval.by} approved the {approval.kind} <code>{approval.sha256.slice(0, 12)}</code> with a
              budget of {number(approval.budget)} at {utc(approval.at)}.
            </p>
          </>
        ) : (
          said && (
            <p>
              <Sentence text={said.message} />{" "}
              <span class="muted">
                {said.by && `· ${said.by} `}· {utc(said.at)}
              </span>
            </p>
          )
        )}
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
