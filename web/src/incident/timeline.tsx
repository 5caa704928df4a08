import { capital, utc, words } from "../format";
import { Card, useFirst } from "../parts/layout";
import { Sentence } from "../parts/text";
import type { Event } from "replies";

export function Timeline({ events }: { events: Event[] }) {
  const [shown, more] = useFirst([...events].reverse(), 8);
  return (
    <Card title="Timeline" tools={<span class="muted small">Newest first</span>}>
      <ol class="timeline">
        {shown.map(({ id, at, type, by, message }) => (
          <li key={id}>
            <strong>{capital(words(type))}</strong>{" "}
            <span class="muted small">
              {by && `by ${by} · `}
              <time dateTime={at}>{utc(at)}</time>
            </span>
            <div>
              <Sentence text={message} />
            </div>
          </li>
        ))}
      </ol>
      {more}
    </Card>
  );
}
