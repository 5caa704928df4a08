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
  };
  store::Migrate(database, "control", steps);
}

}  // namespace weir::control
