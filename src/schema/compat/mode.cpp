#include "base/error.h"
#include "base/text.h"
#include "schema/compat.h"

namespace weir::schema {

std::string Name(Mode mode) {
  if (!mode.backward && !mode.forward) return "NONE";
  const std::string name = !mode.forward ? "BACKWARD" : (mode.backward ? "FULL" : "FORWARD");
  return mode.transitive ? name + "_TRANSITIVE" : name;
}

Mode ParseMode(std::string_view name) {
  const std::string wanted = ReplaceAll(ToLower(name), "-", "_");
  std::vector<std::string> names;
  for (const int bits : {1, 5, 2, 6, 3, 7, 0}) {
    const Mode mode{.backward = (bits & 1) != 0, .forward = (bits & 2) != 0, .transitive = (bits & 4) != 0};
    if (ToLower(Name(mode)) == wanted) return mode;
    names.push_back(Name(mode));
  }
  Fail(ErrorCode::kInvalid, "there is no mode \"{}\"; the modes are {}", name, ListInWords(names));
}

std::string Guarantee(Mode mode) {
  const std::string_view old_schema = mode.transitive ? "every old schema" : "the old schema";
  std::vector<std::string> parts;
  if (mode.backward)
    parts.push_back(fmt::format("readers on the new schema can read data written with {}", old_schema));
  if (mode.forward)
    parts.push_back(fmt::format("readers on {} can read data written with the new one", old_schema));
  return parts.empty() ? "nothing is checked" : Join(parts, ", and ");
}

}  // namespace weir::schema
