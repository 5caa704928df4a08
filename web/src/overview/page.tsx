import { type Resource, useResource, v1 } from "../api";
import { count } from "../format";
import { Empty, Loaded } from "../parts/feedback";
import { FindingList } from "../parts/findings";
import { IncidentLinks } from "../parts/incident_links";
import { Card } from "../parts/layout";
import { useTitle } from "../route";
import type { Replies, Status, StoredFinding } from "replies";
import { Feeds } from "./feeds";
import { Products } from "./products";
import { Reminders } from "./reminders";

function Warnings({ findings, status }: { findings: StoredFinding[]; status: Status }) {
  const feeds = new Set(status.feeds.map(({ name }) => name));
  const warnings = findings.filter(
    ({ severity, over, feed }) => severity === "warning" && !over && feeds.has(feed),
  );
  if (warnings.length === 0) return null;
  return (
    <Card title="Recent warnings">
      <FindingList findings={warnings} first={5} />
    </Card>
  );
}

function Board({ status }: { status: Status }) {
  const findings = useResource<Replies["findings"]>(v1`/findings?limit=500`);
  const newestFirst = [...status.incidents].reverse();
  const open = newestFirst.filter((incident) => incident.state !== "resolved");
  const resolved = newestFirst.filter((incident) => incident.state === "resolved");
  const held = status.products.filter((product) => product.gate === "held").length;
  const failing = status.products.filter((product) => product.sink_error).length;
  const stalled = status.feeds.filter((feed) => feed.stalled).length;
  const sources = status.feeds.filter((feed) => feed.source_problems.length > 0).length;
  const observed = status.products.filter((product) => product.would_hold.length > 0).length;
  const headline = open.length > 0 ? count(open.length, "open incident") : "No open incidents";
  useTitle(headline);
  return (
    <>
      <header class="page-head">
        <h1>{headline}</h1>
        <p class="muted">
          {held > 0
            ? `${held} of ${count(status.products.length, "product")} held`
            : `${count(status.products.length, "product")}, none held`}{" "}
          {observed > 0 && `(${observed} would be) `}· {count(status.feeds.length, "feed")}
          {failing > 0 && <strong class="bad"> · {count(failing, "sink")} failing</strong>}
          {sources > 0 && <strong class="bad"> · {count(sources, "source")} failing</strong>}
          {stalled > 0 && <strong class="bad"> · {count(stalled, "feed")} stalled</strong>}
        </p>
      </header>
      {open.length > 0 && <IncidentLinks incidents={open} />}
      <Reminders status={status} />
      {status.feeds.length === 0 ? (
        <Empty title="No feeds yet">
          <code>weir init PATH --force</code> replaces this configuration with one from your sample files.
          Then <code>weir reload</code> makes the server read it.
        </Empty>
      ) : (
        <>
          <Products products={status.products} />
          <Feeds status={status} />
        </>
      )}
      <Loaded from={findings}>{(data) => <Warnings findings={data.findings} status={status} />}</Loaded>
      {resolved.length > 0 && (
        <Card title="Recently resolved">
          <IncidentLinks incidents={resolved} first={5} />
        </Card>
      )}
    </>
  );
}

export function Overview({ status }: { status: Resource<Status> }) {
  return <Loaded from={status}>{(data) => <Board status={data} />}</Loaded>;
}
