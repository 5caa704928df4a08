#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

void DetectUnreadable(const FeedCase& c, std::vector<Finding>& found) {
  const profile::Profile& now = c.now;
  if (now.unreadable == 0) return;
  if (!c.tolerated)
    std::erase_if(found, [](const Finding& one) { return !one.field && one.kind == Kind::kVolumeChanged; });
  Finding finding{.kind = Kind::kUnreadable, .severity = c.tolerated ? Severity::kInfo : Severity::kBreaking};
  finding.detail.count = now.unreadable;
  std::vector<UnreadableRecord>& records = finding.detail.records.emplace();
  for (const profile::Problem& problem : now.problems) records.push_back({problem.line, problem.reason});
  const std::string count = Count(static_cast<int64_t>(now.unreadable), "record");
  std::string first;
  if (!now.problems.empty()) {
    finding.line = now.problems.front().line;
    first = fmt::format("{} line {}: {}", now.unreadable > 1 ? "; the first is on" : ", on", finding.line,
                        now.problems.front().reason);
  }
  found.insert(found.begin(),
               Worded(std::move(finding), fmt::format("{} of {} cannot be read{}", count, c.batch, first),
                      "every record readable",
                      fmt::format("{} of {} unreadable", now.unreadable, now.unreadable + now.records)));
}

const FeedDetectorRegistration kUnreadableDetector(FeedGroup::kWhole, 10, DetectUnreadable);

}  // namespace
}  // namespace weir::detect
