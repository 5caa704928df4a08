import { useState } from "preact/hooks";
import { useResource, v1 } from "../api";
import { capital, count, number } from "../format";
import { ActionForm } from "../parts/action_form";
import { Badge } from "../parts/badge";
import { Editor } from "../parts/editor";
import { Loaded } from "../parts/feedback";
import { Card, Input, useFirst } from "../parts/layout";
import { Terms } from "../parts/terms";
import { Sentence } from "../parts/text";
import { incidentLink } from "../route";
import type { Expectation, ExpectationInFull, Replies } from "replies";

function Approval({ id }: { id: string }) {
  const full = useResource<ExpectationInFull>(v1`/expectations/${id}`);
  const [budget, setBudget] = useState("");
  return (
    <Loaded from={full}>
      {({ text, sha256, latest_deliveries }) => (
        <ActionForm
          path={v1`/expectations/${id}/approve`}
          body={{ sha256, budget: Number(budget) }}
          role="approve"
          to="approve"
          button="Approve beforehand"
        >
          <Editor label="The repair to approve" text={text} />
          <Terms kind="repair" sha256={sha256} budget={budget} onBudget={setBudget} />
          {latest_deliveries !== null && (
            <p class="muted small">
              The latest batch made up to {count(latest_deliveries, "delivery", "deliveries")}.
            </p>
          )}
        </ActionForm>
      )}
    </Loaded>
  );
}

function Withdrawal({ id }: { id: string }) {
  const [reason, setReason] = useState("");
  return (
    <details>
      <summary>No longer expected?</summary>
      <ActionForm
        path={v1`/expectations/${id}/withdraw`}
        body={{ reason }}
        role="operate"
        to="withdraw it"
        button="Withdraw"
      >
        <Input label="Why it is withdrawn" value={reason} onChange={setReason} />
      </ActionForm>
    </details>
  );
}

function OneExpectation({ expectation }: { expectation: Expectation }) {
  const { id, state, reason, by, steps, approved_by, budget, incident } = expectation;
  return (
    <div class="stack tight grows">
      <div>
        <Badge kind={state} /> <strong>{reason}</strong>
      </div>
      <div>
        <Sentence text={capital(steps.join("; "))} />
      </div>
      <div class="muted small">
        Registered by {by}
        {budget !== null && ` · approved by ${approved_by} with a budget of ${number(budget)}`}
        {incident && (
          <>
            {" · settled "}
            <a href={incidentLink(incident)}>incident {incident}</a>
          </>
        )}
      </div>
      {state === "awaiting_approval" && <Approval id={id} />}
      {(state === "awaiting_approval" || state === "approved") && <Withdrawal id={id} />}
    </div>
  );
}

function ExpectationList({ expectations }: { expectations: Expectation[] }) {
  const [shown, more] = useFirst([...expectations].reverse(), 4);
  return (
    <>
      <ul class="list">
        {shown.map((expectation) => (
          <li key={expectation.id}>
            <OneExpectation expectation={expectation} />
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function ExpectForm({ feed, onDone }: { feed: string; onDone: () => void }) {
  const [text, setText] = useState("steps:\n  - move: {from: new_name, to: old_name}\n");
  const [reason, setReason] = useState("");
  return (
    <ActionForm
      path={v1`/feeds/${feed}/expect`}
      body={{ text, reason }}
      role="operate"
      to="register a repair"
      button="Register"
      onDone={onDone}
    >
      <Editor label="Repair file" text={text} onEdit={setText} />
      <Input label="What was announced" value={reason} onChange={setReason} />
    </ActionForm>
  );
}

export function Expectations({ feed }: { feed: string }) {
  const list = useResource<Replies["expectation.list"]>(v1`/expectations?feed=${feed}`);
  const [adding, setAdding] = useState(false);
  return (
    <Card
      title="Expected changes"
      tools={
        <button aria-expanded={adding} onClick={() => setAdding(!adding)}>
          Expect a change
        </button>
      }
    >
      <p class="muted">
        A repair that is approved beforehand applies with nobody woken, once exactly its change has come and
        shadow has passed.
      </p>
      {adding && <ExpectForm feed={feed} onDone={() => setAdding(false)} />}
      <Loaded from={list}>{({ expectations }) => <ExpectationList expectations={expectations} />}</Loaded>
    </Card>
  );
}
