#pragma once

#include <optional>
#include <string>

#include "detect/saved_baseline.h"
#include "record/former_reading.h"
#include "store/database.h"

namespace weir::control {

struct Feed {
  int64_t epoch = 0;  // Rises when its repairs or resends change, which voids earlier shadow passes.
  std::optional<Time> inspected_at;
  std::string stalled;  // Why its next batch cannot be inspected; empty if it can.
  Json summary;         // Of its baseline, so that `status` need not load that.
};

// A feed that has no row yet reads as new.
class Feeds {
 public:
  explicit Feeds(store::Database& database) : database_(database) {}

  Feed Get(const std::string& feed);
  void NextEpoch(const std::string& feed);
  void SetInspected(const std::string& feed, Time at);
  void SetStalled(const std::string& feed, const std::string& reason);

  detect::SavedBaseline Baseline(const std::string& feed);
  bool HasField(const std::string& feed, const std::string& field);  // In its baseline.
  std::vector<std::string> FieldNames(const std::string& feed);
  // Zero without one. No two saves share a version, not even one that was undone and the next.
  int64_t BaselineVersion(const std::string& feed);
  // Writes only the fields that differ from the stored ones. Returns the new version.
  int64_t SetBaseline(const std::string& feed, const detect::SavedBaseline& saved, const Json& summary);

  // For Avro and Protobuf: the schema of the last batch that needed no repair.
  Json UsualSchema(const std::string& feed);
  void SetUsualSchema(const std::string& feed, const Json& schema);

  record::FormerReading FormerReading(const std::string& feed);

  // The files that `learn` has read, so that each counts once.
  bool HasLearned(const std::string& feed, const std::string& name, const std::string& sha256);
  void AddLearned(const std::string& feed, const std::string& name, const std::string& sha256);
  void ClearLearned(const std::string& feed);

 private:
  void Set(const std::string& feed, std::string_view column, const store::Value& value);
  void SetFields(const std::string& feed, const std::vector<detect::SavedBaseline::Field>& fields);

  store::Database& database_;
};

}  // namespace weir::control
