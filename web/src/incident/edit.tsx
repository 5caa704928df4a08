import { useState } from "preact/hooks";
import { useResource, v1 } from "../api";
import { Editor } from "../parts/editor";
import { Notice } from "../parts/feedback";
import { recall, remember } from "../store";
import type { IncidentReport, Replies } from "replies";

/** What the user has typed, which outlives a reload. Null while there is nothing. */
export function useEdit(incident: IncidentReport): [string | null, (text: string | null) => void] {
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

/** An edit that was not what settled the incident. */
export function UnusedEdit({ incident }: { incident: IncidentReport }) {
  const [edit, setEdit] = useEdit(incident);
  const digest = edit && incident.approval?.kind === "repair" ? incident.approval.sha256 : null;
  const approved = useResource<Replies["repair.show"]>(digest && v1`/repairs/${digest}`, {
    everyMs: Infinity,
  });
  if (!edit || (digest && !approved.error && (approved.data?.text ?? edit) === edit)) return null;
  return (
    <div class="card">
      <Notice tone="warn" title="The incident was settled without your edit">
        It is kept here, in this tab only.
      </Notice>
      <Editor label="Your edit" text={edit} />
      <div class="buttons">
        <button onClick={() => setEdit(null)}>Discard it</button>
      </div>
    </div>
  );
}
