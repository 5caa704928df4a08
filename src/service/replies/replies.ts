// The one description of each reply. The OpenAPI document is made from it, and the console imports it.
//
// replies.cpp reads this much of TypeScript: `export type`, objects, `?`, `[]`, `|`, `&` between objects,
// `Record<string, T>`, string literals, and `/** */` before a type or a key. Define a name before using it.

type Integer = number;

/** RFC 3339, in UTC. */
export type Time = string;
/** By partition. */
export type Offsets = Record<string, Integer>;

export type Error = {
  error: {
    code: "invalid" | "not_found" | "refused" | "busy" | "unavailable" | "io" | "corrupt" | "unauthenticated"
      | "forbidden" | "internal";
    message: string;
  };
};

// Findings and events

export type Severity = "info" | "warning" | "breaking";

export type Finding = {
  batch: string;
  /** Null for a whole batch. */
  field: string | null;
  kind: string; severity: Severity; message: string; expected: string; observed: string;
  /** A renamed field's new path. */
  to?: string;
  related?: string[]; subject?: string; sequence?: Integer; line?: Integer; ended?: boolean;
  /** Its keys depend on the kind. */
  detail?: Record<string, unknown>;
};

export type StoredFinding = Finding & {
  id: string; feed: string; incident: string | null; at: Time; batches: Integer; over: boolean;
  mark: "useful" | "noise" | null;
  /** The severity from which a snooze lowered it. */
  snoozed: Severity | null;
};

export type Event = {
  id: string; at: Time; feed: string | null; incident: string | null; type: string; by: string | null;
  message: string;
  /** Its keys depend on the type. */
  detail: Record<string, unknown> | null;
};

// Feeds and products

export type Batch = {
  name: string; sequence: Integer; role: "ordinary" | "offered" | "resend" | "withdrawn"; time: Time;
  arrived: Time; bytes: Integer; sha256: string; inspected: boolean; records: Integer; unreadable: Integer;
  expired: boolean; archived: boolean;
};

export type Knowledge = {
  arrives: "appends" | "snapshots" | "windows" | "changes" | null; key: string[]; event_type: string | null;
  dependencies: { field: string; follows?: string; equals?: string }[];
};

export type Feed = {
  name: string; owner: string | null; mode: "observe" | "enforce"; last_batch: Batch | null;
  inspected_at: Time | null; stalled: string | null; source_problems: string[]; baseline_batches: Integer;
  learning: string[]; knowledge: Knowledge | null;
  /** What was found when it stopped, until it starts again. */
  late: string | null;
  /** The next few runs of excused days. */
  calendar: { first: string; last: string; name: string | null; today: boolean }[];
};

export type MetricBreak = { metric: string; field: string; batch: string; kind: string };

export type Baseline = {
  batches: Integer; records: Integer; typed: boolean; metric_breaks: MetricBreak[]; every: string | null;
  learning: string[]; knowledge: Knowledge;
  fields: {
    path: string; types: string[]; slots: Integer; absent: Integer; null: Integer; empty: Integer;
    zero: Integer; role?: string; content?: string; format?: string; last_value?: Time; sensitive?: boolean; values?: string[];
  }[];
};

export type Hold = {
  product: string; owner: string | null; incident: string; enforced: boolean; unknown_lineage: boolean;
  reason: string;
  /** The first batch that is held. */
  at: string | null;
  /** By feed, for those that come from Kafka. */
  offsets: Record<string, Offsets>;
  /** Changed records that it has. Unless `escaped_exact`, it has at most so many. */
  escaped: Integer;
  escaped_exact: boolean;
};

/** The changed records that one product got, and the command that corrects them. */
export type Escapes = { product: string; records: Integer; exact: boolean; next: string | null };

export type Gate = "open" | "held";

export type Product = {
  name: string; gate: Gate; backlog: Integer; backlog_at_least: boolean;
  /** By feed. */
  checkpoints: Record<string, Integer | Offsets>;
  owner: string | null; generation: Integer; oldest_waiting: Time | null;
  inputs: {
    feed: string; fields: string[] | "*" | null; batch: string | null; delivered: Integer; backlog: Integer;
  }[];
  holds: Hold[]; sink_error: string | null; next: string | null;
  /** The incidents that would hold it, but for observe mode. */
  would_hold: string[];
};

