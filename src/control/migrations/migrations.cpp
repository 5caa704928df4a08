#include "control/migrations/migrations.h"

#include "control/migrations/first_tables.h"
#include "control/migrations/format1.h"

namespace weir::control {

void Migrate(store::Database& database) {
  // Add a step at the end: SQL that both stores understand, or a function. Released steps never change.
  const std::vector<store::Migration> steps{
      CreateLedgerTables,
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
  };
  store::Migrate(database, "control", steps);
}

}  // namespace weir::control
