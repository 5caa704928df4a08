#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/setting.h"
#include "store/database.h"

namespace weir::store {

struct PostgresOptions {
  std::string connection;  // May hold a password.
  // How long a process may be silent before the server takes its locks and undoes its transaction.
  Duration takeover = std::chrono::seconds(10);

  bool operator==(const PostgresOptions&) const = default;
};

// The `control` key. Nothing if it is absent.
std::optional<PostgresOptions> ParsePostgresOptions(const Setting& control);

// Writes take turns across all workers, as they do in SQLite. While the server cannot be reached, calls
// throw Error(kUnavailable), and afterwards they work again. A transaction that throws that may have
// been committed all the same.
std::unique_ptr<Database> OpenPostgres(const PostgresOptions& options);

// The server process of the session in which this thread holds its locks.
int64_t PostgresSessionId(Database& postgres);

struct PostgresServer {
  std::string version;
  bool syncs = true;  // Its `fsync` is on.
  int64_t connections = 0;
  std::string max_connections;
};

PostgresServer DescribePostgres(Database& postgres);

}  // namespace weir::store
