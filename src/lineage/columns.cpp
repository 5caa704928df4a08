#include "lineage/columns.h"

#include <algorithm>

#include "base/text.h"

namespace weir::lineage {
namespace {

std::string Comparable(std::string_view column) { return ToLower(Dotted(column)); }

bool IsAtOrBelow(std::string_view inner, std::string_view outer) {
  return outer.empty() ||
         (inner.starts_with(outer) && (inner.size() == outer.size() || inner[outer.size()] == '.'));
}

}  // namespace

std::string Dotted(std::string_view column) {
  std::string dotted;
  int depth = 0;  // A type's name can hold dots, so brackets are scanned for, not split on.
  for (const char c : column) {
    if (c == '[') {
      ++depth;
    } else if (c == ']' && depth > 0) {
      --depth;
    } else if (depth == 0 && (c != '.' || (!dotted.empty() && dotted.back() != '.'))) {
      dotted += c;
    }
  }
  if (dotted.ends_with('.')) dotted.pop_back();
  return dotted;
}

std::string Dotted(const FieldPath& field) {
  std::vector<std::string> keys;
  for (const FieldPath::Step& step : field.steps()) {
    if (step.kind == FieldPath::Step::Kind::kValues) break;
    if (step.kind == FieldPath::Step::Kind::kKey) keys.push_back(step.key);
  }
  return Join(keys, ".");
}

bool ColumnsOverlap(std::string_view a, std::string_view b) {
  const std::string left = Comparable(a);
  const std::string right = Comparable(b);
  return IsAtOrBelow(left, right) || IsAtOrBelow(right, left);
}

bool SchemaLists(const std::vector<std::string>& fields, std::string_view column) {
  const std::string wanted = Comparable(column);
  std::vector<std::string> listed;
  listed.reserve(fields.size());
  for (const std::string& field : fields) listed.push_back(Comparable(field));
  const auto is_leaf = [&](const std::string& parent) {
    return std::none_of(listed.begin(), listed.end(), [&](const std::string& other) {
      return other != parent && IsAtOrBelow(other, parent);
    });
  };
  return std::any_of(listed.begin(), listed.end(), [&](const std::string& field) {
    return IsAtOrBelow(field, wanted) || (IsAtOrBelow(wanted, field) && is_leaf(field));
  });
}

}  // namespace weir::lineage
