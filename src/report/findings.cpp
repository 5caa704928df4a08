#include "report/findings.h"

#include <algorithm>

#include "base/text.h"
#include "detect/privacy.h"
#include "view/sensitive.h"

namespace weir::report {

const std::vector<FieldPath>& Discretion::SensitiveIn(const std::string& feed) {
  const auto [paths, is_new] = sensitive_.try_emplace(feed);
  if (is_new && options_.FindFeed(feed) != nullptr)
    paths->second = view::SensitivePaths(options_, tables_, feed);
  return paths->second;
}

detect::Finding Discretion::Shown(const std::string& feed, detect::Finding finding) {
  const auto is_sensitive = [&](const FieldPath& field) { return OverlapsAny(SensitiveIn(feed), field); };
  if (std::ranges::any_of(finding.Fields(), is_sensitive)) detect::HideValues(finding);
  return finding;
}

std::vector<detect::Finding> Discretion::Shown(const std::vector<control::StoredFinding>& all) {
  std::vector<detect::Finding> shown;
  shown.reserve(all.size());
  for (const control::StoredFinding& stored : all) shown.push_back(Shown(stored));
  return shown;
}

Json Discretion::Report(const std::vector<control::StoredFinding>& all) {
  Json listed = Json::Array();
  for (const control::StoredFinding& stored : all) {
    Json& report = listed.Push(ToJson(Shown(stored)));
    report.Set("id", std::to_string(stored.id));
    report.Set("feed", stored.feed);
    report.Set("incident", stored.incident ? Json(std::to_string(stored.incident.value)) : Json());
    report.Set("at", FormatTime(stored.at));
    report.Set("batches", stored.batches);
    report.Set("over", stored.over);
    report.Set("mark", stored.mark == control::Mark::kNone ? Json() : Json(Name(stored.mark)));
    report.Set("snoozed", stored.snooze == 0 ? Json() : Json(Name(stored.snoozed_severity)));
  }
  return listed;
}

Json Discretion::Report(const std::vector<control::Event>& events) {
  Json listed = Json::Array();
  for (control::Event event : events) {
    if (auto* warning = std::get_if<control::details::Warning>(&event.detail)) {
      warning->finding = Shown(event.feed, warning->finding);
      event.message = warning->finding.message;
    } else if (event.As<control::details::WhoIsHeld>() != nullptr && !SensitiveIn(event.feed).empty()) {
      for (control::Incident past = tables_.incidents.Get(event.incident); past.episode > 0; --past.episode) {
        for (const control::StoredFinding& stored : tables_.findings.Of(past))
          event.message = ReplaceAll(event.message, stored.finding.message, Shown(stored).message);
      }
    }
    listed.Push(ToJson(event));
  }
  return listed;
}

std::vector<detect::Finding> FindingsForOutside(control::Tables& tables, const control::Incident& incident) {
  std::vector<detect::Finding> findings = control::Plain(tables.findings.Of(incident));
  for (detect::Finding& finding : findings) finding = detect::ForOutside(std::move(finding));
  return findings;
}

}  // namespace weir::report
