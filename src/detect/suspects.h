#pragma once

#include <map>

#include "detect/change_tracker.h"

namespace weir::detect {

// The runs of a stream's values that look as if a change had begun, and are still too few to tell: one amount
// in cents, a first negative number, a first empty value. Each run ends in a finding, or in enough ordinary
// values.
class Suspects {
 public:
  // Adds to `found` what a run now proves. `lines` are the stream's before and after the piece.
  void Follow(const ChangeTracker& tracker, const profile::Profile& piece,
              std::pair<uint64_t, uint64_t> lines, const InspectionTask& task, std::vector<Finding>& found);
  // Ends the runs whose fields have a breaking finding, and dates each finding to its run's start.
  void Conclude(std::vector<Finding>& found);
  // Ends the waits that began before `time`. Returns a breaking change for each run that is enough by itself;
  // the others go on.
  std::vector<TrackedChange> Expire(Time time);
  void Forget(const FieldPath& path);

  bool AnyIsStrong() const;
  std::vector<Finding> Waiting() const;  // What each would be, for those whose records must not leave yet.

  void Transfer(profile::Serializer& serializer);

 private:
  enum Sign : uint8_t { kLarger, kSmaller, kNegative, kPositive, kEmpty, kZero };

  struct Run {
    uint8_t sign = kLarger;
    int32_t power = 0;
    double rarity = 0;     // The share that such values had when it began. For a unit, the magnitudes tell.
    bool novel = false;    // The field had never had one.
    bool glaring = false;  // One is enough to hold if nothing follows.
    bool told = false;     // A warning of it was open already.
    double evidence = 0;   // In nats, that half the values have changed.
    uint64_t values = 0;
    uint64_t hits = 0;
    uint64_t streak = 0;  // The hits since the last ordinary value.
    Rate lately;          // The hits among the latest pieces, for as long as they are nearly all hits,
    profile::FieldProfile alone;  // and those pieces.
    Sequence sequence;
    std::string batch;
    uint64_t line = 0;
    std::optional<Time> since;  // Of the first hit that has not waited its time.

    bool IsProvedBySilence() const;
    bool waits() const;
    Finding AsFinding(const FieldPath& path) const;
    void Transfer(profile::Serializer& serializer);
  };

  // What a piece says about a run.
  struct Weight {
    profile::Occurrences hits;
    uint64_t ordinary = 0;
    double nats = 0;  // Of all but the ordinary.
    int power = 0;
  };

  static std::optional<Run> BeginUnit(const profile::FieldProfile& past, const profile::FieldProfile& now);
  static std::optional<Run> BeginCounted(const profile::FieldProfile& past, const profile::FieldProfile& now);
  static Weight Weigh(const Run& run, const profile::FieldProfile& past, const profile::FieldProfile& now);

  std::map<FieldPath, Run> runs_;
};

}  // namespace weir::detect