export type DeliveryFailure = { product: string; error: string; local: boolean };

export type Deliveries = {
  /** Records, by product. */
  delivered: Record<string, Integer>;
  set_aside?: string[];
  failures: DeliveryFailure[];
};

export type Sample = { batch: string; line: Integer; record: unknown; aside?: string };

export type Aside = {
  streams: Record<string, Integer>;
  records: {
    stream: string; batch: string; line: Integer; reason: string; delivered_to: string[]; record?: unknown;
    raw?: string;
  }[];
};

// A feed's history

export type Span = "batch" | "day";

export type Column = {
  name: string; time: Time; batches: Integer; records: Integer; unreadable: Integer; stream: boolean;
  change: boolean;
};

export type Columns = { feed: string; by: Span; began: Integer | null; columns: Column[] };

export type Series = { values: (number | null)[]; low: (number | null)[]; high: (number | null)[] };

export type History = Columns & {
  form?: string;
  measures: {
    records?: Series; unreadable?: Series; filled?: Series; form?: Series; distinct?: Series; zero?: Series;
    median?: Series;
  };
};

export type MapField = {
  path: string; form: string; cells: string; changes: Integer[];
  /** Its last cell that had records, with `f` for any share of values. */
  state: string;
  /** When that state began. Null if the history that is kept has no other. */
  since: Time | null;
  had_values: boolean;
};

export type Shape = {
  column: Integer; fields: Integer; added: string[]; removed: string[];
  retyped: { field: string; from: string; to: string }[];
};

export type FieldMap = Columns & { fields: MapField[]; shapes: Shape[] };

// Kafka's consumer groups

export type ConsumerGroup = {
  name: string; state: string; members: Integer; lag: Integer | null; offsets: Offsets; products: string[];
};

export type TopicLook = {
  feed: string; topic: string; at: Time | null; problem: string | null; undeclared: string[]; unseen: string[];
  notes: string[];
};

/** Where each group stands against an incident's first bad offsets. */
export type Rewinds = TopicLook & {
  incident: string; first_bad: Offsets;
  groups: (ConsumerGroup & {
    affected: boolean; passed: boolean | null; message: string; command: string | null; rewind_to: Offsets;
  })[];
};

/** A topic whose groups are not watched has only `feed` and `notes`. */
export type WatchedTopic = (TopicLook & { groups: ConsumerGroup[] }) | { feed: string; notes: string[] };

// Incidents and repairs

export type IncidentState = "contained" | "awaiting_approval" | "replaying" | "resolved";

export type Incident = {
  id: string; state: IncidentState; feed: string; summary: string; began: string | null; opened_at: Time;
  resolved_at: Time | null; resolution: string | null; false_alarm: boolean; episode: Integer;
  change_ended: boolean; held: string[];
  would_hold: string[]; running: string[];
  /** The loaders that keep loading, with the changed fields left empty. */
  withheld_by: string[];
  /** The command to run next. */
  next: string | null;
};

export type Evidence = {
  field: string | null; grade: "exact" | "statistical" | "none" | "against"; reason: string; because?: string;
  rounds?: boolean;
};

/** A run that stopped early, or was of a resend, lacks what it did not measure. */
export type Shadow = {
  incident: string; feed: string; kind: "repair" | "resend"; passed: boolean; sha256: string; backlog: Integer;
  pin: Integer; batches: Integer; problems: string[]; shares_fields_with: string[];
  backlog_by_product?: Record<string, Integer>; findings?: Finding[];
  steps?: string[]; examples?: Integer; records?: Integer; changed?: Integer; aside?: Record<string, Integer>;
  removes?: string[]; evidence?: Evidence[];
  samples?: { batch: string; line: Integer; before: unknown; after: unknown }[];
  covers_through?: string; covers_through_sequence?: Integer;
  resends?: {
    batch: string; sequence: Integer; sha256: string; replaces_from: string; replaces_through: string;
  }[];
  resent_records?: Integer; already_delivered?: string[];
};

export type ShadowResult = Shadow & { next: string };

