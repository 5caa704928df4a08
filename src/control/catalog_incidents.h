#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// What DataHub has been told of one of Weir's incidents.
struct CatalogIncident {
  IncidentId incident;
  std::string marker;
  bool watched = true;  // Until DataHub shows it resolved.
  std::string mode;
  std::string urn;
  int64_t raises = 0;  // That may have taken effect. Counted before the request.
  Time raised_at;
  std::string written;  // The digest of the notice that DataHub was last seen to show.
  std::vector<std::string> assets;
  std::string problem;
  int64_t failures = 0;
  Time due;
};

class CatalogIncidents {
 public:
  explicit CatalogIncidents(store::Database& database) : database_(database) {}

  std::vector<CatalogIncident> Watched();  // Oldest first.
  std::vector<CatalogIncident> Latest();   // Fifty: those that are watched, then the others, newest first.

  void Watch(IncidentId incident, const std::string& marker);  // One that is known keeps its marker.
  void Save(const CatalogIncident& record);
  void DropIfNeverSaved(IncidentId incident);

  std::optional<int64_t> LastEventSeen();
  void SetLastEventSeen(int64_t event);  // Call it in a transaction.

 private:
  std::vector<CatalogIncident> Select(std::string_view condition);

  store::Database& database_;
};

}  // namespace weir::control
