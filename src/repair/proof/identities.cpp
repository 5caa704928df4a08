#include "repair/proof/identities.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "repair/proof/figure.h"
#include "repair/proof/values.h"

namespace weir::repair {
namespace {

constexpr size_t kMostWitnesses = 60;

std::optional<double> NumberAt(const Json& record, const FieldPath& path) {
  const std::vector<const Json*> values = ValuesAt(record, path);
  return values.size() == 1 ? NumberIn(*values.front()) : std::nullopt;
}

}  // namespace

std::optional<double> ExpectedBy(const Identity& identity, const Json& record) {
  const std::optional<double> a = NumberAt(record, identity.left);
  const std::optional<double> b = identity.right ? NumberAt(record, *identity.right) : identity.constant;
  const double expected = a && b ? identity.Compute(*a, *b) : std::nan("");
  return std::isfinite(expected) ? std::optional(expected) : std::nullopt;
}

std::vector<FieldPath> SoundFields(const detect::Memory& memory,
                                   const std::vector<detect::Finding>& findings) {
  std::set<FieldPath> in_doubt;
  for (const detect::Finding& finding : findings) {
    if (finding.field) in_doubt.insert(*finding.field);
    if (finding.to) in_doubt.insert(*finding.to);
  }
  std::vector<FieldPath> sound;
  for (const auto& [path, history] : memory.fields) {
    FieldPath above = path;
    while (!above.is_root() && !in_doubt.contains(above)) above = above.Parent();
    if (above.is_root() && !history.rows.empty() && history.all.Distinct() > 1 &&
        sound.size() < kMostWitnesses)
      sound.push_back(path);
  }
  return sound;
}

}  // namespace weir::repair
