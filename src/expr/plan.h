#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"

namespace weir::expr {

enum class Fold { kSum, kTotal, kAverage, kCount, kCountDistinct, kMin, kMax };

// One call of an aggregate function.
struct FoldCall {
  Fold fold = Fold::kSum;
  std::string argument;  // In the user's SQL, with any FILTER worked in.
};

// What stands behind one `?N`.
struct Parameter {
  enum class Kind {
    kValue,  // Numbers and numeric text as numbers.
    kText,   // As it is spelt: 47.50 keeps its zero.
    kType,   // type_of(field)
    kFold,
  };
  Kind kind = Kind::kValue;
  size_t index = 0;  // Into Plan::fields, or Plan::folds.

  bool operator==(const Parameter&) const = default;
};

// The user's SQL, rewritten into SQL that SQLite gets right: fields are parameters, and arithmetic
// and comparisons call the functions of sql_functions.h.
struct Plan {
  std::string sqlite;
  std::vector<Parameter> parameters;
  std::vector<FieldPath> fields;  // Those read outside aggregate calls.
  std::vector<FoldCall> folds;
  bool condition = false;   // Its value is true or false.
  bool json = false;        // Its value is an array or object, as JSON text.
  bool bare_field = false;  // It is just fields[0].
};

// Throws Error(kInvalid) for bad syntax, an unknown function, and whatever is not deterministic.
Plan MakePlan(std::string_view sql);

}  // namespace weir::expr
