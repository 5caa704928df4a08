#include "control/migrations/first_tables.h"

namespace weir::control {
namespace {

// Times are milliseconds since 1970. `role` and `state` hold the numbers of Batch::Role and State.
constexpr const char* kFirstLedgerTables = R"sql(
CREATE TABLE log_end (sequence BIGINT NOT NULL, segment BIGINT NOT NULL, position BIGINT NOT NULL,
  last_sequence BIGINT NOT NULL);
INSERT INTO log_end VALUES (0, 0, 0, 0);

CREATE TABLE batches (
  sequence INTEGER PRIMARY KEY, feed TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL,
  bytes BIGINT NOT NULL, arrived BIGINT NOT NULL, stream INTEGER NOT NULL, idempotency_key TEXT,
  segment BIGINT NOT NULL, start BIGINT NOT NULL, expired INTEGER NOT NULL DEFAULT 0,
  role INTEGER NOT NULL, place_from BIGINT NOT NULL, place_through BIGINT NOT NULL,
  inspected INTEGER NOT NULL DEFAULT 0, recheck TEXT, time BIGINT NOT NULL,
  records BIGINT NOT NULL DEFAULT 0, unreadable BIGINT NOT NULL DEFAULT 0, landed_sha256 TEXT,
  part BIGINT, first_offset BIGINT, end_offset BIGINT, messages BIGINT,
  in_topic INTEGER NOT NULL DEFAULT 0, archived INTEGER NOT NULL DEFAULT 0);
CREATE INDEX batches_by_partition ON batches (feed, part, sequence) WHERE part IS NOT NULL;
CREATE INDEX batches_by_offset ON batches (feed, part, end_offset) WHERE part IS NOT NULL;
CREATE INDEX batches_in_order ON batches (feed, role, sequence);
CREATE INDEX batches_by_name ON batches (feed, name);
CREATE INDEX batches_by_key ON batches (feed, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX batches_uninspected ON batches (feed, place_from) WHERE inspected = 0;
CREATE INDEX batches_expired ON batches (feed, place_through) WHERE expired = 1;
CREATE INDEX batches_spent ON batches (feed, place_through)
  WHERE expired = 1 AND stream = 1 AND idempotency_key IS NULL;
CREATE TABLE strays (
  sequence BIGINT, record BIGINT, line BIGINT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (sequence, record));

CREATE TABLE partitions (
  feed TEXT, part BIGINT, topic TEXT NOT NULL, next_offset BIGINT NOT NULL, epoch BIGINT NOT NULL,
  owner TEXT NOT NULL, witness_offset BIGINT NOT NULL, witness_hash BIGINT NOT NULL, since BIGINT NOT NULL,
  PRIMARY KEY (feed, part));
CREATE TABLE bad_offsets (
  incident BIGINT, episode BIGINT, part BIGINT, first_offset BIGINT NOT NULL,
  PRIMARY KEY (incident, episode, part));

CREATE TABLE feeds (
  name TEXT PRIMARY KEY, epoch BIGINT NOT NULL DEFAULT 0, inspected_at BIGINT, stalled TEXT, summary TEXT,
  usual_schema TEXT);
CREATE TABLE baselines (feed TEXT PRIMARY KEY, version BIGINT NOT NULL, saved BLOB NOT NULL);
CREATE TABLE learned (feed TEXT, name TEXT, sha256 TEXT, PRIMARY KEY (feed, name, sha256));

CREATE TABLE products (
  name TEXT PRIMARY KEY, generation BIGINT NOT NULL DEFAULT 1, added_at BIGINT NOT NULL,
  sink_error TEXT, sink_failures BIGINT, retry_at BIGINT, rewound_from BIGINT NOT NULL DEFAULT 0);
CREATE TABLE checkpoints (
  product TEXT, feed TEXT, sequence BIGINT NOT NULL, records BIGINT NOT NULL, lanes TEXT NOT NULL,
  PRIMARY KEY (product, feed));
CREATE TABLE lanes (
  product TEXT, feed TEXT, part BIGINT, place TEXT, writer TEXT, turn BIGINT, failing INTEGER,
  PRIMARY KEY (product, feed, part));
CREATE TABLE staged (
  product TEXT, position BIGINT, path TEXT NOT NULL, final_path TEXT NOT NULL, PRIMARY KEY (product, position));

CREATE TABLE incidents (
  id INTEGER PRIMARY KEY, feed TEXT NOT NULL, state INTEGER, episode BIGINT, began BIGINT, last_seen BIGINT,
  change_ended INTEGER, opened_at BIGINT NOT NULL, resolved_at BIGINT, resolution TEXT);
CREATE INDEX incidents_by_state ON incidents (state);
CREATE TABLE holds (
  incident BIGINT, product TEXT, at BIGINT NOT NULL, enforced INTEGER NOT NULL, unknown INTEGER NOT NULL,
  reason TEXT NOT NULL, findings TEXT NOT NULL, declared TEXT NOT NULL, escaped BIGINT NOT NULL,
  PRIMARY KEY (incident, product));
CREATE INDEX holds_by_product ON holds (product);
CREATE TABLE findings (
  id INTEGER PRIMARY KEY, feed TEXT NOT NULL, incident BIGINT NOT NULL, episode BIGINT NOT NULL,
  change TEXT NOT NULL, kind TEXT NOT NULL, sequence BIGINT NOT NULL, is_end INTEGER NOT NULL,
  finding TEXT NOT NULL, at BIGINT NOT NULL, last_seen BIGINT NOT NULL, batches BIGINT NOT NULL,
  is_over INTEGER NOT NULL);
CREATE INDEX findings_by_change ON findings (feed, substr(change, 1, 200));
CREATE INDEX findings_by_incident ON findings (incident);

CREATE TABLE files (sha256 TEXT PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE repairs (
  id INTEGER PRIMARY KEY, feed TEXT NOT NULL, sha256 TEXT NOT NULL, incident BIGINT NOT NULL,
  covers_from BIGINT NOT NULL, covers_through BIGINT, rolled_back INTEGER NOT NULL,
  approved_by TEXT NOT NULL, approved_at BIGINT NOT NULL, usual_schema TEXT NOT NULL);
CREATE TABLE trials (
  id INTEGER PRIMARY KEY, incident BIGINT NOT NULL, episode BIGINT NOT NULL, sha256 TEXT NOT NULL,
  passed INTEGER NOT NULL, epoch BIGINT NOT NULL, pin BIGINT NOT NULL, holds TEXT NOT NULL, report TEXT NOT NULL);
CREATE TABLE owed (
  incident BIGINT, product TEXT, feed TEXT NOT NULL, sequence BIGINT, place BIGINT NOT NULL,
  records BIGINT NOT NULL, sha256 TEXT NOT NULL, delivered_records BIGINT, delivered_sha256 TEXT,
  PRIMARY KEY (product, sequence, incident));
CREATE INDEX owed_by_incident ON owed (incident);

CREATE TABLE events (
  id INTEGER PRIMARY KEY, at BIGINT NOT NULL, feed TEXT NOT NULL, incident BIGINT NOT NULL, type TEXT NOT NULL,
  actor TEXT NOT NULL, message TEXT NOT NULL, detail TEXT NOT NULL);
CREATE INDEX events_by_incident ON events (incident);
)sql";

struct ComponentTables {
  const char* component;
  const char* statements;
};

// clang-format off
constexpr ComponentTables kFirstComponentTables[] = {
{"alert_cursor", R"sql(
CREATE TABLE alert_cursor (event BIGINT NOT NULL);
INSERT INTO alert_cursor VALUES (0);
)sql"},

{"alert_outbox", R"sql(
CREATE TABLE alert_installation (id TEXT NOT NULL);
CREATE TABLE alert_outbox (
  position BIGINT PRIMARY KEY, id TEXT NOT NULL, destination TEXT NOT NULL, thread TEXT NOT NULL,
  is_first BIGINT NOT NULL, message TEXT NOT NULL, added BIGINT NOT NULL, attempts BIGINT NOT NULL);
CREATE INDEX alert_outbox_by_thread ON alert_outbox (destination, thread, position);
CREATE TABLE alert_failures (
  destination TEXT PRIMARY KEY, failures BIGINT NOT NULL, problem TEXT NOT NULL, since BIGINT NOT NULL,
  refused BIGINT NOT NULL, retry_at BIGINT NOT NULL, asked_to_wait_until BIGINT NOT NULL);
)sql"},

{"alert_threads", R"sql(
CREATE TABLE alert_threads (
  thread TEXT PRIMARY KEY, message TEXT NOT NULL, revision TEXT NOT NULL);
CREATE TABLE alert_told (
  destination TEXT NOT NULL, thread TEXT NOT NULL, fingerprint TEXT NOT NULL, revision TEXT NOT NULL,
  is_open BIGINT NOT NULL, told_at BIGINT NOT NULL, PRIMARY KEY (thread, destination));
CREATE TABLE alert_jobs (job TEXT PRIMARY KEY, claimed_at BIGINT NOT NULL);
)sql"},

{"archive", R"sql(
CREATE TABLE archive_identity (one BIGINT PRIMARY KEY, id TEXT NOT NULL);
CREATE TABLE archive_problems (feed TEXT PRIMARY KEY, message TEXT NOT NULL, at BIGINT NOT NULL);
CREATE TABLE archive_objects (
  feed TEXT, first_batch BIGINT NOT NULL, last_batch BIGINT, bundle INTEGER NOT NULL, day TEXT NOT NULL,
  name TEXT NOT NULL, due INTEGER NOT NULL, revisions BIGINT NOT NULL, stale INTEGER NOT NULL,
  bytes BIGINT NOT NULL, folded INTEGER NOT NULL, latest BIGINT NOT NULL, PRIMARY KEY (feed, last_batch));
CREATE INDEX archive_unfinished ON archive_objects (feed, last_batch) WHERE due + stale > 0;
CREATE INDEX archive_folded ON archive_objects (feed, last_batch) WHERE folded = 1;
CREATE INDEX archive_unfolded ON archive_objects (feed, last_batch) WHERE bundle = 1 AND folded = 0;
)sql"},

{"catalog", R"sql(
CREATE TABLE catalog_cursor (event BIGINT NOT NULL);
CREATE TABLE catalog_incidents (
  incident BIGINT PRIMARY KEY, marker TEXT NOT NULL, watched BIGINT NOT NULL, mode TEXT, urn TEXT,
  raises BIGINT, raised_at BIGINT, written TEXT, assets TEXT, problem TEXT, failures BIGINT, due BIGINT);
)sql"},

// `span` holds the number of Charts::Span.
{"chronicle", R"sql(
CREATE TABLE chronicle (
  feed TEXT, span INTEGER, position BIGINT, first_batch BIGINT NOT NULL, last_batch BIGINT NOT NULL,
  day BIGINT NOT NULL, tally BLOB NOT NULL, PRIMARY KEY (feed, span, position));
)sql"},

// Empty unless workers share the database.
{"cluster", R"sql(
CREATE TABLE configurations (digest TEXT PRIMARY KEY, in_force INTEGER NOT NULL);
CREATE TABLE workers (
  id TEXT PRIMARY KEY, host TEXT NOT NULL, url TEXT NOT NULL, configuration TEXT NOT NULL,
  started_at BIGINT NOT NULL, seen_at BIGINT NOT NULL, session BIGINT NOT NULL);
CREATE TABLE places (place TEXT PRIMARY KEY, worker TEXT NOT NULL, description TEXT NOT NULL, mark TEXT NOT NULL);
CREATE TABLE program_outputs (
  sequence BIGINT, chain TEXT, name TEXT, piece BIGINT, bytes BLOB NOT NULL,
  PRIMARY KEY (sequence, chain, name, piece));
)sql"},

{"erasure", R"sql(
CREATE TABLE erasure_journal (sequence BIGINT PRIMARY KEY, plan TEXT NOT NULL);
)sql"},

{"lineage", R"sql(
CREATE TABLE lineage_revision (revision BIGINT NOT NULL);
INSERT INTO lineage_revision VALUES (1);
CREATE TABLE lineage_snapshots (
  source TEXT PRIMARY KEY, settings TEXT NOT NULL, attempted BIGINT, succeeded BIGINT, error TEXT, graph TEXT);
CREATE TABLE lineage_facts (
  subject TEXT NOT NULL, kind TEXT NOT NULL, dataset TEXT NOT NULL, at BIGINT NOT NULL, run TEXT NOT NULL,
  body TEXT NOT NULL, PRIMARY KEY (subject, kind, dataset));
)sql"},

{"outside_gates", R"sql(
CREATE TABLE outside_gates (
  gate TEXT PRIMARY KEY, desired TEXT NOT NULL, incident BIGINT NOT NULL, observed TEXT NOT NULL,
  detail TEXT NOT NULL, observed_at BIGINT NOT NULL, ours BIGINT NOT NULL, confirmed BIGINT NOT NULL,
  problem TEXT NOT NULL, failures BIGINT NOT NULL, overrides BIGINT NOT NULL, due BIGINT NOT NULL,
  last_seen_paused BIGINT NOT NULL);
)sql"},

{"produced", R"sql(
CREATE TABLE produced (feed TEXT, name TEXT, sha256 TEXT NOT NULL, PRIMARY KEY (feed, name));
)sql"},

{"pull", R"sql(
CREATE TABLE pull_progress (product TEXT PRIMARY KEY, parcel TEXT NOT NULL, records BIGINT NOT NULL);
)sql"},

{"sources", R"sql(
CREATE TABLE source_state (feed TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (feed, name));
)sql"},

{"tokens", R"sql(
CREATE TABLE tokens (sha256 TEXT PRIMARY KEY, name TEXT NOT NULL, roles TEXT NOT NULL,
  created_at BIGINT NOT NULL, created_by TEXT NOT NULL, revoked_at BIGINT);
)sql"},

{"topic_watch", R"sql(
CREATE TABLE topic_watch (feed TEXT PRIMARY KEY, seen TEXT NOT NULL);
)sql"},

// Since when a partition's readers have been kept at `stable`. Stored, since `weir check` lives for a moment.
{"topics", R"sql(
CREATE TABLE open_transactions (
  feed TEXT, part BIGINT, stable BIGINT NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (feed, part));
)sql"},
};
// clang-format on

}  // namespace

void CreateCoreTables(store::Database& database) { database.ExecuteScript(kFirstLedgerTables); }

void CreateComponentTables(store::Database& database) {
  for (const auto& [component, statements] : kFirstComponentTables)
    store::Migrate(database, component, {statements});
}

}  // namespace weir::control
