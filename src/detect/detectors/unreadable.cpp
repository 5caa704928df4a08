#include "base/text.h"
#include "detect/detectors/detectors.h"

namespace weir::detect {

MaybeFinding DetectUnreadable(const profile::Profile& now, const std::string& batch) {
  if (now.unreadable == 0) return std::nullopt;
  Finding finding{.kind = Kind::kUnreadable, .severity = Severity::kBreaking};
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
  return Worded(std::move(finding), fmt::format("{} of {} cannot be read{}", count, batch, first),
                "every record readable",
                fmt::format("{} of {} unreadable", now.unreadable, now.unreadable + now.records));
}

}  // namespace weir::detect
