import { useState } from "preact/hooks";
import { v1 } from "../api";
import { ActionForm } from "../parts/action_form";
import { Notice } from "../parts/feedback";
import { Input } from "../parts/layout";
import { Names } from "../parts/text";
import type { IncidentReport } from "replies";

const GROUNDS = [
  { title: "It is the new normal", help: "Weir learns the change and expects it from now on.", flags: {} },
  {
    title: "It was a false alarm",
    help: "What was normal stays so, this becomes normal too, and the hold is counted as false.",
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
  return (
    <ActionForm
      path={v1`/incidents/${incident.id}/accept`}
      body={{ reason, ...GROUNDS[ground]?.flags }}
      role="approve"
      to="accept"
      button="Accept and release"
    >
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
      <Input label="Reason, for the audit trail" value={reason} onChange={setReason} />
    </ActionForm>
  );
}