export type Approval = {
  by: string; at: Time; kind: "repair" | "resend"; sha256: string; budget: Integer; backlog: Integer;
  pin: Integer; released: string[]; already_delivered: string[]; unrepaired: string[]; replayed: Integer;
  evidence?: Evidence[] | null; chains?: Record<string, string>;
  /** Deliveries that landed after the shadow run. They follow outside the budget. */
  later?: Integer;
  /** Set if it was approved beforehand. */
  expectation?: string;
  /** The incidents that kept part of the backlog from being replayed. */
  also_holding: { id: string; state: IncidentState }[];
};

export type Metric = {
  name: string; distortion_percent: number | null; observed: number | null; expected: number | null;
  basis: string; message: string; breaks: MetricBreak[];
};

export type Rebuilds = {
  models: { name: string; incident: string; how: "full_refresh" | "by_hand"; reason: string; ready: boolean }[];
  /** For `dbt run --full-refresh --select`. */
  select: string[];
};

export type GoneField = { field: string; products: string[]; rules: string[]; metrics: string[] };

export type IncidentReport = Incident & {
  findings: StoredFinding[]; last_seen: string | null; first_bad?: Offsets; holds: Hold[]; escaped: Integer;
  escaped_exact: boolean; escapes: Escapes[];
  /** The products whose gates stay shut until a replay or a dismissal. */
  uncorrected: string[];
  rebuilds: Rebuilds; metrics: Metric[]; shadow: Shadow | null; approval: Approval | null; audit: Event[];
  consumer_groups: Rewinds | null; gone: GoneField[];
  /** Set while `shadow` can be approved. `later` counts the deliveries that have landed since it ran. */
  approvable: { sha256: string; text: string | null; later: Integer } | null;
};

export type Release = Incident & Deliveries & { uncorrected: string[]; rebuilds: Rebuilds; other_incidents: Incident[] };

export type Replay = Release & { replayed: Integer; approval: Approval | null; escapes: Escapes[] };

export type Draft = {
  incident: string; feed: string; text: string; sha256: string; steps: Integer; unrepaired: string[];
  resend: string;
};

export type Repair = {
  id: string; feed: string; sha256: string; status: "active" | "retired" | "ended" | "rolled_back";
  incident: string; from: string | null; through: string | null; ended_because: string | null;
  idle_since: string | null; evidence: Evidence[]; approved_by: string; approved_at: Time; needed_by: string[];
  needed_by_settings: string[]; can_retire: boolean; steps: string[];
};

// Snoozes, expected changes and reviews

export type Snooze = {
  id: string; feed: string; field: string | null; reason: string; by: string; since: Time; until: Time;
  ended: boolean;
  /** How many findings it has lowered. `findings` has the first 100. */
  hid: Integer;
  findings: StoredFinding[];
};

export type Expectation = {
  id: string; feed: string; sha256: string; state: "awaiting_approval" | "approved" | "applied" | "withdrawn";
  steps: string[]; reason: string; by: string; at: Time; approved_by: string | null; budget: Integer | null;
  /** The one that it settled. */
  incident: string | null;
  next: string | null;
};

export type ExpectationInFull = Expectation & {
  text: string;
  /** Those of the feed's latest file, as a measure for the budget. */
  latest_deliveries: Integer | null;
};

export type Tally = { total: Integer; right: Integer; wrong: Integer };

export type Observed = {
  days: Integer; ready: boolean; verdict: string;
  /** Why it is not ready. */
  reasons: string[];
  learning: string[];
  would_have_held: {
    incident: string; finding: string; began: string; summary: string; products: string[]; right: boolean | null;
  }[];
};

export type Review = {
  feed: string; right: Integer; judged: Integer; warnings: Tally; incidents: Tally;
  /** Null unless it is in observe mode. */
  observed: Observed | null;
};

// Lineage and other systems

export type Doubt = "empty" | "stale" | "truncated" | "incomplete" | "unreachable" | "unbound";

export type LineageSource = {
  source: string; state: "fresh" | Doubt; read_at: Time | null; problem: string | null;
};

export type LineageChange = Deliveries & { sources: LineageSource[]; cleared: string[]; held: string[] };

export type Hop = {
  asset: string; name: string; column: string | null; job: string | null; filter_or_join: boolean;
  certain: boolean;
};

