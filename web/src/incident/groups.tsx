import { Card } from "../parts/layout";
import { Ago, Sentence } from "../parts/text";
import type { Rewinds } from "replies";

/** Who reads the topic directly, and so is not stopped by a hold. */
export function Groups({ report }: { report: Rewinds }) {
  const { at, problem, groups } = report;
  return (
    <Card
      title="Consumer groups"
      tools={
        at && (
          <span class="muted small">
            Listed <Ago time={at} />
          </span>
        )
      }
    >
      {problem && (
        <p class="bad">
          <Sentence text={problem} />.
        </p>
      )}
      {!problem && groups.length === 0 && <p class="muted">No other group reads the topic.</p>}
      {groups.map(({ name, message, command }) => (
        <div key={name}>
          <p>{message}.</p>
          {command && <pre>{command}</pre>}
        </div>
      ))}
      {groups.some(({ command }) => command) && (
        <p class="muted small">
          Stop a group before you rewind it, and mend its consumer first: it will read the same messages
          again.
        </p>
      )}
    </Card>
  );
}
