#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::expr {

// A SQL expression over one record's fields. Copies share nothing; one object serves one thread.
class Expression {
 public:
  // Throws Error(kInvalid) for bad syntax and for anything that is not deterministic.
  static Expression Compile(std::string_view sql);

  const std::string& sql() const;
  const std::vector<FieldPath>& fields() const;  // Those it reads.

  Json Evaluate(const Json& record);
  std::optional<bool> Test(const Json& record);  // Nothing for NULL.
};

}  // namespace weir::expr