/** A product, or with `group` a consumer group that no product declares. */
export type FieldUser = {
  name: string; owner: string | null; certain: boolean; reason: string; group?: string;
};

export type Impact = {
  feed: string; field: string;
  products: {
    name: string; verdict: "affected" | "unaffected" | "unknown"; doubt: Doubt | null; reason: string;
    /** It is affected, but only passes the field on, and so keeps running. */
    passes: boolean;
    owners: string[]; path: Hop[];
  }[];
  assets: {
    asset: string; name: string; certain: boolean; products: string[]; owners: string[]; path: Hop[];
  }[];
  sources: LineageSource[]; undeclared: FieldUser[]; note: string | null;
};

export type Outside = {
  sources: LineageSource[];
  gates: {
    gate: string; products: string[]; desired: string; observed: string; observed_at: Time | null;
    detail: string; settled: boolean; paused_by_weir: boolean; overrides: Integer; problem: string | null;
  }[];
  write_back: {
    incident: string; mode: string | null; urn: string | null; written: boolean; problem: string | null;
  }[];
};

export type SchemaChange = {
  kind: string; verdict: "safe" | "hazard" | "undecided" | "incompatible"; severity: Severity;
  direction: "backward" | "forward" | null; field: string | null; before: string | null; after: string | null;
  message: string; safe_way: string | null; schema: string; against: string[]; products: FieldUser[];
  to?: string; within?: string; example?: unknown;
};

export type Compatibility = {
  /** Null if that could not be decided. */
  compatible: boolean | null;
  verdict: "compatible" | "undecided" | "incompatible";
};

// The installation

export type Role = "ingest" | "read" | "operate" | "approve";

export type Caller = { name: string | null; may: Role[] };

export type Token = {
  name: string; roles: string[]; created_at: Time; created_by: string; revoked_at: Time | null;
};

export type Worker = {
  id: string; host: string; url: string; state: "working" | "standing_by" | "silent"; keeps_log: boolean;
  configuration: string; started_at: Time;
};

export type Status = {
  products: Product[]; incidents: Incident[]; feeds: Feed[]; outside: Outside; topics: WatchedTopic[];
  archive: {
    url: string; objects: Integer; bytes: Integer; waiting: Integer; oldest_waiting: Time | null;
    error: string | null;
  } | null;
  workers: Worker[]; configuration_in_force: boolean; snoozes: Snooze[]; expectations: Expectation[];
  /** The feeds in observe mode. `reviewable` after a week. */
  observed: { feed: string; days: Integer; reviewable: boolean }[];
};

export type Inspection = Deliveries & {
  warnings: string[]; findings: StoredFinding[]; held: string[]; incidents: Incident[];
  /** Those that settled an incident which these findings opened. */
  expectations: Expectation[];
};

