#pragma once

#include <vector>

#include "detect/knowledge/lesson.h"

namespace weir::detect {

// The fields that identify a row.
struct Key {
  std::vector<FieldPath> fields;  // None while it is not known.
  uint64_t batches = 0;           // That it has been measured in.
  profile::Tally copies;          // In those.
  bool declared = false;

  bool firm() const { return declared || batches >= kBatchesToConfirm; }
  // Whether it follows a thing from batch to batch, as a row's number does not.
  bool NamesThings(const profile::Profile& batch) const;
  void Learn(const Lesson& lesson);
  void Transfer(profile::Serializer& serializer);
};

}  // namespace weir::detect
