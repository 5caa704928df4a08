import { useState } from "preact/hooks";
import { useAction, useResource, v1 } from "../api";
import { capital } from "../format";
import { Notice, Refused } from "../parts/feedback";
import { NeedsRole } from "../parts/sign_in";
import { useMay } from "../session";
import { recall, remember } from "../store";
import type { Draft, IncidentReport, Replies } from "replies";
import { Approve } from "./approve";
import { ShadowResult } from "./shadow";

/** What the user has typed, which outlives a reload. Null while the draft is untouched. */
function useEdit(incident: IncidentReport): [string | null, (text: string | null) => void] {
  const key = `repair.${incident.id}.${incident.episode}.${incident.opened_at}`;
  const [edit, setEdit] = useState(recall("sessionStorage", key));
  return [
    edit,
    (text) => {
      remember("sessionStorage", key, text);
      setEdit(text);
    },
  ];
}

interface EditorProps {
  text: string;
  /** The draft is on its way, and would arrive in the middle of whatever is being typed. */
  waiting: boolean;
  onEdit: (text: string) => void;
}

function Editor({ text, waiting, onEdit }: EditorProps) {
  return (
    <textarea
      aria-label="Repair file"
      rows={Math.min(22, Math.max(8, text.split("\n").length + 2))}
      spellcheck={false}
      autocapitalize="off"
      disabled={waiting}
      value={text}
      onInput={(event) => onEdit(event.currentTarget.value)}
    />
  );
}

export function Repair({ incident }: { incident: IncidentReport }) {
  const draft = useResource<Draft>(v1`/incidents/${incident.id}/draft`, 0, incident.findings.length);
  const [edit, setEdit] = useEdit(incident);
  const [tested, setTested] = useState<string>();
  const shadow = useAction<Replies["repair.test"]>();
  const mayOperate = useMay("operate");
  const text = edit ?? draft.data?.text ?? "";
  const run = () => {
    setTested(text);
    shadow.run(v1`/incidents/${incident.id}/shadow`, { text });
  };

  // The incident reports the pass that can be approved even after a later run has failed.
  const shown = shadow.result?.passed === false ? shadow.result : incident.shadow;
  const digest =
    text === draft.data?.text ? draft.data.sha256 : text === tested ? shadow.result?.sha256 : undefined;
  const another = shown?.kind === "repair" && shown.sha256 !== digest && !shadow.busy && text !== "";
  return (
    <div class="columns">
      <div class="stack">
        <h3>1. Edit the drafted repair</h3>
        {draft.error && <Notice tone="warn" title={`There is no draft: ${draft.error.message}`} />}
        {draft.data?.unrepaired.slice(0, 3).map((why) => (
          <Notice key={why} tone="warn" title={capital(why)} />
        ))}
        <Editor text={text} waiting={edit === null && !draft.data && !draft.error} onEdit={setEdit} />
        <div class="buttons">
          <button
            class={shown?.passed ? "" : "primary"}
            disabled={!mayOperate || shadow.busy || !text}
            onClick={run}
          >
            {shadow.busy ? "Running shadow…" : "Run shadow"}
          </button>
          {edit !== null && <button onClick={() => setEdit(null)}>Back to the draft</button>}
        </div>
        <NeedsRole role="operate" to="run shadow" />
        <Refused error={shadow.error} />
      </div>
      <div class="stack">
        <h3>2. Read the difference</h3>
        {another && (
          <Notice tone="warn" title="This result is not of the text in the editor">
            {edit === null
              ? "It is of another file, whose steps are below."
              : "Run shadow to test your edit."}
          </Notice>
        )}
        <ShadowResult shadow={shown} />
        <h3>3. Approve</h3>
        <Approve
          key={shown && `${shown.sha256} ${shown.backlog}`}
          incident={incident}
          shadow={shown}
          blocked={shadow.busy || (another && edit !== null)}
        />
      </div>
    </div>
  );
}
