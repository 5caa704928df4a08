import { useState } from "preact/hooks";
import { type Resource, useAction, useResource, v1 } from "../api";
import { capital } from "../format";
import { Editor } from "../parts/editor";
import { Loaded, Notice, Refused } from "../parts/feedback";
import { NeedsRole } from "../parts/sign_in";
import { Sentence } from "../parts/text";
import { useMay } from "../session";
import type { Draft, IncidentReport, Replies } from "replies";
import { Approve } from "./approve";
import { useEdit } from "./edit";
import { ShadowResult } from "./shadow";

function DraftNotes({ draft }: { draft: Resource<Draft> }) {
  return (
    <>
      {(draft.data ?? draft.error) && (
        <Loaded from={draft}>
          {({ unrepaired }) =>
            unrepaired.slice(0, 3).map((why) => <Notice key={why} tone="warn" title={capital(why)} />)
          }
        </Loaded>
      )}
    </>
  );
}

/** `steps` are given when the result that is shown is not that pass, but the edit's failure. */
function AnotherPass({ steps, onTake }: { steps?: string[]; onTake: () => void }) {
  return (
    <Notice
      tone="warn"
      title={steps ? "Another text has passed shadow" : "This result is not of the text in the editor"}
    >
      {steps ? <Sentence text={`Its steps: ${steps.join("; ")}.`} /> : "Run shadow to test your edit."}{" "}
      <button class="link" onClick={onTake}>
        Replace the edit with the text that passed
      </button>
    </Notice>
  );
}

const StopWaiting = ({ onClick }: { onClick: () => void }) => (
  <button title="The run goes on, and delivers nothing. Its result will show here" onClick={onClick}>
    Stop waiting
  </button>
);

export function Repair({ incident }: { incident: IncidentReport }) {
  const draft = useResource<Draft>(v1`/incidents/${incident.id}/draft`, {
    everyMs: Infinity,
    version: incident.findings.length,
  });
  const [edit, setEdit] = useEdit(incident);
  const [tested, setTested] = useState<string>();
  const shadow = useAction<Replies["repair.test"]>();
  const mayOperate = useMay("operate");
  // Whoever ran it, and wherever: the server says which text can be approved.
  const passed = incident.approvable?.text ?? null;
  const text = edit ?? passed ?? draft.data?.text ?? "";
  const another = passed !== null && passed !== text;
  const run = () => {
    setTested(text);
    shadow.run(v1`/incidents/${incident.id}/shadow`, { text });
  };

  const failedHere = shadow.result?.passed === false && tested === text && passed !== text;
  const shown = (failedHere ? shadow.result : incident.shadow) ?? null;
  return (
    <div class="columns">
      <div class="stack">
        <h3>1. Edit the drafted repair</h3>
        <DraftNotes draft={draft} />
        {/* A draft that is on its way would arrive in the middle of whatever is being typed. */}
        <Editor
          label="Repair file"
          text={text}
          disabled={(edit ?? passed) === null && !draft.data && !draft.error}
          onEdit={setEdit}
        />
        <div class="buttons">
          <button
            class={shown?.passed && !another ? "" : "primary"}
            disabled={!mayOperate || !text}
            aria-disabled={shadow.busy || undefined}
            onClick={() => shadow.busy || run()}
          >
            {shadow.busy ? "Running shadow…" : "Run shadow"}
          </button>
          {shadow.busy && <StopWaiting onClick={shadow.abandon} />}
          {draft.data && text !== draft.data.text && (
            <button onClick={() => setEdit(passed === null ? null : (draft.data?.text ?? null))}>
              Back to the draft
            </button>
          )}
        </div>
        <NeedsRole role="operate" to="run shadow" />
        <Refused error={shadow.error} />
      </div>
      <div class="stack">
        <h3>2. Read the difference</h3>
        {another && !shadow.busy && (
          <AnotherPass steps={failedHere ? incident.shadow?.steps : undefined} onTake={() => setEdit(null)} />
        )}
        <ShadowResult shadow={shown} />
        <h3>3. Approve</h3>
        <Approve
          key={shown && `${shown.sha256} ${shown.backlog}`}
          incident={incident}
          shadow={shown}
          blocked={shadow.busy || another}
        />
      </div>
    </div>
  );
}
