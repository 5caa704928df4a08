#pragma once

#include <string>
#include <vector>

#include "outbound/catalog/notice.h"

// DataHub's own incidents. Each function throws Error(kUnavailable) when DataHub fails or is silent.
namespace weir::outbound {

enum class IncidentApi {
  kFull,        // From DataHub 1.0.0.
  kStatusOnly,  // Raise, then only the state and a message.
  kNone,
};

// Only a schema that lacks the API says kNone; no failure does.
IncidentApi ProbeIncidentApi(const lineage::DataHubOptions& datahub);

class NativeIncident {
 public:
  // `marker` goes into the description, and finds the incident again when its URN was lost.
  NativeIncident(const lineage::DataHubOptions& datahub, IncidentApi api, const CatalogNotice& notice,
                 std::string marker);

  // Not idempotent. Throws Error(kRefused) if DataHub surely raised nothing.
  std::string Raise() const;
  std::vector<std::string> FindRaised() const;  // Through a search index that lags by seconds.
  // Writes until a direct read shows the notice. False if DataHub no longer has the incident.
  bool Update(const std::string& urn) const;
  void CloseAsDuplicate(const std::string& urn, const std::string& original) const;

 private:
  Json Read(const std::string& urn) const;
  bool Shows(const Json& incident) const;
  void Write(const std::string& urn, const Json& current) const;
  Json Status() const;

  const lineage::DataHubOptions& datahub_;
  bool full_;
  const CatalogNotice& notice_;
  std::string marker_;
  std::string description_;
};

}  // namespace weir::outbound
