import { useMemo, useState } from "preact/hooks";
import type { Resource } from "../api";
import { count, shortTime, timeLabels } from "../format";
import { Empty, Loaded } from "../parts/feedback";
import { Icon } from "../parts/icon";
import { Card, Filter, matches, useFirst } from "../parts/layout";
import { setQuery } from "../route";
import type { FieldMap, MapField } from "replies";
import { FieldDetail } from "./field_detail";
import { Legend, meaningOf, Strip } from "./strip";
import { useView } from "./view";

const lastChange = (field: MapField) => field.changes.at(-1) ?? -1;

const isDark = (field: MapField) => field.had_values && field.state !== "f";

/** What the field holds at the end of the map, and since when if that is no value. */
function Freshness({ field, map }: { field: MapField; map: FieldMap }) {
  const last = map.columns.at(-1);
  if (field.state === "f") {
    const text =
      last?.records === 0
        ? `No records in ${last.name}`
        : map.began === null
          ? "In the latest batch"
          : "Has values";
    return <span class={last?.records === 0 ? "fresh warn" : "fresh muted"}>{text}</span>;
  }
  return (
    <span class={isDark(field) ? "fresh warn" : "fresh muted"}>
      {meaningOf(field.state)} {field.since ? `since ${shortTime(field.since)}` : "throughout"}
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

function Rows({ feed, map, filter }: { feed: string; map: FieldMap; filter: string }) {
  const opened = useView().field;
  // It goes first if the page opens on it, and stays where it is if it is opened by hand.
  const [linked] = useState(opened);
  const labels = useMemo(() => timeLabels(map.columns.map((column) => column.time)), [map]);
  const listed = useMemo(() => {
    const reshaped = new Set(map.shapes.flatMap((shape) => [...shape.added, ...shape.removed]));
    const rank = (field: MapField) =>
      field.path === linked
        ? map.columns.length
        : Math.max(lastChange(field), reshaped.has(field.path) || isDark(field) ? -0.5 : -1);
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
              onClick={() =>
                setQuery({ field: field.path === opened ? null : field.path, kind: null, measure: null })
              }
            >
              <span class="map-name" title={field.path}>
                <Icon name="chevron" />
                <code>{field.path}</code>
              </span>
              <Strip field={field} labels={labels} />
              <Freshness field={field} map={map} />
            </button>
            {field.path === opened && <FieldDetail feed={feed} field={field} map={map} />}
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function Fields({ feed, map }: { feed: string; map: Resource<FieldMap> }) {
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
      <Loaded from={map}>{(data) => <Rows feed={feed} map={data} filter={filter} />}</Loaded>
    </Card>
  );
}
