import { capital, utc, words } from "../format";
import { Card, useFirst } from "../parts/layout";
import { Sentence } from "../parts/text";
import type { Event, IncidentReport } from "replies";

/** The last of this type since the incident last opened. */
export function lastEvent({ audit }: IncidentReport, wanted: string): Event | undefined {
  const last = audit.filter(({ type }) => type === wanted || type === "reopened").at(-1);
  return last?.type === wanted ? last : undefined;
}

export function Timeline({ events }: { events: Event[] }) {
  const [shown, more] = useFirst([...events].reverse(), 8);
  return (
    <Card title="Timeline" tools={<span class="muted small">Newest first</span>}>
      <ol class="timeline">
        {shown.map(({ id, at, type, by, message, detail }) => (
          <li key={id}>
            <strong>
              {type === "accepted" && detail?.false_alarm ? "False alarm" : capital(words(type))}
            </strong>{" "}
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
