import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { number, percent, shortNumber, timeLabels } from "../format";
import { useStore } from "../store";
import { theme } from "../theme";
import type { Column, History, Series } from "replies";
import { Empty } from "./feedback";

export type Measure = keyof History["measures"];

const SHARES: Measure[] = ["filled", "form", "zero"];

// The measures that show each kind of change best, the best first.
const MEASURES_BY_KIND: Record<string, Measure[]> = {
  type_changed: ["form"],
  format_changed: ["form"],
  unit_changed: ["median", "form"],
  went_zero: ["zero"],
  values_changed: ["distinct"],
  distribution_changed: ["median", "distinct"],
  cardinality_changed: ["distinct"],
  stuck: ["distinct"],
  placeholder: ["distinct", "median"],
  precision_lost: ["distinct"],
  fields_swapped: ["median", "distinct"],
  volume_changed: ["median"],
  rule_violated: ["median"],
  segment_missing: ["distinct"],
  unreadable: ["unreadable"],
};

export function measureFor(kind: string, history: History): Measure {
  const fallback = "records" in history.measures ? "records" : "filled";
  return MEASURES_BY_KIND[kind]?.find((measure) => measure in history.measures) ?? fallback;
}

function measureTitle(measure: Measure, history: History): string {
  const stream = history.columns.some((column) => column.stream);
  const unit = history.by === "day" ? "day" : stream ? "minute" : "batch";
  return {
    records: `Records per ${unit}`,
    unreadable: `Unreadable records per ${unit}`,
    filled: "Records with a value",
    form: `Values written as ${history.form ?? "usual"}`,
    distinct: "Different values (at least)",
    zero: "Values that are zero",
    median: "Median value",
  }[measure];
}

interface Picture {
  columns: Column[];
  series: Series;
  share: boolean;
  began: number | null;
  other?: (number | null)[];
  height: number;
}

const colour = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function markBeginning(plot: uPlot, began: number): void {
  const { ctx, bbox } = plot;
  const scale = uPlot.pxRatio;
  const x = plot.valToPos(began, "x", true);
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = colour("bad");
  ctx.lineWidth = scale;
  ctx.setLineDash([4 * scale, 3 * scale]);
  ctx.beginPath();
  ctx.moveTo(x, bbox.top - 16 * scale);
  ctx.lineTo(x, bbox.top + bbox.height);
  ctx.stroke();
  const onLeft = x > bbox.left + bbox.width / 2;
  ctx.font = `600 ${12 * scale}px ${colour("sans")}`;
  ctx.textAlign = onLeft ? "right" : "left";
  ctx.textBaseline = "middle";
  ctx.fillText("Began here", x + (onLeft ? -6 : 6) * scale, bbox.top - 10 * scale);
  ctx.restore();
}

function optionsFor(picture: Picture, width: number, onPoint: (index: number | null) => void): uPlot.Options {
  const { columns, share, began, height } = picture;
  const labels = timeLabels(columns.map((column) => column.time));
  const axis = { stroke: colour("muted"), font: `12px ${colour("sans")}`, ticks: { show: false } };
  const edge = { stroke: colour("band-edge"), width: 1, points: { show: false } };
  const line = (stroke: string) => ({
    stroke,
    width: 1.75,
    points: { show: columns.length * 11 < width, size: 5, fill: stroke },
  });
  let hovered: number | null = null;
  const margin = Math.max(0.5, columns.length / 50);
  return {
    width,
    height,
    padding: [began === null ? 10 : 22, 30, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: {
      x: { time: false, range: [-margin, columns.length - 1 + margin] },
      y: share ? { range: [-0.05, 1.05] } : {},
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 100,
        grid: { show: false },
        incrs: [1, 2, 3, 5, 7, 14, 28, 56, 91, 182, 366],
        values: (_, ticks) => ticks.map((tick) => labels[tick] ?? ""),
      },
      {
        ...axis,
        size: 54,
        grid: { stroke: colour("line"), width: 1 },
        values: (_, ticks) => ticks.map(share ? percent : shortNumber),
      },
    ],
    series: [{}, edge, edge, { ...line(colour("second")), dash: [5, 4] }, line(colour("accent"))],
    bands: [{ series: [1, 2], fill: colour("band") }],
    hooks: {
      draw: began === null ? [] : [(plot) => markBeginning(plot, began)],
      // A redraw calls this too, which must not undo what the arrow keys chose.
      setCursor: [({ cursor: { idx = null } }) => idx !== hovered && onPoint((hovered = idx))],
    },
  };
}

function Chart({ title, otherName, ...picture }: Picture & { title: string; otherName?: string }) {
  const { columns, series, share, began, other, height } = picture;
  const frame = useRef<HTMLDivElement>(null);
  const drawn = useRef<uPlot | null>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const shade = useStore(theme);
  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const plot = new uPlot(
      optionsFor({ columns, series, share, began, height }, element.clientWidth, setPointed),
      [columns.map((_, i) => i), series.high, series.low, other ?? columns.map(() => null), series.values],
      element,
    );
    drawn.current = plot;
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [columns, series, share, began, other, height, shade]);

  const at = Math.min(pointed ?? began ?? Infinity, columns.length - 1);
  const step = (event: KeyboardEvent) => {
    const last = columns.length - 1;
    const to = { ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, last), Home: 0, End: last }[
      event.key
    ];
    if (to === undefined) return;
    event.preventDefault();
    drawn.current?.setCursor({ left: drawn.current.valToPos(to, "x"), top: 0 });
    setPointed(to);
  };
  const show = (value?: number | null) => (value == null ? "no value" : (share ? percent : number)(value));
  const [low, high] = [show(series.low[at]), show(series.high[at])];
  return (
    <figure class="plot">
      <figcaption>
        <span class="key key-line">{title}</span>
        {other && <span class="key key-other">{otherName}</span>}
        <span class="key key-band">Usual band</span>
      </figcaption>
      <div
        ref={frame}
        style={{ height }}
        role="application"
        tabIndex={0}
        aria-label={`${title}. The arrow keys, Home and End read each point.`}
        onKeyDown={step}
      />
      <p class="reading" aria-live="polite">
        {columns[at]?.name}: <strong>{columns[at]?.batches ? show(series.values[at]) : "no batch"}</strong>
        {series.low[at] != null && `, usually ${low === high ? low : `${low} to ${high}`}`}
      </p>
    </figure>
  );
}

interface PlotProps {
  history: History;
  measure: Measure;
  /** Whose line it is, where there may be two. */
  name?: string;
  other?: { name: string; history: History };
  height?: number;
}

export function Plot({ history, measure, name, other, height = 190 }: PlotProps) {
  const series = history.measures[measure];
  if (!series || history.columns.length === 0) {
    return (
      <Empty title="No history yet">The plot starts with the first batch that is learned or ingested.</Empty>
    );
  }
  const title = measureTitle(measure, history);
  return (
    <Chart
      title={name ? `${title}: ${name}` : title}
      columns={history.columns}
      series={series}
      share={SHARES.includes(measure)}
      began={history.began}
      other={other?.history.measures[measure]?.values.slice(0, history.columns.length)}
      otherName={other?.name}
      height={height}
    />
  );
}
