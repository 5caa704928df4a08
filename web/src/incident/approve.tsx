import { useState } from "preact/hooks";
import { useAction, v1 } from "../api";
import { count, number } from "../format";
import { Notice, Refused } from "../parts/feedback";
import { NeedsRole } from "../parts/sign_in";
import { useMay } from "../session";
import type { IncidentReport, Shadow } from "replies";

const PRODUCTS_NAMED = 6;

function describeBacklog(shadow: Shadow): string {
  const owed = Object.entries(shadow.backlog_by_product ?? {});
  const parts = owed.slice(0, PRODUCTS_NAMED).map(([product, records]) => `${product} ${number(records)}`);
  if (owed.length > PRODUCTS_NAMED) parts.push(`${owed.length - PRODUCTS_NAMED} more`);
  const total = `The backlog is ${count(shadow.backlog, "delivery", "deliveries")}`;
  return parts.length > 0 ? `${total}: ${parts.join(", ")}.` : `${total}.`;
}

/** Give it a key that follows the digest: a new pass then has to be read and ticked again. */
export function Approve({
  incident,
  shadow,
  blocked,
}: {
  incident: IncidentReport;
  shadow: Shadow | null;
  blocked: boolean;
}) {
  const [budget, setBudget] = useState(String(shadow?.backlog ?? ""));
  const [read, setRead] = useState(false);
  const approval = useAction();
  const mayApprove = useMay("approve");
  if (!shadow?.passed) return <p class="muted">A repair can be approved once it has passed shadow.</p>;
  if (!incident.next?.includes(shadow.sha256)) {
    return (
      <Notice tone="warn" title="This pass can no longer be approved">
        The incident or the feed's repairs have changed since. Run shadow again.
      </Notice>
    );
  }
  const submit = (event: Event) => {
    event.preventDefault();
    approval.run(v1`/incidents/${incident.id}/approve`, { sha256: shadow.sha256, budget: Number(budget) });
  };
  return (
    <form class="stack" onSubmit={submit}>
      <div class="field">
        SHA-256 of the {shadow.kind} <code class="digest">{shadow.sha256}</code>
      </div>
      <label class="field">
        Budget: the most deliveries that the replay may make
        <input
          type="number"
          min={0}
          required
          value={budget}
          onInput={(event) => setBudget(event.currentTarget.value)}
        />
      </label>
      <p class="muted small">{describeBacklog(shadow)}</p>
      <div class="options">
        <label>
          <input type="checkbox" checked={read} onChange={() => setRead(!read)} />I have read the difference
        </label>
      </div>
      <div class="buttons">
        <button class="primary" disabled={!mayApprove || !read || blocked || approval.busy}>
          {approval.busy ? "Replaying…" : "Approve and replay"}
        </button>
      </div>
      <NeedsRole role="approve" to="approve" />
      <Refused error={approval.error} />
    </form>
  );
}
