import type { Incident, Product } from "replies";
import { Icon, type IconName } from "./icon";

export type Tone = "good" | "warn" | "bad" | "note" | "plain";

// Each has a word and a shape of its own, so that colour is never the only signal.
const BADGES = {
  contained: ["bad", "pause", "Contained"],
  awaiting_approval: ["warn", "clock", "Awaiting approval"],
  replaying: ["note", "replay", "Replaying"],
  resolved: ["good", "check", "Resolved"],
  held: ["bad", "pause", "Held"],
  would_hold: ["warn", "eye", "Would be held"],
  unknown: ["warn", "question", "Unknown"],
  running: ["good", "play", "Running"],
  open: ["good", "play", "Open"],
  failing: ["bad", "alert", "Sink failing"],
  source_failing: ["bad", "alert", "Source failing"],
  snoozed: ["note", "moon", "Snoozed"],
  excused: ["note", "sun", "Excused today"],
  approved: ["good", "check", "Approved"],
  applied: ["good", "check", "Applied"],
  withdrawn: ["plain", "cross", "Withdrawn"],
  ready: ["good", "check", "Ready for enforce"],
  not_ready: ["warn", "clock", "Not ready for enforce"],
  breaking: ["bad", "alert", "Breaking"],
  warning: ["warn", "alert", "Warning"],
  info: ["plain", "info", "Info"],
  incident: ["bad", "alert", "Incident"],
  stalled: ["bad", "cross", "Stalled"],
  late: ["warn", "clock", "Late"],
  waiting: ["plain", "clock", "No data yet"],
  learning: ["note", "clock", "Learning"],
  watching: ["good", "check", "No incident"],
  observe: ["plain", "eye", "Observe mode"],
  passed: ["good", "check", "Passed"],
  failed: ["bad", "cross", "Failed"],
  exact: ["good", "check", "Exact"],
  statistical: ["note", "info", "Statistical"],
  none: ["warn", "question", "No evidence"],
  against: ["bad", "cross", "Evidence against"],
  agrees: ["good", "check", "In step"],
  differs: ["warn", "alert", "Differs"],
} satisfies Record<string, [Tone, IconName, string]>;

export type BadgeKind = keyof typeof BADGES;

export function Badge({ kind, label }: { kind: BadgeKind; label?: string }) {
  const [tone, icon, text] = BADGES[kind];
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {label ?? text}
    </span>
  );
}

/** In observe mode an incident contains nothing. */
export const isObserved = ({ held, would_hold }: Incident) => held.length === 0 && would_hold.length > 0;

export function IncidentBadge({ incident }: { incident: Incident }) {
  return (
    <Badge kind={incident.state === "contained" && isObserved(incident) ? "would_hold" : incident.state} />
  );
}

/** Whether a product gets its data, by the one rule for every page. */
export function ProductBadges({ product, open = "open" }: { product: Product; open?: BadgeKind }) {
  const gate = product.gate === "held" ? "held" : product.would_hold.length > 0 ? "would_hold" : null;
  return (
    <>
      {(gate ?? !product.sink_error) && <Badge kind={gate ?? open} />}
      {product.sink_error && <Badge kind="failing" />}
    </>
  );
}
