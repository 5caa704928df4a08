import { useState } from "preact/hooks";
import { useAction, useResource, v1 } from "../api";
import { count, utc } from "../format";
import { ActionForm } from "../parts/action_form";
import { Loaded, Refused } from "../parts/feedback";
import { FindingList } from "../parts/findings";
import { Card, Input, useFirst } from "../parts/layout";
import { useMay } from "../session";
import type { Replies, Snooze } from "replies";

function OneSnooze({ snooze }: { snooze: Snooze }) {
  const { feed, field, ended, until, by, reason, hid, findings } = snooze;
  const ending = useAction();
  const mayOperate = useMay("operate");
  return (
    <div class="stack tight">
      <div>
        {field ? <code>{field}</code> : "The whole feed"}{" "}
        <strong>
          {ended ? "was" : "is"} snoozed until {utc(until)}
        </strong>
      </div>
      <div class="muted small">
        {by}: {reason}
      </div>
      {hid === 0 ? (
        <div class="muted small">It {ended ? "hid" : "has hidden"} nothing.</div>
      ) : (
        <details>
          <summary>
            It {ended ? "hid" : "has hidden"} {count(hid, "finding")}
          </summary>
          <FindingList findings={findings} first={4} />
        </details>
      )}
      {!ended && mayOperate && (
        <div class="buttons">
          <button onClick={() => ending.run(v1`/feeds/${feed}/unsnooze`, { field })}>End it now</button>
        </div>
      )}
      <Refused error={ending.error} />
    </div>
  );
}

function SnoozeList({ snoozes }: { snoozes: Snooze[] }) {
  const [shown, more] = useFirst(
    [...snoozes].reverse().sort((a, b) => Number(a.ended) - Number(b.ended)),
    3,
  );
  return (
    <>
      <ul class="list">
        {shown.map((snooze) => (
          <li key={snooze.id}>
            <OneSnooze snooze={snooze} />
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function SnoozeForm({ feed, onDone }: { feed: string; onDone: () => void }) {
  const [field, setField] = useState("");
  const [until, setUntil] = useState("");
  const [reason, setReason] = useState("");
  return (
    <ActionForm
      path={v1`/feeds/${feed}/snooze`}
      body={{ field, until, reason }}
      role="approve"
      to="snooze"
      button="Snooze"
      onDone={onDone}
    >
      <Input label="Field; leave it empty for the whole feed" optional value={field} onChange={setField} />
      <Input label="Until this day begins, in UTC" type="date" value={until} onChange={setUntil} />
      <Input label="Reason, for the audit trail" value={reason} onChange={setReason} />
    </ActionForm>
  );
}

export function Snoozes({ feed }: { feed: string }) {
  const list = useResource<Replies["snoozes"]>(v1`/snoozes?feed=${feed}`);
  const [adding, setAdding] = useState(false);
  return (
    <Card
      title="Snoozes"
      tools={
        <button aria-expanded={adding} onClick={() => setAdding(!adding)}>
          New snooze
        </button>
      }
    >
      <p class="muted">
        New findings hold nothing and alert nobody, so changed records go out as they are. What is held
        already stays held.
      </p>
      {adding && <SnoozeForm feed={feed} onDone={() => setAdding(false)} />}
      <Loaded from={list}>{({ snoozes }) => <SnoozeList snoozes={snoozes} />}</Loaded>
    </Card>
  );
}
