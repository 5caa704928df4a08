#include "lineage/columns.h"

#include <algorithm>
#include <array>
#include <set>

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

std::string PathBelow(std::string_view column, std::string_view outer) {
  const std::string prefix = Comparable(outer);
  return IsAtOrBelow(Comparable(column), prefix) ? Dotted(column).substr(prefix.size()) : "";
}

bool MayBeLoadedFrom(std::string_view column, std::string_view field) {
  constexpr auto kEnvelopes =
      std::to_array<std::string_view>({"_airbyte_data", "body", "data", "json", "payload", "raw", "record",
                                       "record_content", "src", "value"});
  const auto letters = [](std::string_view name) {
    std::string kept = Comparable(name);
    std::erase_if(kept, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
    return kept;
  };
  if (letters(column) == letters(field)) return true;
  const std::string path = Comparable(column);
  const size_t dot = path.find('.');
  if (dot != std::string::npos && std::ranges::count(kEnvelopes, path.substr(0, dot)) != 0)
    return ColumnsOverlap(path.substr(dot + 1), field);
  return path.starts_with(ReplaceAll(Comparable(field), ".", "__") + "__");
}

bool IsCovered(std::string_view column, const std::vector<std::string>& columns) {
  const std::string inner = Comparable(column);
  return std::ranges::any_of(columns, [&](const std::string& outer) {
    return !outer.empty() && IsAtOrBelow(inner, Comparable(outer));
  });
}

std::vector<std::string> UntracedColumns(const std::vector<std::string>& fields,
                                         const std::vector<std::string>& traced) {
  std::set<std::string> named;
  for (const std::string& column : traced) named.insert(Comparable(column));
  std::set<std::string> parents;
  for (const std::string& field : fields) {
    const std::string column = Comparable(field);
    if (const size_t dot = column.rfind('.'); dot != std::string::npos) parents.insert(column.substr(0, dot));
  }
  const auto is_traced = [&](const std::string& column) {
    const auto below = named.lower_bound(column + ".");
    if (below != named.end() && IsAtOrBelow(*below, column)) return true;
    for (size_t end = column.size(); end != 0 && end != std::string::npos; end = column.rfind('.', end - 1)) {
      if (named.contains(column.substr(0, end))) return true;
    }
    return false;
  };
  std::vector<std::string> untraced;
  for (const std::string& field : fields) {
    const std::string column = Comparable(field);
    if (!column.empty() && !parents.contains(column) && !is_traced(column)) untraced.push_back(field);
  }
  return untraced;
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
