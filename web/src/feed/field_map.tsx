import { useEffect, useMemo, useState } from "preact/hooks";
import type { Resource } from "../api";
import { count, timeLabels } from "../format";
import { Empty, Loaded } from "../parts/feedback";
import { Icon } from "../parts/icon";
import { Card, Filter, matches, useFirst } from "../parts/layout";
import type { FieldMap, MapField } from "replies";
import { FieldDetail } from "./field_detail";
import { Legend, meaningOf, Strip } from "./strip";

const lastChange = (field: MapField) => field.changes.at(-1) ?? -1;

/** When the field last had a value other than zero, and what it holds if that is not now. */
function Freshness({ field, labels }: { field: MapField; labels: string[] }) {
  const cells = field.cells.replace(/\.+$/, "");
  const now = cells.at(-1) ?? ".";
  if (/[f\d]/.test(now)) return <span class="fresh muted">In the latest batch</span>;
  const last = labels[cells.replace(/[^f\d]+$/, "").length - 1];
  return (
    <span class={last ? "fresh warn" : "fresh muted"}>
      {meaningOf(now)} {last ? `after ${last}` : "throughout"}
    </span>
  );
}

function Axis({ labels }: { labels: string[] }) {
  const ticks = new Set([0, Math.floor((labels.length - 1) / 2), labels.length - 1]);
  return (
    <div class="map-row map-axis" aria-hidden="true">
      <span>Field</span>
      <span class="ticks">
        {[...ticks].map((tick) => (
          <span key={tick}>{labels[tick]}</span>
        ))}
      </span>
      <span class="fresh">Freshness</span>
    </div>
  );
}

function Rows({
  feed,
  map,
  filter,
  linked,
}: {
  feed: string;
  map: FieldMap;
  filter: string;
  linked: string | null;
}) {
  const [opened, setOpened] = useState(linked);
  useEffect(() => setOpened(linked), [linked]);
  const labels = useMemo(() => timeLabels(map.columns.map((column) => column.time)), [map]);
  const listed = useMemo(() => {
    const reshaped = new Set(map.shapes.flatMap((shape) => [...shape.added, ...shape.removed]));
    const rank = (field: MapField) =>
      field.path === linked
        ? map.columns.length
        : Math.max(lastChange(field), reshaped.has(field.path) ? -0.5 : -1);
    return map.fields.filter((field) => matches(filter, field.path)).sort((a, b) => rank(b) - rank(a));
  }, [map, filter, linked]);
  const [shown, more] = useFirst(listed, 25);
  if (listed.length === 0)
    return <Empty title="No field matches">Try part of its path, or the whole year.</Empty>;
  return (
    <>
      <Legend />
      <Axis labels={labels} />
      <ul class="map">
        {shown.map((field) => (
          <li key={field.path}>
            <button
              class="map-row"
              aria-expanded={field.path === opened}
              onClick={() => setOpened(field.path === opened ? null : field.path)}
            >
              <span class="map-name" title={field.path}>
                <Icon name="chevron" />
                <code>{field.path}</code>
              </span>
              <Strip field={field} labels={labels} />
              <Freshness field={field} labels={labels} />
            </button>
            {field.path === opened && <FieldDetail feed={feed} field={field} map={map} />}
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function Fields({
  feed,
  map,
  linked,
}: {
  feed: string;
  map: Resource<FieldMap>;
  linked: string | null;
}) {
  const [filter, setFilter] = useState("");
  const tools = (
    <>
      {map.data && (
        <span class="muted small">{count(map.data.fields.length, "field")}, latest change first</span>
      )}
      <Filter label="Find a field" value={filter} onChange={setFilter} />
    </>
  );
  return (
    <Card title="Fields over time" tools={tools}>
      <Loaded from={map}>{(data) => <Rows feed={feed} map={data} filter={filter} linked={linked} />}</Loaded>
    </Card>
  );
}
