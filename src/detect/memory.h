#pragma once

#include <array>

#include "detect/finding.h"
#include "detect/history.h"
#include "detect/knowledge/knowledge.h"

namespace weir::detect {

// The runs of records whose sizes and copies are compared with their like.
enum Series : uint8_t { kFileSeries, kWindowSeries, kHourSeries, kSeriesCount };

// What a feed is known to look like.
struct Memory {
  FieldHistories fields;
  std::array<BatchHistory, kSeriesCount> series;
  KnownLayout layout;
  Knowledge knowledge;
  std::vector<FieldPath> maps;
  std::vector<FieldPath> gone;       // Fields whose loss was accepted.
  std::vector<FieldPath> sensitive;  // Fields that have come to hold a sensitive one's values for good.
  uint64_t batches = 0;
  uint64_t records = 0;

  // Makes sure that the profile and the histories agree on which objects are maps.
  void AlignMaps(profile::Profile& now);
  void FollowSensitiveValues(const Finding& settled);
  void Erase(const FieldPath& path);  // With all that is below it.
  void Move(const FieldPath& from, const FieldPath& to);
  void Transfer(profile::Serializer& serializer);  // All but `fields`, which are stored one by one.
};

// A change that was reported and has not been settled.
struct TrackedChange {
  Finding first;            // As it was reported.
  Finding latest;           // As it last showed.
  bool from_check = false;  // A Check found it.
  bool ended = false;       // It stopped showing, and a person has yet to settle it.
  bool shown = false;       // By the batch in hand.
  uint8_t series = kFileSeries;
  uint64_t sightings = 0;   // The batches or windows that showed it.
  uint64_t first_size = 0;  // The records of the first.
  uint64_t quiet = 0;       // The records since the last that could have shown it and did not.
  Time began;
  std::vector<int32_t> partitions;  // Those whose latest piece showed it.

  // What the batches that showed it would have taught. It becomes the baseline if the change is accepted.
  FieldHistories candidate;
  BatchHistory candidate_batches;
  KnownLayout candidate_layout;

  bool breaking() const { return first.severity == Severity::kBreaking; }
  bool whole() const;  // It affects nearly every value, as opposed to some.
  // Whether the field must not learn while this is open.
  bool Freezes(const FieldPath& path) const;
  void Transfer(profile::Serializer& serializer);
};

std::vector<Finding> OpenRenames(const std::vector<TrackedChange>& changes);
bool NeverArrived(const Finding& finding);

}  // namespace weir::detect
