import { Badge, type BadgeKind } from "../parts/badge";
import type { Feed, Status } from "replies";

export function FeedBadges({ feed, status }: { feed: Feed; status: Status }) {
  const held = (kinds: [BadgeKind, unknown][]) => kinds.filter(([, holds]) => holds).map(([kind]) => kind);
  const troubles = held([
    ["stalled", feed.stalled],
    ["source_failing", feed.source_problems.length],
    ["incident", status.incidents.some((one) => one.feed === feed.name && one.state !== "resolved")],
    ["late", feed.late],
  ]);
  const calm = !feed.last_batch ? "waiting" : feed.learning.length > 0 ? "learning" : "watching";
  const settings = held([
    ["observe", feed.mode === "observe"],
    ["snoozed", status.snoozes.some((one) => one.feed === feed.name && !one.ended)],
    ["excused", feed.calendar[0]?.today],
  ]);
  return (
    <span class="inline">
      {[...(troubles.length > 0 ? troubles : ([calm] as const)), ...settings].map((kind) => (
        <Badge key={kind} kind={kind} />
      ))}
    </span>
  );
}
