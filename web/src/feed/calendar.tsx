import { Badge } from "../parts/badge";
import { Card } from "../parts/layout";
import type { Feed } from "replies";

export function Calendar({ feed }: { feed: Feed }) {
  return (
    <Card title="Calendar">
      <p class="muted">
        On holidays and peaks, lateness and volume are excused. The feed's <code>calendar:</code> in weir.yaml
        lists {feed.calendar.length > 0 ? "these next." : "none to come."}
      </p>
      <ul class="list">
        {feed.calendar.map(({ first, last, name, today }) => (
          <li key={first}>
            <div>
              <strong>{first === last ? first : `${first} to ${last}`}</strong> {name}
            </div>
            {today && <Badge kind="excused" />}
          </li>
        ))}
      </ul>
    </Card>
  );
}
