import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, request, v1 } from "../api";
import { CallerContext, setToken, signingIn, useMay } from "../session";
import { useStore } from "../store";
import type { Role } from "replies";
import { Refused } from "./feedback";
import { Icon } from "./icon";

export function SignInForm({ problem, onClose }: { problem?: ApiError; onClose?: () => void }) {
  const [text, setText] = useState("");
  const [error, setError] = useState<ApiError>();
  const submit = (event: Event) => {
    event.preventDefault();
    request(v1`/whoami`, undefined, text.trim())
      .then(() => {
        setToken(text.trim());
        onClose?.();
      })
      .catch((refusal: unknown) => setError(refusal as ApiError));
  };
  return (
    <form class="stack" onSubmit={submit}>
      <h2>Sign in to Weir</h2>
      <label class="field">
        Token
        <input
          type="password"
          autocomplete="current-password"
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <Refused error={error ?? problem} />
      <p class="muted">
        It stays in this tab. Whoever runs Weir makes one with{" "}
        <code>weir token create NAME --role approve</code>.
      </p>
      <div class="buttons">
        <button class="primary">Use this token</button>
        {onClose && (
          <button type="button" onClick={onClose}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

export function SignInDialog() {
  const open = useStore(signingIn);
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    if (open) dialog.current?.showModal();
    else dialog.current?.close();
  }, [open]);
  const close = () => signingIn.set(false);
  return (
    <dialog ref={dialog} class="card" aria-label="Sign in" onClose={close}>
      {open && <SignInForm onClose={close} />}
    </dialog>
  );
}

/** Says why a button is disabled, unless the caller has the role. */
export function NeedsRole({ role, to }: { role: Role; to: string }) {
  const caller = useContext(CallerContext);
  if (useMay(role) || !caller) return null;
  return (
    <p class="muted">
      <Icon name="info" /> {caller.name ? `${caller.name} may not ${to}.` : `You need a token to ${to}.`}{" "}
      <button type="button" class="link" onClick={() => signingIn.set(true)}>
        Sign in with the {role} role
      </button>
    </p>
  );
}
