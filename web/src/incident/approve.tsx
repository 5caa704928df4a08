import { useState } from "preact/hooks";
import { v1 } from "../api";
import { count, number } from "../format";
import { ActionForm } from "../parts/action_form";
import { Notice } from "../parts/feedback";
import { Terms } from "../parts/terms";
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
  if (!shadow?.passed) return <p class="muted">A repair can be approved once it has passed shadow.</p>;
  if (incident.approvable?.sha256 !== shadow.sha256) {
    return (
      <Notice tone="warn" title="This pass can no longer be approved">
        The incident or the feed's repairs have changed since. Run shadow again.
      </Notice>
    );
  }
  const { later } = incident.approvable;
  const tooSmall = budget !== "" && Number(budget) < shadow.backlog;
  return (
    <ActionForm
      path={v1`/incidents/${incident.id}/approve`}
      body={{ sha256: shadow.sha256, budget: Number(budget) }}
      role="approve"
      to="approve"
      button="Approve and replay"
      busyButton="Replaying…"
      ready={read && !blocked && !tooSmall}
    >
      <Terms kind={shadow.kind} sha256={shadow.sha256} budget={budget} onBudget={setBudget} />
      {tooSmall && (
        <Notice
          tone="bad"
          title={`The budget must be at least ${number(shadow.backlog)}, to cover the backlog`}
        />
      )}
      <p class="muted small">{describeBacklog(shadow)}</p>
      {later > 0 && (
        <Notice
          tone="note"
          title={`${count(later, "more delivery", "more deliveries")} will follow, outside the budget`}
        >
          Those records landed after the shadow run. They are inspected as any batch is; to prove them too,
          run shadow again.
        </Notice>
      )}
      <div class="options">
        <label>
          <input type="checkbox" checked={read} onChange={() => setRead(!read)} />I have read the difference
        </label>
      </div>
    </ActionForm>
  );
}
