#pragma once

#include "store/database.h"

namespace weir::flow {

// The tables by which workers know of each other. Only a shared database has them.
inline void MigrateClusterTables(store::Database& database) {
  store::Migrate(database, "cluster", {R"sql(
CREATE TABLE configurations (digest TEXT PRIMARY KEY, in_force INTEGER NOT NULL);
CREATE TABLE workers (
  id TEXT PRIMARY KEY, host TEXT NOT NULL, url TEXT NOT NULL, configuration TEXT NOT NULL,
  started_at BIGINT NOT NULL, seen_at BIGINT NOT NULL, session BIGINT NOT NULL);
CREATE TABLE places (place TEXT PRIMARY KEY, worker TEXT NOT NULL, description TEXT NOT NULL, mark TEXT NOT NULL);
CREATE TABLE program_outputs (
  sequence BIGINT, chain TEXT, name TEXT, piece BIGINT, bytes BLOB NOT NULL,
  PRIMARY KEY (sequence, chain, name, piece));
)sql"});
}

}  // namespace weir::flow
