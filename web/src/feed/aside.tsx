import { useResource, v1 } from "../api";
import { count, words } from "../format";
import { Empty, Loaded } from "../parts/feedback";
import { Card, useFirst } from "../parts/layout";
import { Names, Sentence } from "../parts/text";
import { leaves } from "../records";
import type { Aside } from "replies";

const spellOut = (record: unknown) =>
  [...leaves(record)].map(([path, json]) => `${path}: ${json}`).join("\n");

function Records({ feed, aside }: { feed: string; aside: Aside }) {
  const [shown, more] = useFirst(aside.records, 5);
  const streams = Object.entries(aside.streams);
  const total = streams.reduce((sum, [, records]) => sum + records, 0);
  if (streams.length === 0) {
    return (
      <Empty title="Nothing is set aside">
        Unreadable records, and those that <code>tolerate</code> or a repair keeps out, will be listed here.
      </Empty>
    );
  }
  return (
    <>
      <p class="muted">
        {streams.map(([stream, records]) => `${count(records, "record")} in “${words(stream)}”`).join(", ")}.{" "}
        {total > aside.records.length && `Only the oldest ${aside.records.length} are listed here. `}
        <code>weir aside {feed} --records</code> prints them all.
      </p>
      <ul class="list">
        {shown.map(({ batch, line, reason, delivered_to, record, raw }, i) => (
          <li key={i}>
            <details>
              <summary>
                <Sentence text={reason} />
                <span class="muted small">
                  {" "}
                  · {batch}, line {line}
                </span>
              </summary>
              {delivered_to.length > 0 && (
                <p class="muted">
                  It still goes to <Names names={delivered_to} />.
                </p>
              )}
              <pre>{raw ?? (spellOut(record) || "Not shown, because the feed has sensitive fields.")}</pre>
            </details>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function SetAside({ feed }: { feed: string }) {
  const aside = useResource<Aside>(v1`/feeds/${feed}/aside?limit=100`);
  return (
    <Card title="Records set aside">
      <Loaded from={aside}>{(data) => <Records feed={feed} aside={data} />}</Loaded>
    </Card>
  );
}