// By the operation's name.
export type Replies = {
  status: Status;
  gate: Product & { open: boolean; reasons: string[]; notes: string[] };
  findings: { findings: StoredFinding[] };
  audit: { events: Event[] };

  push: {
    feed: string; topic?: string; batch: string | null; sequence: Integer | null; repeated: boolean;
    sha256: string;
  };
  ingest: Inspection & {
    feed: string; batch: string; topic?: string; repeated: boolean; sha256: string; records: Integer;
    unreadable: Integer; shadow?: ShadowResult; stalled?: string;
  };
  check: Inspection & { now: Time };
  learn: {
    feed: string; batches: Integer; records: Integer; skipped: Integer; findings: Finding[]; not_adopted: Finding[];
    proposed_rules: { name: string; sql: string; support: Integer; yaml: string }[];
    topic: string | null; fetched: boolean; learning: string[] | null;
  };
  pull: {
    product: string; gate: Gate; records: Integer; ack: string | null;
    batches: { id: string; feed: string; name: string; offset: Integer; records: unknown[] }[];
  };
  ack: { product: string; records: Integer };
  replay: Product & Deliveries & { replayed: Integer };

  "feed.show": Feed & { batches: Batch[]; baseline: Baseline };
  "feed.aside": Aside;
  "feed.map": FieldMap;
  "feed.history": History;
  groups: { topics: (TopicLook & { groups: ConsumerGroup[]; incidents: Rewinds[] })[] };
  skip_gap: {
    feed: string; dry_run: boolean;
    gaps: {
      partition: Integer; kind: "undelivered" | "unread" | "replaced"; first: Integer; end: Integer | null;
      messages: Integer | null; message: string;
    }[];
    delivered?: Record<string, Integer>; failures?: DeliveryFailure[]; set_aside?: string[];
  };
  erase: {
    feed: string; at: Time; by: string; where_sha256: string; dry_run: boolean; searched: Integer;
    records: Integer; batches: { name: string; records: Integer }[];
    unreached: { kind: string; name: string; message: string }[]; unreadable_dropped?: Integer;
  };

  "incident.list": { incidents: Incident[] };
  "incident.show": IncidentReport;
  "incident.samples": { before: Sample[]; after: Sample[]; repaired: Sample[] };
  "incident.escaped": {
    products: Escapes[]; records: { product: string; batch: string; line: Integer }[]; complete: boolean;
  };
  "incident.export": { id: string; masked: boolean; html: string };
  "incident.dismiss": { id: string; dismissed: string[] };
  "incident.contain": Incident;
  "incident.request_approval": Incident;
  "incident.ack": Incident & { repeated: boolean };
  /** The shorter form answers `no_replay`. */
  approve: Replay | (Incident & { replayed: Integer });
  resume: Replay & { was_resolved: boolean };
  accept: Release & {
    released: string[]; broken_rules: string[];
    gone: GoneField[];
  };

  "repair.draft": Draft;
  "repair.test": ShadowResult;
  "repair.list": { repairs: Repair[] };
  "repair.show": Repair & { text: string };
  "repair.retire": Repair & Deliveries & { incidents: Incident[] };
  "repair.rollback": Repair & Deliveries & { incidents: Incident[]; already_delivered: string[] };

  snooze: Snooze & { note: string | null; open_incidents: string[] };
  unsnooze: Snooze;
  snoozes: { snoozes: Snooze[] };
  expect: ExpectationInFull & { note: string | null };
  "expectation.approve": ExpectationInFull & Deliveries;
  "expectation.withdraw": Expectation;
  "expectation.list": { expectations: Expectation[] };
  "expectation.show": ExpectationInFull;
  mark: StoredFinding;
  review: { feeds: Review[] };

  impact: Impact;
  outside: Outside;
  reconcile: LineageChange & Outside;
  "lineage.refresh": LineageChange;
  "lineage.confirm": LineageChange;
  "lineage.forget": LineageChange;
  /** `others` are selectors of tests, and of models that Weir has no gate for yet. */
  "dbt.exclude": Deliveries & { models: string[]; others: string[] };
  "dbt.rebuild": Deliveries & Rebuilds;
  "lineage.event": { status: "success" };
  "lineage.batch": {
    status: "success" | "partial_success"; summary: { received: Integer; successful: Integer; failed: Integer };
    failed_events: { index: Integer; reason: string; retriable: boolean }[];
  };

  compat: Compatibility & {
    mode: string; guarantee: string; changes: SchemaChange[]; notes: string[];
    schemas: (Compatibility & { name: string; language: string; against: string[]; feeds: string[] })[];
  };
  "compat.feeds": { feeds: { name: string; subject: string; named: string[]; deprecated: string[] }[] };
  "compat.users": { products: FieldUser[] };
  deprecated: {
    deprecated: { feed: string; field: string; note: string; products: FieldUser[]; removable: boolean }[];
  };
  "contract.show": {
    objects: {
      file: string; object: string; owners: string[]; enforced: { field: string | null; clause: string }[];
      unenforced: { line: Integer; what: string; why: string }[];
    }[];
  };
  "contract.export": { document: Record<string, unknown>; text: string };

  "token.create": Token & { token: string };
  "token.list": { tokens: Token[] };
  "token.revoke": { revoked: string; unreached_backups: string[] };
  whoami: Caller;
  doctor: {
    healthy: boolean; checks: { subject: string; result: "ok" | "unchecked" | "failed"; message: string }[];
  };
  health: { status: "ok" };
  ready: { status: "ok" };
  reload: { reloaded: boolean };
  openapi: Record<string, unknown>;
};
