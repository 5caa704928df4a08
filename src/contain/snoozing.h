#pragma once

#include "contain/deps.h"

// A snooze lowers new findings to `info`. It releases nothing that is held already.
namespace weir::contain {

// The snoozes of one feed that are in force now.
class SnoozesInForce {
 public:
  SnoozesInForce(const Deps& deps, const std::string& feed) : deps_(deps), feed_(feed) {}

  const control::Snooze* Covering(const detect::Finding& finding);  // Null if none does.

 private:
  const Deps& deps_;
  const std::string& feed_;
  std::optional<std::vector<control::Snooze>> snoozes_;  // Read when first needed.
};

// Takes `feed`, `field`, `reason`, `by` and `until`. One on the same field that is in force gets the new end.
control::Snooze BeginSnooze(const Deps& deps, control::Snooze wanted);
// Throws Error(kRefused) if there is none on exactly this field.
control::Snooze EndSnooze(const Deps& deps, const std::string& feed, const std::optional<FieldPath>& field,
                          const std::string& by);
void EndDueSnoozes(const Deps& deps, Time now);

inline constexpr std::string_view kContainedByHand = "contained by hand";  // Such a finding's subject.

}  // namespace weir::contain
