import { Badge, type BadgeKind } from "../parts/badge";
import type { Feed, StoredFinding } from "replies";

interface Props {
  feed: Feed;
  troubled: boolean;
  findings: StoredFinding[];
}

const saysLate = ({ kind, field, over, ended }: StoredFinding) =>
  kind === "stale" && field === null && !over && !ended;

function stateOf({ feed, troubled, findings }: Props): BadgeKind {
  if (feed.stalled) return "stalled";
  if (troubled) return "incident";
  if (findings.some((finding) => finding.feed === feed.name && saysLate(finding))) return "late";
  if (!feed.last_batch) return "waiting";
  return feed.learning.length > 0 ? "learning" : "watching";
}

export function FeedBadges(props: Props) {
  return (
    <span class="inline">
      <Badge kind={stateOf(props)} />
      {props.feed.mode === "observe" && <Badge kind="observe" />}
    </span>
  );
}
