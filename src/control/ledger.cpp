#include "control/ledger.h"

namespace weir::control {
namespace {

// Times are milliseconds since 1970. `role` and `state` hold the numbers of Batch::Role and State.
constexpr const char* kControlFormat1 = R"sql(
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

}  // namespace

Ledger::Ledger(store::Database& database) : database(database) {
  store::Migrate(database, "control", {kControlFormat1});
}

}  // namespace weir::control
