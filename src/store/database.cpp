#include "store/database.h"

#include "base/error.h"

namespace weir::store {

Value Database::QueryValue(std::string_view sql, Parameters parameters) {
  const std::vector<Row> rows = Query(sql, parameters);
  return rows.empty() ? Value() : rows[0][0];
}

void Migrate(Database& database, std::string_view component, const std::vector<Migration>& steps) {
  const auto latest = static_cast<int64_t>(steps.size());
  const auto stored_version = [&] {
    const int64_t version =
        database.QueryValue("SELECT version FROM format_versions WHERE component = ?", {component}).integer();
    if (version > latest) {
      Fail(ErrorCode::kCorrupt,
           "the state was written by a newer Weir: its {} tables have format {}, and this program knows up "
           "to {}. Upgrade Weir",
           component, version, latest);
    }
    return version;
  };
  if (stored_version() == latest) return;
  database.Transaction([&] {
    for (int64_t version = stored_version(); version < latest; ++version) {
      if (const auto* statements = std::get_if<std::string>(&steps[version])) {
        database.ExecuteScript(*statements);
      } else {
        std::get<1>(steps[version])(database);
      }
    }
    database.Execute(
        "INSERT INTO format_versions VALUES (?, ?) ON CONFLICT (component) DO UPDATE SET version = "
        "excluded.version",
        {component, latest});
  });
}

}  // namespace weir::store
