import { useState } from "preact/hooks";
import { type Resource, useResource, v1 } from "../api";
import { count } from "../format";
import { Empty, Loaded, Notice } from "../parts/feedback";
import { FindingList } from "../parts/findings";
import { IncidentLinks } from "../parts/incident_links";
import { Card, Choice, Crumbs, Fact } from "../parts/layout";
import { Plot } from "../parts/plot";
import { Ago } from "../parts/text";
import { useTitle } from "../route";
import type { Feed, FieldMap, History, Replies, Span, Status } from "replies";
import { SetAside } from "./aside";
import { FeedBadges } from "./badges";
import { Fields } from "./field_map";
import { Shapes } from "./shapes";

const SPANS: [Span, string][] = [
  ["batch", "Latest batches"],
  ["day", "Year by day"],
];

function Pictures({ feed, field, span }: { feed: string; field: string | null; span: Span }) {
  const every = span === "day" ? 60_000 : 10_000;
  const map = useResource<FieldMap>(v1`/feeds/${feed}/map?by=${span}`, every);
  const volume = useResource<History>(v1`/feeds/${feed}/history?by=${span}`, every);
  if (map.data?.columns.length === 0) {
    return (
      <div class="card">
        <Empty title="No history yet">
          Teach it from old files with <code>weir learn {feed} PATH</code>, or send a batch with{" "}
          <code>weir ingest {feed} FILE</code>.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Fields feed={feed} map={map} linked={field} />
      <div class="columns">
        <Card title="Volume">
          <Loaded from={volume}>{(history) => <Plot history={history} measure="records" />}</Loaded>
        </Card>
        <Card title="Shape versions">
          <Loaded from={map}>{(data) => <Shapes map={data} />}</Loaded>
        </Card>
      </div>
    </>
  );
}

function Findings({ recent }: { recent: Resource<Replies["findings"]> }) {
  return (
    <Card title="Findings">
      <Loaded from={recent}>
        {({ findings }) =>
          findings.length > 0 ? (
            <FindingList findings={findings.filter(({ ended }) => !ended)} />
          ) : (
            <Empty title="Nothing found">Changes of every severity will be listed here.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function FeedView({ feed, field, status }: { feed: Feed; field: string | null; status: Status }) {
  const [span, setSpan] = useState<Span>("batch");
  const recent = useResource<Replies["findings"]>(v1`/findings?feed=${feed.name}&limit=200`, 10_000);
  const open = status.incidents.filter((one) => one.feed === feed.name && one.state !== "resolved");
  const readers = status.products.filter(({ inputs }) => inputs.some((input) => input.feed === feed.name));
  return (
    <>
      <header class="page-head">
        <Crumbs>
          <span>Feed</span>
        </Crumbs>
        <div class="title-row">
          <h1>{feed.name}</h1>
          <FeedBadges feed={feed} troubled={open.length > 0} findings={recent.data?.findings ?? []} />
          <span class="spacer" />
          <Choice label="Time range" options={SPANS} value={span} onChange={setSpan} />
        </div>
        <dl class="facts">
          <Fact label="Last batch">{feed.last_batch?.name ?? "None yet"}</Fact>
          {feed.last_batch && (
            <Fact label="Arrived">
              <Ago time={feed.last_batch.arrived} />
            </Fact>
          )}
          <Fact label="Read by">{count(readers.length, "product")}</Fact>
          <Fact label="Baseline">{count(feed.baseline_batches, "batch", "batches")}</Fact>
          {feed.knowledge?.arrives && <Fact label="Arrives as">{feed.knowledge.arrives}</Fact>}
          {feed.learning.length > 0 && <Fact label="Still learning">{feed.learning.join(", ")}</Fact>}
          {feed.owner && <Fact label="Owner">{feed.owner}</Fact>}
        </dl>
      </header>
      {feed.stalled && <Notice tone="bad" title={feed.stalled} />}
      {open.length > 0 && <IncidentLinks incidents={open} first={3} />}
      <Pictures feed={feed.name} field={field} span={span} />
      <div class="columns">
        <Findings recent={recent} />
        <SetAside feed={feed.name} />
      </div>
    </>
  );
}

export function FeedPage({
  name,
  field,
  status,
}: {
  name: string;
  field: string | null;
  status: Resource<Status>;
}) {
  useTitle(name);
  return (
    <Loaded from={status}>
      {(data) => {
        const feed = data.feeds.find((one) => one.name === name);
        if (feed) return <FeedView feed={feed} field={field} status={data} />;
        return (
          <Empty title={`There is no feed named ${name}`}>
            The <a href="#/">overview</a> lists those in weir.yaml.
          </Empty>
        );
      }}
    </Loaded>
  );
}
