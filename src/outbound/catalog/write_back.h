#pragma once

#include <mutex>
#include <optional>

#include "outbound/catalog/native_incident.h"

namespace weir::outbound {

// Keeps one DataHub incident in step with each of Weir's. The desired state is the control state itself, so
// after an outage DataHub gets the present state with the whole trail. Safe on any thread.
class WriteBack {
 public:
  WriteBack(control::Tables& tables, const lineage::MergedLineage& lineage, const Clock& clock);

  void Reconcile(bool all);  // `all` does not wait out the pause after a failure.
  Json Status();             // [{incident, mode, urn, written, problem}], newest first.

 private:
  using Record = control::CatalogIncident;

  bool enabled() const;
  void EnrolChangedIncidents();
  void Sync(Record& record, const CatalogNotice& notice);
  void SyncNative(Record& record, const NativeIncident& incident);
  void Raise(Record& record, const NativeIncident& incident);
  void NoteFailure(Record& record, const std::string& feed, const std::string& problem);

  control::Tables& tables_;
  const lineage::MergedLineage& lineage_;
  const Clock& clock_;
  std::mutex reconciling_;
  std::optional<IncidentApi> api_;
};

}  // namespace weir::outbound
