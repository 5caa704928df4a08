import { useState } from "preact/hooks";
import { useResource, v1 } from "../api";
import { FeedBadges } from "../feed/badges";
import { number } from "../format";
import { Empty } from "../parts/feedback";
import { Card, Filter, matches, Table } from "../parts/layout";
import { Ago } from "../parts/text";
import { feedLink } from "../route";
import type { Feed, Replies, Status } from "replies";

export function Feeds({ status }: { status: Status }) {
  const [filter, setFilter] = useState("");
  const reviews = useResource<Replies["review"]>(v1`/review`, { everyMs: 15_000 }).data?.feeds;
  const rightIn = (feed: Feed) => {
    const review = reviews?.find((one) => one.feed === feed.name);
    return review && review.judged > 0 && `${number(review.right)} of ${number(review.judged)}`;
  };
  const troubled = new Set(
    status.incidents.filter(({ state }) => state !== "resolved").map(({ feed }) => feed),
  );
  const urgency = (feed: Feed) =>
    feed.stalled || feed.source_problems.length > 0 ? 2 : troubled.has(feed.name) ? 1 : 0;
  const listed = status.feeds
    .filter((feed) => matches(filter, feed.name, feed.owner))
    .sort((a, b) => urgency(b) - urgency(a));
  const cellsOf = (feed: Feed) => [
    <a href={feedLink(feed.name)}>
      <strong>{feed.name}</strong>
    </a>,
    <FeedBadges feed={feed} status={status} />,
    feed.last_batch && number(feed.last_batch.records),
    feed.last_batch?.name,
    feed.last_batch && <Ago time={feed.last_batch.arrived} />,
    rightIn(feed),
  ];
  return (
    <Card
      title="Feeds"
      tools={status.feeds.length > 10 && <Filter label="Find a feed" value={filter} onChange={setFilter} />}
    >
      {listed.length > 0 ? (
        <Table
          headings={["Feed", "State", "#Records", "Last batch", "Arrived", "Weir was right"]}
          items={listed}
          first={15}
          cells={cellsOf}
        />
      ) : (
        <Empty title="No feed matches">Try part of its name or its owner.</Empty>
      )}
    </Card>
  );
}
