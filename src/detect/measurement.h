#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "detect/knowledge/change_stream.h"
#include "detect/observer.h"
#include "detect/stray_filter.h"
#include "profile/profiler.h"

namespace weir::detect {

inline constexpr size_t kMostStrays = 100000;

// All that a baseline has learned that bears on how a batch is read.
struct Assumptions {
  std::vector<FieldPath> maps;
  profile::Extras extras;
  std::optional<StrayCriteria> strays;  // Only with `tolerate`.
};

// What one pass over a batch gives: all that a baseline needs to judge it. Lines are the batch's own.
struct Measurement {
  // Whether reading the batch under `now` is sure to give the same.
  bool HoldsUnder(const Assumptions& now) const;
  // The Record::index of each record that judging may set aside.
  std::vector<uint64_t> PossibleStrays() const;
  size_t Bytes() const;  // About how much memory it holds.

  profile::Profile profile;  // Without the strays.
  profile::Profile stray_profile;
  std::vector<Stray> strays;                     // One more than kMostStrays, if there are too many.
  std::optional<profile::Profile> surroundings;  // A JSON document without its records, as one record.
  std::optional<ChangeEnvelope> envelope;
  uint64_t last_line = 0;
  std::vector<std::unique_ptr<Observation>> observations;  // One for each check that reads records, or none.

  std::shared_ptr<const Assumptions> assumed;
  std::vector<SizesMet> sizes;
};

}  // namespace weir::detect
