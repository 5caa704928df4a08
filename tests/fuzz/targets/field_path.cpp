#include "base/field_path.h"

#include "base/error.h"
#include "fuzz/targets.h"

namespace weir::fuzz {

void FieldPaths(std::string_view input) {
  // Any key can be spelt.
  const FieldPath of_key = FieldPath().Key(input).Items().Key(input);
  WEIR_CHECK(FieldPath::Parse(of_key.str()).steps() == of_key.steps());

  FieldPath path;
  try {
    path = FieldPath::Parse(input);
  } catch (const Error& error) {
    WEIR_CHECK(error.code() == ErrorCode::kInvalid);
    return;
  }
  WEIR_CHECK(FieldPath::Parse(path.str()).steps() == path.steps());
  WEIR_CHECK(path.Covers(path));
  if (!path.is_root()) WEIR_CHECK(path.Parent().Covers(path) && !path.Covers(path.Parent()));
}

}  // namespace weir::fuzz
