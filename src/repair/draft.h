#pragma once

#include <string>
#include <vector>

#include "detect/finding.h"

namespace weir::repair {

struct DraftRequest {
  std::string feed;
  std::string incident;
  std::vector<detect::Finding> findings;
  std::vector<FieldPath> keep;  // Paths that products name: a rename to one is undone by a copy.
  std::vector<Json> samples;    // Records of the backlog, as existing repairs leave them.
  std::vector<FieldPath> sensitive;
  bool from_csv = false;  // Of the samples; see Row::from_csv.
};

struct Draft {
  std::string text;  // A commented repair file.
  size_t steps = 0;
  std::vector<std::string> unrepaired;  // For each finding that has no inverse, why.
};

Draft DraftRepair(const DraftRequest& request);

}  // namespace weir::repair
