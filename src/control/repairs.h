#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "repair/repair.h"
#include "store/database.h"

namespace weir::control {

struct ApprovedRepair {
  int64_t id = 0;  // Also the order in which repairs apply.
  std::string feed;
  std::string sha256;
  IncidentId incident;
  Sequence from;
  std::optional<Sequence> through;  // Set when it is retired.
  bool rolled_back = false;
  std::string approved_by;
  Time approved_at;
  Json usual_schema;  // The feed's at approval, under which repaired Avro and Protobuf are written.

  bool Covers(Sequence place) const {
    return !rolled_back && place >= from && (!through || place <= *through);
  }
  std::string_view status() const { return rolled_back ? "rolled_back" : (through ? "retired" : "active"); }
};

// Repair files and their programs, by SHA-256, and the ranges that approved ones cover.
class Repairs {
 public:
  explicit Repairs(store::Database& database) : database_(database) {}

  void Store(const repair::Repair& repair);
  repair::Repair Load(const std::string& sha256);
  std::string FileBytes(const std::string& sha256);  // Checked against the digest.

  void Add(const ApprovedRepair& approved);
  void Save(const ApprovedRepair& approved);
  std::vector<ApprovedRepair> Of(const std::string& feed);  // An empty `feed` means all.

 private:
  store::Database& database_;
  std::mutex mutex_;
  std::map<std::string, repair::Repair> parsed_;
};

}  // namespace weir::control
