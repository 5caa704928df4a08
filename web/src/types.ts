// What the console reads of the API's answers.

export type Role = "read" | "operate" | "approve";

export interface Caller {
  name: string | null;
  may: string[];
}

export type IncidentState = "contained" | "awaiting_approval" | "replaying" | "resolved";

export interface IncidentSummary {
  id: string;
  state: IncidentState;
  feed: string;
  summary: string;
  began: string | null;
  opened_at: string;
  resolved_at: string | null;
  resolution: string | null;
  episode: number;
  change_ended: boolean;
  held: string[];
  would_hold: string[];
  running: string[];
  next: string | null;
}

export interface Finding {
  id: string;
  feed: string;
  batch: string;
  sequence?: number;
  line?: number;
  field: string | null;
  to?: string;
  related?: string[];
  kind: string;
  severity: "info" | "warning" | "breaking";
  message: string;
  expected: string;
  observed: string;
  incident: string | null;
  at: string;
  over: boolean;
  ended?: boolean;
}

export interface Hold {
  product: string;
  owner: string | null;
  incident: string;
  enforced: boolean;
  unknown_lineage: boolean;
  reason: string;
  at: string | null;
  escaped: number;
}

export interface Metric {
  name: string;
  distortion_percent: number | null;
  observed: number | null;
  expected: number | null;
  basis: string;
}

export interface Evidence {
  field: string | null;
  grade: "exact" | "statistical" | "none" | "against";
  reason: string;
  because?: string;
  rounds?: boolean;
}

export interface Shadow {
  kind: "repair" | "resend";
  passed: boolean;
  sha256: string;
  backlog: number;
  batches: number;
  problems: string[];
  backlog_by_product?: Record<string, number>;
  steps?: string[];
  evidence?: Evidence[];
  covers_through?: string | null;
  records?: number;
  changed?: number;
  aside?: Record<string, number>;
  removes?: string[];
  samples?: { batch: string; line: number; before: unknown; after: unknown }[];
  resends?: { batch: string; replaces_from: string; replaces_through: string }[];
  already_delivered?: string[];
}

export interface Approval {
  by: string;
  at: string;
  kind: string;
  sha256: string;
  budget: number;
  backlog: number;
  replayed: number;
}

export interface AuditEvent {
  id: string;
  at: string;
  type: string;
  by: string | null;
  message: string;
}

export interface ConsumerGroups {
  at: string | null;
  problem: string | null;
  groups: { name: string; message: string; command: string | null }[];
}

export interface Incident extends IncidentSummary {
  consumer_groups: ConsumerGroups | null;
  findings: Finding[];
  last_seen: string | null;
  holds: Hold[];
  escaped: number;
  metrics: Metric[];
  shadow: Shadow | null;
  approval: Approval | null;
  audit: AuditEvent[];
}

export interface Sample {
  batch: string;
  line: number;
  record: unknown;
  aside?: string;
}

export interface Draft {
  text: string;
  sha256: string;
  unrepaired: string[];
}

export interface Product {
  name: string;
  gate: "open" | "held";
  backlog: number;
  backlog_at_least: boolean;
  owner: string | null;
  oldest_waiting: string | null;
  inputs: { feed: string; fields: string[] | "*" | null; batch: string | null; backlog: number }[];
  holds: Hold[];
  sink_error: string | null;
}

export interface Feed {
  name: string;
  owner: string | null;
  mode: "observe" | "enforce";
  last_batch: { name: string; arrived: string; records: number; sequence: number } | null;
  inspected_at: string | null;
  stalled: string | null;
  baseline_batches: number;
  learning: string[];
}

export interface Status {
  products: Product[];
  incidents: IncidentSummary[];
  feeds: Feed[];
}

export interface Hop {
  asset: string;
  name: string;
  column: string | null;
  certain: boolean;
}

export interface Impact {
  products: { name: string; verdict: "affected" | "unaffected" | "unknown"; reason: string; path: Hop[] }[];
}

export interface Column {
  name: string;
  time: string;
  batches: number;
  records: number;
  stream: boolean;
  change: boolean;
}

export interface Series {
  values: (number | null)[];
  low: (number | null)[];
  high: (number | null)[];
}

export type Measure = "records" | "unreadable" | "filled" | "form" | "distinct" | "zero" | "median";

export type Span = "batch" | "day";

export interface History {
  by: Span;
  began: number | null;
  columns: Column[];
  form?: string;
  measures: Partial<Record<Measure, Series>>;
}

export interface MapField {
  path: string;
  form: string;
  cells: string;
  changes: number[];
}

export interface Shape {
  column: number;
  fields: number;
  added: string[];
  removed: string[];
  retyped: { field: string; from: string; to: string }[];
}

export interface FieldMap {
  by: Span;
  columns: Column[];
  fields: MapField[];
  shapes: Shape[];
}

export interface Aside {
  streams: Record<string, number>;
  records: {
    stream: string;
    batch: string;
    line: number;
    reason: string;
    delivered_to: string[];
    record?: unknown;
    raw?: string;
  }[];
}

export interface Outside {
  gates: {
    gate: string;
    products: string[];
    desired: string;
    observed: string;
    observed_at: string | null;
    settled: boolean;
    problem: string | null;
  }[];
  write_back: { incident: string; written: boolean; problem: string | null }[];
}
