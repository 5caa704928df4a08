#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "repair/proof/evidence.h"
#include "repair/repair.h"
#include "store/database.h"

namespace weir::control {

// A run of batches that have not needed a repair.
struct Idleness {
  std::string since;  // The first one's name.
  Time at;
  int64_t batches = 0;
  int64_t records = 0;
};

struct ApprovedRepair {
  int64_t id = 0;  // Also the order in which repairs apply.
  std::string feed;
  std::string sha256;
  IncidentId incident;
  Sequence from;
  std::optional<Sequence> through;  // Set when it is retired, or has ended.
  bool rolled_back = false;
  std::string approved_by;
  Time approved_at;
  Json usual_schema;        // The feed's at approval, under which repaired Avro and Protobuf are written.
  Sequence proved_through;  // Shadow's pin. Later batches are checked as they come.
  std::vector<repair::Evidence> evidence;  // As shadow reported it.
  std::string ended_because;               // Set if Weir ended it, and no person.
  std::optional<Idleness> idle;
  bool told_idle = false;

  bool Covers(Sequence place) const {
    return !rolled_back && place >= from && (!through || place <= *through);
  }
  std::string_view status() const {
    if (rolled_back) return "rolled_back";
    if (!through) return "active";
    return ended_because.empty() ? "retired" : "ended";
  }
};

// Repair files and their programs, by SHA-256, and the ranges that approved ones cover.
class Repairs {
 public:
  explicit Repairs(store::Database& database) : database_(database) {}

  void Store(const repair::Repair& repair);
  repair::Repair Load(const std::string& sha256);    // After Replace, with the digest of what is kept.
  std::string FileBytes(const std::string& sha256);  // Checked against its digest.
  // Whether `repair` is the approved one, or a variant of it.
  bool IsFrom(const repair::Repair& repair, const ApprovedRepair& approved);

  std::vector<std::string> StoredFor(
      const std::string& feed);  // The digests of all that went through shadow or are expected.
  // For erasure. The file stays known by `sha256`, so `text` must have the same steps.
  void Replace(const std::string& sha256, const std::string& text);

  void Add(ApprovedRepair approved);  // In a transaction. It gives it its id.
  void Save(const ApprovedRepair& approved);
  std::vector<ApprovedRepair> Of(const std::string& feed);  // An empty `feed` means all.

 private:
  store::Database& database_;
  std::mutex mutex_;
  std::map<std::string, repair::Repair> parsed_;
};

}  // namespace weir::control
