import type { ComponentChildren } from "preact";
import { useAction } from "../api";
import { useMay } from "../session";
import type { Role } from "replies";
import { Refused } from "./feedback";
import { NeedsRole } from "./sign_in";

interface Props {
  path: string;
  body: object;
  role: Role;
  /** Completes "You need a token to". */
  to: string;
  button: string;
  busyButton?: string;
  ready?: boolean;
  onDone?: () => void;
  children?: ComponentChildren;
}

/** Fields, the button that posts them, and why that is not possible or was refused. */
export function ActionForm({
  path,
  body,
  role,
  to,
  button,
  busyButton,
  ready = true,
  onDone,
  children,
}: Props) {
  const action = useAction();
  const may = useMay(role);
  const submit = (event: Event) => {
    event.preventDefault();
    action.run(path, body, onDone);
  };
  return (
    <form class="stack narrow" onSubmit={submit}>
      {children}
      <div class="buttons">
        <button class="primary" disabled={!may || !ready} aria-disabled={action.busy || undefined}>
          {(action.busy && busyButton) || button}
        </button>
      </div>
      <NeedsRole role={role} to={to} />
      <Refused error={action.error} />
    </form>
  );
}
