#pragma once

#include <optional>
#include <vector>

#include "detect/knowledge/lesson.h"

namespace weir::detect {

// Rows that agree on one field agree on another: a product's code gives its name.
struct Dependency {
  std::optional<FieldPath> by;  // Without it, rows that follow one another.
  FieldPath field;
  bool across = false;  // `by` is a snapshot's key, and the two rows are in two batches.
  float strength = 0;   // The lowest of late: 0 for chance, 1 for always.
  uint32_t batches = 0;

  // What one batch shows of it.
  struct Showing {
    Rate agreeing;
    double strength = 0;
    bool rewritten = false;  // The values that differ are new ones, and have not moved to other rows.
  };

  bool firm() const { return by && strength >= kFirmDependency && batches >= kBatchesToConfirm; }
  bool Involves(const FieldPath& path) const { return by == path || field == path; }
  // Nothing if the batch has too few rows to compare.
  std::optional<Showing> Measure(const RowTable& rows, const FieldHistories& fields) const;
  void Transfer(profile::Serializer& serializer);
};

// `key` is that of a feed of snapshots, if it is one field.
void LearnDependencies(std::vector<Dependency>& known, const Lesson& lesson, const FieldPath* key);

}  // namespace weir::detect
