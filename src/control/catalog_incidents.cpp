#include "control/catalog_incidents.h"

#include <fmt/core.h>

namespace weir::control {

std::vector<CatalogIncident> CatalogIncidents::Select(std::string_view condition) {
  std::vector<CatalogIncident> records;
  for (const store::Row& row :
       database_.Query(fmt::format("SELECT * FROM catalog_incidents {}", condition))) {
    records.push_back({{row[0].integer()},
                       row[1].text(),
                       row[2].integer() != 0,
                       row[3].text(),
                       row[4].text(),
                       row[5].integer(),
                       row[6].time(),
                       row[7].text(),
                       row[8].json().AsStrings(),
                       row[9].text(),
                       row[10].integer(),
                       row[11].time()});
  }
  return records;
}

void CatalogIncidents::Save(const CatalogIncident& record) {
  database_.Execute(
      "UPDATE catalog_incidents SET watched = ?, mode = ?, urn = ?, raises = ?, raised_at = ?, written = ?, "
      "assets = ?, problem = ?, failures = ?, due = ? WHERE incident = ?",
      {record.watched, record.mode, record.urn, record.raises, record.raised_at, record.written,
       Json(record.assets).Dump(), record.problem, record.failures, record.due, record.incident});
}

std::vector<CatalogIncident> CatalogIncidents::Watched() {
  return Select("WHERE watched = 1 ORDER BY incident");
}

std::vector<CatalogIncident> CatalogIncidents::Latest() {
  return Select("ORDER BY watched DESC, incident DESC LIMIT 50");
}

void CatalogIncidents::Watch(IncidentId incident, const std::string& marker) {
  database_.Execute(
      "INSERT INTO catalog_incidents (incident, marker, watched) VALUES (?, ?, 1) "
      "ON CONFLICT (incident) DO UPDATE SET watched = 1",
      {incident, marker});
}

void CatalogIncidents::DropIfNeverSaved(IncidentId incident) {
  database_.Execute("DELETE FROM catalog_incidents WHERE incident = ? AND mode IS NULL", {incident});
}

std::optional<int64_t> CatalogIncidents::LastEventSeen() {
  return database_.QueryValue("SELECT event FROM catalog_cursor").IntegerIfAny();
}

void CatalogIncidents::SetLastEventSeen(int64_t event) {
  database_.Execute("DELETE FROM catalog_cursor");
  database_.Execute("INSERT INTO catalog_cursor VALUES (?)", {event});
}

}  // namespace weir::control
