import { type Resource, useResource, v1 } from "../api";
import { capital, count } from "../format";
import { Empty, Loaded, Notice } from "../parts/feedback";
import { FindingList } from "../parts/findings";
import { IncidentLinks } from "../parts/incident_links";
import { Card, Choice, Crumbs, Fact, useScrollTo } from "../parts/layout";
import { measureFor, Plot } from "../parts/plot";
import { Ago, Names } from "../parts/text";
import { setQuery, useTitle } from "../route";
import type { Feed, FieldMap, History, Replies, Status } from "replies";
import { SetAside } from "./aside";
import { FeedBadges } from "./badges";
import { Calendar } from "./calendar";
import { Expectations } from "./expectations";
import { Fields } from "./field_map";
import { Shapes } from "./shapes";
import { Snoozes } from "./snoozes";
import { TrackRecord } from "./track_record";
import { useView } from "./view";

const RANGES: [string, string][] = [
  ["batch", "Latest batches"],
  ["day", "Year by day"],
];

function Pictures({ feed }: { feed: string }) {
  const view = useView();
  const map = useResource<FieldMap>(v1`/feeds/${feed}/map?` + view.window);
  const volume = useResource<History>(v1`/feeds/${feed}/history?` + view.window);
  const kind = view.field === null ? view.kind : null;
  const frame = useScrollTo<HTMLDivElement>(
    kind !== null && map.data !== undefined && volume.data !== undefined,
  );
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
      <Fields feed={feed} map={map} />
      <div class="columns">
        <Card title="Volume">
          <div ref={frame}>
            <Loaded from={volume}>
              {(history) => <Plot history={history} measure={measureFor(kind ?? "", history)} />}
            </Loaded>
          </div>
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

function Facts({ feed, status }: { feed: Feed; status: Status }) {
  const readers = status.products.filter(({ inputs }) => inputs.some((input) => input.feed === feed.name));
  return (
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
      {feed.knowledge && feed.knowledge.key.length > 0 && (
        <Fact label="Key">
          <Names names={feed.knowledge.key} />
        </Fact>
      )}
      {feed.knowledge?.event_type && (
        <Fact label="Shaped by">
          <code>{feed.knowledge.event_type}</code>
        </Fact>
      )}
      {feed.learning.length > 0 && <Fact label="Still learning">{feed.learning.join(", ")}</Fact>}
      {feed.owner && <Fact label="Owner">{feed.owner}</Fact>}
    </dl>
  );
}

function FeedView({ feed, status }: { feed: Feed; status: Status }) {
  const view = useView();
  const ranges = view.around ? RANGES.concat([["finding", "Around the finding"]]) : RANGES;
  const recent = useResource<Replies["findings"]>(v1`/findings?feed=${feed.name}&limit=200`);
  const open = status.incidents.filter((one) => one.feed === feed.name && one.state !== "resolved");
  return (
    <>
      <header class="page-head">
        <Crumbs>
          <span>Feed</span>
        </Crumbs>
        <div class="title-row">
          <h1>{feed.name}</h1>
          <FeedBadges feed={feed} status={status} />
          <span class="spacer" />
          <Choice
            label="Time range"
            options={ranges}
            value={view.range}
            onChange={(range) => setQuery({ range })}
          />
        </div>
        <Facts feed={feed} status={status} />
      </header>
      {feed.stalled && <Notice tone="bad" title={feed.stalled} />}
      {feed.source_problems.map((problem) => (
        <Notice key={problem} tone="bad" title={capital(problem)} />
      ))}
      {feed.late && <Notice tone="warn" title={capital(feed.late)} />}
      {open.length > 0 && <IncidentLinks incidents={open} first={3} />}
      <Pictures key={view.finding} feed={feed.name} />
      <div class="columns">
        <Findings recent={recent} />
        <div class="stack wide">
          <TrackRecord feed={feed.name} />
          <SetAside feed={feed.name} />
        </div>
      </div>
      <div class="columns">
        <div class="stack wide">
          <Snoozes feed={feed.name} />
          <Calendar feed={feed} />
        </div>
        <Expectations feed={feed.name} />
      </div>
    </>
  );
}

export function FeedPage({ name, status }: { name: string; status: Resource<Status> }) {
  useTitle(name);
  return (
    <Loaded from={status}>
      {(data) => {
        const feed = data.feeds.find((one) => one.name === name);
        if (feed) return <FeedView feed={feed} status={data} />;
        return (
          <Empty title={`There is no feed named ${name}`}>
            The <a href="#/">overview</a> lists those in weir.yaml.
          </Empty>
        );
      }}
    </Loaded>
  );
}
