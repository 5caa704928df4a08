#include "lineage/datahub/urn.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace weir::lineage {
namespace {

// The components of the outermost tuple. Tuples nest, so only its own commas count.
std::vector<std::string_view> TupleOf(std::string_view urn) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < urn.size(); ++i) {
    if (urn[i] == '(' && ++depth == 1) start = i + 1;
    if ((urn[i] == ',' || urn[i] == ')') && depth == 1) {
      parts.push_back(urn.substr(start, i - start));
      start = i + 1;
    }
    if (urn[i] == ')') --depth;
  }
  return parts;
}

}  // namespace

bool IsWholeUrn(std::string_view urn) {
  return std::count(urn.begin(), urn.end(), '(') == std::count(urn.begin(), urn.end(), ')');
}

std::string FlowOfJob(std::string_view id) {
  if (!IsJobUrn(id)) return "";
  const auto parts = TupleOf(id);
  return parts.empty() ? "" : std::string(parts[0]);
}

std::string DecodeUrnPart(std::string_view part) {
  const std::string text = ReplaceAll(ReplaceAll(part, "%28", "("), "%29", ")");
  return ReplaceAll(ReplaceAll(text, "%2C", ","), "%E2%90%9F", "\u241f");
}

std::optional<ColumnOfAsset> ParseColumnUrn(std::string_view urn) {
  const auto parts = TupleOf(urn);
  if (!urn.starts_with("urn:li:schemaField:") || parts.size() != 2) return std::nullopt;
  return ColumnOfAsset{std::string(parts[0]), DecodeUrnPart(parts[1])};
}

std::string ShortName(std::string_view id) {
  const auto parts = TupleOf(id);
  if (!IsDatasetUrn(id) || parts.size() != 3) return std::string(id);
  return std::string(parts[0].substr(parts[0].rfind(':') + 1)) + " " + DecodeUrnPart(parts[1]);
}

}  // namespace weir::lineage
