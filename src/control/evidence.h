#pragma once

#include <string>
#include <vector>

#include "control/incidents.h"
#include "control/shadow_result.h"

namespace weir::control {

// One shadow run of a repair or a resend, and what it rested on.
struct ShadowRun {
  IncidentId incident;
  int64_t episode = 0;
  int64_t epoch = 0;  // The feed's, at the time.
  std::string holds;  // A digest of who was held for what.
  ShadowResult result;
};

// One delivery that an approval promised, and what became of it.
struct PromisedBatch {
  std::string product;
  std::string feed;
  Sequence sequence;
  Sequence place;  // Batch::through
  int64_t records = 0;
  std::string sha256;  // Of the batch as products get it.
  // Of a split batch whose head has yet to go. They count towards the budget, and are not stored.
  int64_t head_records = 0;
  bool delivered = false;
  int64_t delivered_records = 0;
  std::string delivered_sha256;

  bool operator==(const PromisedBatch&) const = default;
};

// What a release rests on: shadow runs before it, and counts and digests after.
class Evidence {
 public:
  explicit Evidence(store::Database& database) : database_(database) {}

  void AddShadowRun(const ShadowRun& run);
  std::vector<ShadowRun> ShadowRuns(const Incident& incident);  // Of its present episode, newest first.
  void DropShadowSamples(const std::string& feed);

  void SetPromised(IncidentId incident, const std::vector<PromisedBatch>& promised);
  std::vector<PromisedBatch> PromisedBy(IncidentId incident);

  Sequence LastPromisedTo(const std::string& product);  // Zero if nothing is outstanding.
  void MarkDelivered(const std::string& product, Sequence sequence, int64_t records,
                     const std::string& sha256);
  // Takes back promises that a later decision has overtaken.
  void CancelPromisesOnFeed(const std::string& feed);
  void CancelPromisesTo(const std::string& product);
  void CancelPromisesOf(Sequence batch);

 private:
  store::Database& database_;
};

}  // namespace weir::control
