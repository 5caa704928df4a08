#include "view/sensitive.h"

#include <algorithm>

namespace weir::view {
namespace {

void MaskBelow(Json& value, const FieldPath& path, const std::vector<FieldPath>& sensitive) {
  if (std::any_of(sensitive.begin(), sensitive.end(),
                  [&](const FieldPath& one) { return one.Covers(path); })) {
    if (!value.is_null()) value = "[sensitive]";
    return;
  }
  for (Json::Member& member : value.members()) MaskBelow(member.value, path.Key(member.key), sensitive);
  for (Json& item : value.items()) MaskBelow(item, path.Items(), sensitive);
}

}  // namespace

std::vector<FieldPath> SensitivePaths(const config::Options& options, control::Tables& tables,
                                      const std::string& feed) {
  std::vector<FieldPath> paths = options.Feed(feed).detect.sensitive;
  if (paths.empty()) return paths;
  for (const control::StoredFinding& stored : tables.findings.HoldingSensitiveValues(feed))
    paths.push_back(stored.finding.to ? *stored.finding.to : stored.finding.field.value());
  for (const control::StoredFinding& stored : tables.findings.OfKind(feed, detect::Kind::kFieldRenamed, {})) {
    const detect::Finding& rename = stored.finding;
    if (std::any_of(paths.begin(), paths.end(),
                    [&](const FieldPath& path) { return path.Overlaps(*rename.field); })) {
      paths.push_back(*rename.to);
    }
  }
  return paths;
}

Json Masked(Json record, const std::vector<FieldPath>& sensitive) {
  if (!sensitive.empty()) MaskBelow(record, {}, sensitive);
  return record;
}

}  // namespace weir::view
