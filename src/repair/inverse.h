#pragma once

#include <string>
#include <vector>

#include "detect/finding.h"

namespace weir::repair {

// A step as it stands in a repair file.
struct StepText {
  std::string action;  // "move: {from: a, to: b}"
  std::string when;    // SQL, or empty.

  bool operator==(const StepText&) const = default;
  std::string Yaml(std::string_view indent) const;
};

// What undoes one finding.
struct Inverse {
  std::vector<StepText> steps;
  std::string note;             // With steps, what to check before approving; without, why there are none.
  std::vector<StepText> ideas;  // Steps that only a person can choose.
};

// `samples` are as the steps drafted so far leave them.
Inverse Invert(const detect::Finding& finding, const std::vector<Json>& samples,
               const std::vector<FieldPath>& keep);

// Lower goes first: fields return to their places, then values to their meaning, then to their spelling.
int InverseRank(const detect::Finding& finding);

// For the files that implement Invert.
Inverse InvertFormat(const detect::Finding& finding, const std::vector<Json>& values);
Inverse InvertMapping(const detect::Finding& finding, const std::vector<Json>& values);
StepText SetStep(const FieldPath& field, const std::string& sql, std::string when);

}  // namespace weir::repair
