#pragma once

#include <string>
#include <vector>

#include "control/incidents.h"

namespace weir::control {

// One shadow run of a repair or a resend.
struct Trial {
  IncidentId incident;
  int64_t episode = 0;
  std::string sha256;
  bool passed = false;
  int64_t epoch = 0;  // The feed's, at the time.
  Sequence pin;       // The log's end, at the time.
  std::string holds;  // A digest of who was held for what.
  Json report;
};

// One delivery that an approval promised, and what became of it.
struct Owed {
  std::string product;
  std::string feed;
  Sequence sequence;
  Sequence place;  // Batch::through
  int64_t records = 0;
  std::string sha256;  // Of the batch as products get it.
  bool delivered = false;
  int64_t delivered_records = 0;
  std::string delivered_sha256;
};

// What a release rests on: shadow runs before it, and counts and digests after.
class Evidence {
 public:
  explicit Evidence(store::Database& database) : database_(database) {}

  void AddTrial(const Trial& trial);
  std::vector<Trial> Trials(const Incident& incident);  // Of its present episode, newest first.

  void SetOwed(IncidentId incident, const std::vector<Owed>& owed);
  std::vector<Owed> OwedBy(IncidentId incident);
  bool IsOwed(const std::string& product, Sequence sequence);
  Sequence LastOwedTo(const std::string& product);  // Zero if nothing is outstanding.
  void MarkDelivered(const std::string& product, Sequence sequence, int64_t records,
                     const std::string& sha256);
  // Takes back promises that a later decision has overtaken.
  void CancelOwedOnFeed(const std::string& feed);
  void CancelOwedTo(const std::string& product);

 private:
  store::Database& database_;
};

}  // namespace weir::control
