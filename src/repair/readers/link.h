#pragma once

#include <functional>
#include <vector>

#include "repair/repair.h"

// A feed's repairs are written for all its readers. This folder works out what they mean for one.
namespace weir::repair {

// What a repair was approved for.
struct Change {
  bool whole_batch = true;         // Also if nothing is known of it.
  std::vector<FieldPath> fields;   // Under the names that they had.
  std::vector<FieldPath> renamed;  // Those of them to which nothing else happened.
  std::vector<FieldPath> arrived;  // The fields that first came with it.
};

// One of a feed's repairs, as it bears on one batch.
struct Link {
  Repair repair;
  Change change;
  bool covers = true;  // If not, its steps do not run, but readers may still go by its new names.
};

// Whether a reader uses a field, or anything above or below it.
enum class Use {
  kNo,
  kUnknown,
  kYes,
  kByName,  // It declares that field, or one below it.
};
using Reader = std::function<Use(const FieldPath&)>;

}  // namespace weir::repair
