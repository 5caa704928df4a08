#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/incidents.h"
#include "detect/finding.h"

namespace weir::control {

// What a person says of a finding.
enum class Mark { kNone, kUseful, kNoise };

std::string_view Name(Mark mark);       // Empty for kNone.
Mark ParseMark(std::string_view name);  // kNone for any other word.

struct StoredFinding {
  int64_t id = 0;
  std::string feed;
  IncidentId incident;  // Zero unless it is, or was, part of one.
  int64_t episode = 0;
  detect::Finding finding;
  Time at;
  Sequence last_seen;
  int64_t batches = 1;  // That showed it.
  bool over = false;    // The change has ended.
  int64_t snooze = 0;   // The one that lowered it to `info`, from this:
  detect::Severity snoozed_severity = detect::Severity::kInfo;
  Mark mark = Mark::kNone;
};

struct FindingCount {
  std::string feed;
  std::string kind;
  int64_t findings = 0;
};

class Findings {
 public:
  explicit Findings(store::Database& database) : database_(database) {}

  int64_t Add(const StoredFinding& stored);
  void SeenAgain(int64_t id, Sequence sequence);
  void SetOver(const StoredFinding& stored);  // Also for the same change as a snooze hid it before.
  void SetMark(int64_t id, Mark mark);

  StoredFinding Get(const std::string& id);  // As a user wrote it.
  // The latest start of the change with this key.
  std::optional<StoredFinding> Latest(const std::string& feed, const std::string& key);
  std::vector<StoredFinding> Of(const Incident& incident);  // In its present episode.
  // Newest first, with ids below `before`. An empty `feed` means all.
  std::vector<StoredFinding> Recent(const std::string& feed, int64_t limit, int64_t before = INT64_MAX);
  std::vector<StoredFinding> Since(const std::string& feed, int64_t after);  // Oldest first.
  std::vector<StoredFinding> HoldingSensitiveValues(const std::string& feed);
  std::vector<StoredFinding> HiddenBy(const std::string& feed, int64_t snooze);
  // The starts of changes that were warnings or part of an incident, oldest first.
  std::vector<StoredFinding> Alarms(const std::string& feed);
  // The one that says that the whole feed has stopped, unless it has started again.
  std::optional<StoredFinding> Lateness(const std::string& feed);
  int64_t LastId();
  std::vector<FindingCount> Counts();  // Without those that say that a change has ended.
  std::vector<StoredFinding> OfKind(const std::string& feed, detect::Kind kind, Sequence from);

 private:
  std::vector<StoredFinding> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

std::vector<detect::Finding> Plain(const std::vector<StoredFinding>& stored);

}  // namespace weir::control
