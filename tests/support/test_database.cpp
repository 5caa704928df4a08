#include "support/test_database.h"

#include <fmt/core.h>

#include <cstdlib>
#include <mutex>

#include "base/hash.h"
#include "control/migrations/migrations.h"
#include "store/postgres.h"
#include "store/postgres_connection.h"

namespace weir::testing {

std::unique_ptr<store::Database> OpenTestDatabase(const std::string& path) {
  const char* url = std::getenv("WEIR_TEST_POSTGRES");
  if (url == nullptr) return store::OpenSqlite({.path = path});
  const std::string schema = fmt::format("test_{:x}", Hash64(path));
  {
    static std::mutex creating;
    const std::scoped_lock lock(creating);
    store::PostgresConnection(url).Query("CREATE SCHEMA IF NOT EXISTS " + schema);
  }
  return store::OpenPostgres({.connection = fmt::format("{}?options=-csearch_path%3D{}", url, schema)});
}

std::unique_ptr<store::Database> OpenControlState(const std::string& path) {
  std::unique_ptr<store::Database> database = OpenTestDatabase(path);
  control::Migrate(*database);
  return database;
}

}  // namespace weir::testing
