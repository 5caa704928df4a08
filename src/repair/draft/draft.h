#pragma once

#include <string>
#include <vector>

#include "repair/proof/proof.h"

namespace weir::repair {

struct DraftRequest {
  std::string feed;
  std::string incident;
  Grounds grounds;
  std::vector<Json> samples;  // Records of the backlog in their order, as existing repairs leave them.
  std::vector<FieldPath> sensitive;
  bool from_csv = false;  // Of the samples; see Row::from_csv.
  uint32_t copies = 1;    // The number of times that every record of the first batch came.
};

struct Draft {
  std::string text;  // A commented repair file.
  size_t steps = 0;
  std::vector<std::string> unrepaired;  // For each change that the evidence picks no step for, why.
};

// Writes the steps that a Proof on the samples bears out. The other candidates are comments.
Draft DraftRepair(DraftRequest request);

}  // namespace weir::repair
