#include "detect/masking.h"

#include <algorithm>

#include "detect/privacy.h"

namespace weir::detect {

bool Masking::Covers(const FieldPath& path) const {
  const auto covers = [&](const FieldPath& one) { return one.Covers(path); };
  return std::ranges::any_of(declared_, covers) ||
         (!declared_.empty() && std::ranges::any_of(memory_.sensitive, covers));
}

// A new field may be a sensitive one under another name, so it shows nothing until it is known not to be.
void Masking::Redact(profile::Profile& now) const {
  if (declared_.empty()) return;
  for (auto& [path, field] : now.fields) {
    if (Covers(path) || (!memory_.fields.empty() && !memory_.fields.contains(path)))
      field.Redact([](std::string_view) { return true; });
  }
}

void Masking::ForgetRows(FieldHistories& fields) const {
  if (declared_.empty()) return;
  for (auto& [path, history] : fields) {
    if (Covers(path)) history.rows.clear();
  }
}

std::vector<FieldPath> Masking::FindHosts(const std::vector<TrackedChange>& changes,
                                          const profile::Profile& now, std::vector<Finding>& found) const {
  if (declared_.empty()) return {};
  std::vector<FieldPath> sensitive = declared_;
  std::ranges::copy(memory_.sensitive, std::back_inserter(sensitive));
  std::vector<FieldPath> hosts;
  for (const TrackedChange& change : changes) {
    if (!change.ended && change.first.detail.holds_sensitive) hosts.push_back(change.first.field.value());
  }
  for (Finding& finding : found) {
    NoteSensitiveValues(finding, sensitive, memory_.fields, now);
    if (finding.detail.holds_sensitive) hosts.push_back(finding.field.value());
  }
  return hosts;
}

void Masking::Hide(Finding& finding, const std::vector<FieldPath>& hosts) const {
  const auto is_sensitive = [&](const FieldPath& path) { return Covers(path) || OverlapsAny(hosts, path); };
  if ((finding.field && is_sensitive(*finding.field)) || (finding.to && is_sensitive(*finding.to)))
    HideValues(finding);
}

}  // namespace weir::detect
