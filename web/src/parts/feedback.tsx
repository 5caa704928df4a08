import type { ComponentChildren } from "preact";
import { type ApiError, refresh, type Resource } from "../api";
import { capital, utc } from "../format";
import type { Tone } from "./badge";
import { Icon } from "./icon";
import { Sentence } from "./text";

interface Message {
  title: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: Message & { tone: Tone }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone === "good" ? "check" : tone === "bad" || tone === "warn" ? "alert" : "info"} />
      <div>
        <strong>
          <Sentence text={title} />
        </strong>
        {children && <div>{children}</div>}
      </div>
    </div>
  );
}

export function Empty({ title, children }: Message) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** Why a POST failed. Without an answer, it may have taken effect all the same. */
export function Refused({ error }: { error?: ApiError }) {
  if (!error) return null;
  return (
    // The command that would come next in a terminal is of no use beside the button that does the same.
    <Notice tone="bad" title={capital(error.message.replace(/ Next: weir .*$/s, ""))}>
      {error.status === 0 && "It may have acted all the same: see the timeline before you try again."}
    </Notice>
  );
}

/** Draws a resource once it is there, and until then says why it is not. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (from.data !== undefined) {
    return (
      <>
        {children(from.data)}
        {from.error && from.at && (
          <p class="small warn">Not refreshed since {utc(new Date(from.at).toISOString())}.</p>
        )}
      </>
    );
  }
  if (!from.error) return <p class="loading">Loading…</p>;
  return (
    <Notice tone="bad" title={capital(from.error.message)}>
      {from.error.status === 404 ? (
        <a href="#/">Go to the overview</a>
      ) : (
        <>
          {from.error.status === 0 && "Check that weir serve is running. "}
          <button class="link" onClick={refresh}>
            Try again
          </button>
        </>
      )}
    </Notice>
  );
}
