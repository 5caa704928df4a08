import { useState } from "preact/hooks";
import { useAction, v1 } from "../api";
import { Notice, Refused } from "../parts/feedback";
import { NeedsRole } from "../parts/sign_in";
import { Names } from "../parts/text";
import { useMay } from "../session";
import type { IncidentReport } from "replies";

const GROUNDS = [
  { title: "It is the new normal", help: "Weir learns the change and expects it from now on.", flags: {} },
  {
    title: "It was a false alarm",
    help: "The same, and the hold is counted as false.",
    flags: { false_alarm: true },
  },
  {
    title: "Just this once",
    help: "Weir learns nothing, and holds again if it comes back.",
    flags: { once: true },
  },
];

export function Accept({ incident }: { incident: IncidentReport }) {
  const [ground, setGround] = useState(0);
  const [reason, setReason] = useState("");
  const acceptance = useAction();
  const mayApprove = useMay("approve");
  const submit = (event: Event) => {
    event.preventDefault();
    acceptance.run(v1`/incidents/${incident.id}/accept`, { reason, ...GROUNDS[ground]?.flags });
  };
  return (
    <form class="stack narrow" onSubmit={submit}>
      {incident.held.length > 0 && (
        <Notice tone="warn" title="The held records go out as they are">
          <Names names={incident.held} /> will get the change, unrepaired.
        </Notice>
      )}
      <div class="options" role="radiogroup" aria-label="Grounds">
        {GROUNDS.map(({ title, help }, i) => (
          <label key={title}>
            <input type="radio" name="ground" checked={i === ground} onChange={() => setGround(i)} />
            <span>
              <strong>{title}.</strong> <span class="muted">{help}</span>
            </span>
          </label>
        ))}
      </div>
      <label class="field">
        Reason, for the audit trail
        <input
          type="text"
          required
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
      </label>
      <div class="buttons">
        <button class="primary" disabled={!mayApprove || acceptance.busy}>
          Accept and release
        </button>
      </div>
      <NeedsRole role="approve" to="accept" />
      <Refused error={acceptance.error} />
    </form>
  );
}
