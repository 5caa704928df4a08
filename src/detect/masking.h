#pragma once

#include <vector>

#include "detect/memory.h"

namespace weir::detect {

// Keeps the values of a feed's sensitive fields out of its baseline and its findings.
class Masking {
 public:
  // `declared` are the configuration's fields, and `memory` knows where their values have gone. Both must
  // outlive it.
  Masking(const std::vector<FieldPath>& declared, const Memory& memory)
      : declared_(declared), memory_(memory) {}

  bool Covers(const FieldPath& path) const;
  void Redact(profile::Profile& now) const;
  void ForgetRows(FieldHistories& fields) const;

  // Marks the findings whose field has a sensitive one's values for now. Returns those fields, and those of
  // such open changes.
  std::vector<FieldPath> FindHosts(const std::vector<TrackedChange>& changes, const profile::Profile& now,
                                   std::vector<Finding>& found) const;
  void Hide(Finding& finding, const std::vector<FieldPath>& hosts) const;

 private:
  const std::vector<FieldPath>& declared_;
  const Memory& memory_;
};

}  // namespace weir::detect
