#include "outbound/catalog/write_back.h"

#include "base/error.h"
#include "base/hash.h"
#include "net/endpoint.h"
#include "outbound/catalog/compatibility.h"
#include "time/schedule.h"

namespace weir::outbound {
namespace {

constexpr Duration kLongestWriteBackRetry = std::chrono::minutes(5);
// How long an incident whose raising got no reply may take to appear in DataHub's search index.
constexpr Duration kIndexLag = std::chrono::minutes(5);
constexpr int64_t kFailuresBeforeAlert = 3;
constexpr const char* kCompatibilityMode = "compatibility";

}  // namespace

WriteBack::WriteBack(control::Tables& tables, const lineage::MergedLineage& lineage, const Clock& clock)
    : tables_(tables), lineage_(lineage), clock_(clock) {}

bool WriteBack::enabled() const {
  const auto& datahub = lineage_.options().datahub;
  return datahub && datahub->write_back != lineage::DataHubOptions::WriteBack::kOff;
}

// Incidents that were resolved before write-back was first switched on are left out.
void WriteBack::EnrolChangedIncidents() {
  const std::optional<int64_t> cursor = tables_.catalog_incidents.LastEventSeen();
  const int64_t last = tables_.events.LastId();
  if (cursor == last) return;
  std::set<IncidentId> changed;
  for (const control::Incident& incident : tables_.incidents.Unresolved()) changed.insert(incident.id);
  if (cursor) {
    for (const control::Event& event : tables_.events.After(*cursor, last)) {
      if (event.incident) changed.insert(event.incident);
    }
  }
  tables_.database.Transaction([&] {
    for (const IncidentId id : changed) tables_.catalog_incidents.Watch(id, "weir-" + ToHex(RandomBytes(8)));
    tables_.catalog_incidents.SetLastEventSeen(last);
  });
}

void WriteBack::Reconcile(bool all) {
  const std::lock_guard lock(reconciling_);
  if (!enabled()) return;
  api_.reset();
  EnrolChangedIncidents();
  for (Record& record : tables_.catalog_incidents.Watched()) {
    if (!all && IsStillWaiting(clock_.Now(), record.due, kLongestWriteBackRetry)) continue;
    const control::Incident incident = tables_.incidents.Get(record.incident);
    const CatalogNotice notice = NoticeOf(incident, record.assets, tables_, lineage_);
    if (notice.assets.empty()) {
      tables_.catalog_incidents.DropIfNeverSaved(record.incident);
      continue;
    }
    if (notice.Digest() == record.written && !notice.resolved) continue;
    record.assets = notice.assets;
    try {
      if (notice.Digest() != record.written) Sync(record, notice);
      record.written = notice.Digest();
      record.watched = !notice.resolved;
      record.problem.clear();
      record.failures = 0;
      record.due = {};
      tables_.catalog_incidents.Save(record);
    } catch (const Error& error) {
      NoteFailure(record, incident.feed, error.what());
    }
  }
}

void WriteBack::NoteFailure(Record& record, const std::string& feed, const std::string& problem) {
  record.problem = problem;
  record.written.clear();
  record.due =
      clock_.Now() + net::Backoff(++record.failures, std::chrono::seconds(2), kLongestWriteBackRetry);
  tables_.database.Transaction([&] {
    tables_.catalog_incidents.Save(record);
    if (record.failures != kFailuresBeforeAlert) return;
    tables_.events.Add({.at = clock_.Now(),
                        .feed = feed,
                        .incident = record.incident,
                        .type = control::EventType::kWarning,
                        .message = fmt::format(
                            "DataHub is behind on incident {} ({}); Weir keeps trying. See `weir outside`.",
                            record.incident.value, problem)});
  });
}

void WriteBack::Sync(Record& record, const CatalogNotice& notice) {
  const lineage::DataHubOptions& datahub = *lineage_.options().datahub;
  if (!api_) api_ = ProbeIncidentApi(datahub);
  if (record.mode != kCompatibilityMode && record.raises == 0) {
    const bool tags =
        *api_ == IncidentApi::kNone || datahub.write_back == lineage::DataHubOptions::WriteBack::kTags;
    record.mode = tags ? kCompatibilityMode : "incident";
  }
  if (record.mode != kCompatibilityMode)
    return SyncNative(record, NativeIncident(datahub, *api_, notice, record.marker));

  std::set<std::string> held_elsewhere;
  for (const Record& other : tables_.catalog_incidents.Watched()) {
    if (tables_.incidents.Get(other.incident).state == control::State::kResolved) continue;
    held_elsewhere.insert(other.assets.begin(), other.assets.end());
  }
  tables_.catalog_incidents.Save(record);
  WriteTagsAndSummary(datahub, notice, record.marker, held_elsewhere);
}

void WriteBack::SyncNative(Record& record, const NativeIncident& incident) {
  if (record.urn.empty()) Raise(record, incident);
  tables_.catalog_incidents.Save(record);
  if (!incident.Update(record.urn)) {
    record.urn.clear();
    record.raises = 0;
    Fail(ErrorCode::kUnavailable, "the incident was deleted in DataHub; Weir will raise it again");
  }
  if (record.raises < 2) return;
  for (const std::string& urn : incident.FindRaised()) {
    if (urn != record.urn) incident.CloseAsDuplicate(urn, record.urn);
  }
}

// DataHub takes no key by which a repeated request could be recognised. So after a request with no reply,
// Weir looks for its marker, and gives the index time before it raises again.
void WriteBack::Raise(Record& record, const NativeIncident& incident) {
  const auto adopt = [&] {
    const std::vector<std::string> found = incident.FindRaised();
    if (!found.empty()) record.urn = found.back();
    return !found.empty();
  };
  if (record.raises > 0) {
    if (adopt()) return;
    if (!HasElapsed(clock_.Now(), record.raised_at, kIndexLag)) {
      Fail(ErrorCode::kUnavailable,
           "DataHub did not confirm the new incident; unless it appears, Weir raises it again at {}",
           FormatTime(record.raised_at + kIndexLag));
    }
  }
  ++record.raises;
  record.raised_at = clock_.Now();
  tables_.catalog_incidents.Save(record);
  try {
    record.urn = incident.Raise();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kRefused) --record.raises;
    if (error.code() == ErrorCode::kRefused || !adopt()) throw;
  }
}

Json WriteBack::Status() {
  Json list = Json::Array();
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  for (const Record& record : tables_.catalog_incidents.Latest()) {
    list.Push(Json::Object({{"incident", std::to_string(record.incident.value)},
                            {"mode", text_or_null(record.mode)},
                            {"urn", text_or_null(record.urn)},
                            {"written", !record.written.empty()},
                            {"problem", text_or_null(record.problem)}}));
  }
  return list;
}

}  // namespace weir::outbound
