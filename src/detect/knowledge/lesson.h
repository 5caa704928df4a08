#pragma once

#include <functional>

#include "detect/history.h"
#include "detect/knowledge/row_table.h"

namespace weir::detect {

// One batch, as the parts of a feed's knowledge learn from it.
struct Lesson {
  const RowTable& rows;
  const FieldHistories& fields;
  std::function<bool(const FieldPath&)> in_doubt;  // Whether an open change concerns the field.
  Moment at;
  bool held = false;   // Whether one of those changes is breaking.
  bool study = false;  // Whether to look for what is not known yet, which takes time.

  // The first fields that are not in doubt, have one value a record at most, and vary in this batch.
  std::vector<const FieldPath*> Studied(
      const std::function<bool(const FieldPath&, const FieldHistory&)>& wanted) const {
    std::vector<const FieldPath*> paths;
    for (const auto& [path, history] : fields) {
      const profile::FieldProfile* now = rows.batch().Find(path);
      if (now == nullptr || now->Distinct() <= 1 || path.repeats() || in_doubt(path) ||
          !wanted(path, history))
        continue;
      paths.push_back(&path);
      if (paths.size() == kMostStudiedFields) break;
    }
    return paths;
  }
};

}  // namespace weir::detect
