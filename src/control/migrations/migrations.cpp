#include "control/migrations/migrations.h"

#include "control/migrations/first_tables.h"
#include "control/migrations/format1.h"

namespace weir::control {
namespace {

void CopyApprovalsFromEvents(store::Database& database) {
  for (const store::Row& incident :
       database.Query("SELECT id FROM incidents WHERE resolution IN ('repair', 'resend')")) {
    Json terms = Json::Object();
    for (const store::Row& event :
         database.Query("SELECT type, detail FROM events WHERE incident = ? ORDER BY id", {incident[0]})) {
      const Json detail = event[1].json();
      if (event[0].text() == "approved")
        terms = Json::Object({{"sha256", detail["sha256"]},
                              {"unrepaired", detail["unrepaired"]},
                              {"chains", detail["chains"]}});
      if (event[0].text() == "resolved") terms.Set("replayed", detail["replayed"].IntOr(0));
    }
    database.Execute("UPDATE incidents SET approval = ? WHERE id = ?", {terms.Dump(), incident[0]});
  }
}

// A baseline holds its feed's layout as JSON text.
void NoteFormerReading(store::Database& database) {
  database.Execute("ALTER TABLE feeds ADD COLUMN former_through BIGINT");
  database.Execute("ALTER TABLE feeds ADD COLUMN former_encoding TEXT");
  database.Execute(
      "UPDATE feeds SET former_through = (SELECT max(sequence) FROM batches WHERE batches.feed = "
      "feeds.name)");
  for (const store::Row& baseline : database.Query("SELECT feed, saved FROM feed_baselines")) {
    for (const std::string encoding : {"windows-1252", "utf-16le", "utf-16be"}) {
      if (baseline[1].text().find(R"("encoding":")" + encoding + R"(","byte-order mark":"absent")") !=
          std::string::npos)
        database.Execute("UPDATE feeds SET former_encoding = ? WHERE name = ?", {encoding, baseline[0]});
    }
  }
}

}  // namespace

void Migrate(store::Database& database) {
  // Add a step at the end: SQL that both stores understand, or a function. Released steps never change.
  const std::vector<store::Migration> steps{
      CreateCoreTables,
      CreateComponentTables,
      // New names, so that an older worker that is still running cannot write format 1 into them.
      R"sql(
CREATE TABLE feed_baselines (feed TEXT PRIMARY KEY, version BIGINT NOT NULL, saved BLOB NOT NULL);
CREATE TABLE field_baselines (
  feed TEXT, field TEXT, digest BIGINT NOT NULL, saved BLOB NOT NULL, PRIMARY KEY (feed, field));
)sql",
      RecodeFormat1,
      "DROP TABLE baselines",
      R"sql(
ALTER TABLE repairs ADD COLUMN proved_through BIGINT NOT NULL DEFAULT 0;
ALTER TABLE repairs ADD COLUMN evidence TEXT NOT NULL DEFAULT '[]';
ALTER TABLE repairs ADD COLUMN ended_because TEXT NOT NULL DEFAULT '';
ALTER TABLE repairs ADD COLUMN told_idle INTEGER NOT NULL DEFAULT 0;
ALTER TABLE repairs ADD COLUMN idle_since TEXT;
ALTER TABLE repairs ADD COLUMN idle_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE repairs ADD COLUMN idle_batches BIGINT NOT NULL DEFAULT 0;
ALTER TABLE repairs ADD COLUMN idle_records BIGINT NOT NULL DEFAULT 0;
)sql",
      "ALTER TABLE incidents ADD COLUMN approval TEXT",
      CopyApprovalsFromEvents,
      R"sql(
CREATE TABLE splits (
  product TEXT, feed TEXT NOT NULL, sequence BIGINT, record BIGINT NOT NULL, incident BIGINT NOT NULL,
  episode BIGINT NOT NULL, head_delivered INTEGER NOT NULL, PRIMARY KEY (product, sequence));
)sql",
      R"sql(
CREATE TABLE waits (product TEXT NOT NULL, feed TEXT NOT NULL, at BIGINT NOT NULL, reason TEXT NOT NULL);
CREATE TABLE hold_ends (
  incident BIGINT, episode BIGINT, product TEXT, generation BIGINT NOT NULL, sequence BIGINT NOT NULL,
  lanes TEXT NOT NULL, PRIMARY KEY (incident, episode, product));
ALTER TABLE holds DROP COLUMN escaped;
)sql",
      R"sql(
ALTER TABLE hold_ends ADD COLUMN began BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hold_ends ADD COLUMN last_seen BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hold_ends ADD COLUMN opened_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hold_ends ADD COLUMN resolution TEXT NOT NULL DEFAULT '';
ALTER TABLE hold_ends ADD COLUMN replayed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE hold_ends ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE hold_ends DROP COLUMN generation;
UPDATE hold_ends SET (began, last_seen, opened_at, resolution) = (
  SELECT coalesce(began, 0), coalesce(last_seen, 0), opened_at, coalesce(resolution, '') FROM incidents
  WHERE id = hold_ends.incident)
WHERE episode = (SELECT episode FROM incidents WHERE id = hold_ends.incident);
CREATE INDEX hold_ends_by_product ON hold_ends (product);
ALTER TABLE batches ADD COLUMN tag TEXT;
ALTER TABLE files ADD COLUMN kept_sha256 TEXT;
)sql",
      NoteFormerReading,
      R"sql(
CREATE TABLE corrections (
  product TEXT, feed TEXT, place_from BIGINT NOT NULL, place_through BIGINT NOT NULL, turn BIGINT NOT NULL,
  rewriting INTEGER NOT NULL, PRIMARY KEY (product, feed));
CREATE TABLE rebuilds (
  incident BIGINT, product TEXT, feed TEXT NOT NULL, passes INTEGER NOT NULL, reason TEXT NOT NULL,
  since BIGINT NOT NULL, PRIMARY KEY (incident, product));
)sql",
      R"sql(
CREATE TABLE snoozes (
  id INTEGER PRIMARY KEY, feed TEXT NOT NULL, field TEXT NOT NULL, reason TEXT NOT NULL, actor TEXT NOT NULL,
  began_at BIGINT NOT NULL, ends_at BIGINT NOT NULL, ended INTEGER NOT NULL);
CREATE TABLE expectations (
  id INTEGER PRIMARY KEY, feed TEXT NOT NULL, sha256 TEXT NOT NULL, reason TEXT NOT NULL, actor TEXT NOT NULL,
  at BIGINT NOT NULL, state TEXT NOT NULL, approved_by TEXT NOT NULL, approved_at BIGINT, budget BIGINT NOT NULL,
  incident BIGINT NOT NULL);
CREATE TABLE expectation_tries (
  expectation BIGINT, incident BIGINT, episode BIGINT, PRIMARY KEY (expectation, incident, episode));
CREATE TABLE observations (
  feed TEXT PRIMARY KEY, observing INTEGER NOT NULL, since BIGINT NOT NULL, first_day BIGINT NOT NULL,
  told INTEGER NOT NULL);
ALTER TABLE findings ADD COLUMN snooze BIGINT NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN snoozed_severity TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN mark TEXT NOT NULL DEFAULT '';
)sql",
  };
  store::Migrate(database, "control", steps);
}

bool HasTables(store::Database& database) {
  return !database.Query("SELECT 1 FROM format_versions WHERE component = 'control'").empty();
}

}  // namespace weir::control
