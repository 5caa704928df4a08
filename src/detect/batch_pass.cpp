#include "detect/batch_pass.h"

#include <algorithm>

#include "base/text.h"
#include "detect/stray_filter.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

constexpr size_t kMostStrays = 100000;

}  // namespace

bool Tolerance::Allows(uint64_t bad, uint64_t total, bool stream) {
  if (share <= 0) return false;
  if (!stream) return static_cast<double>(bad) <= share * static_cast<double>(total) * (1 + 1e-9);
  lately = {lately.hits + static_cast<double>(bad), lately.total + static_cast<double>(total)};
  const bool allowed = lately.hits <= share * lately.total;
  // It looks back far enough for some twenty strays.
  const double fade = std::min(1.0, 20 / share / std::max(lately.total, 1.0));
  lately = {std::min(lately.hits * fade, 20.0), lately.total * fade};
  return allowed;
}

BatchPass ReadBatch(const BatchRef& batch, record::Reader& reader, const Memory& memory,
                    const std::vector<std::unique_ptr<Check>>& checks, Tolerance& tolerance,
                    uint64_t lines_before) {
  for (const FieldPath& map : memory.maps) reader.fields().TreatAsMap(map);
  for (const auto& check : checks) check->Begin(batch, reader);
  std::optional<StrayFilter> filter;
  if (tolerance.share > 0) filter.emplace(memory.fields, reader);

  BatchPass pass;
  profile::Profiler sound(reader, lines_before);
  profile::Profiler odd(reader, lines_before);
  // Strays are told by what the baseline knows now, so a profile that was built without it will not do.
  const bool profiled = batch.profile != nullptr && !filter;
  const bool reads = !profiled || std::any_of(checks.begin(), checks.end(), [&](const auto& check) {
    return check->WantsRecords(reader.layout());
  });
  record::Record record;
  while (reads && reader.Next(record)) {
    pass.last_line = lines_before + record.line;
    std::string reason = filter && record.readable() ? filter->Check(record) : std::string();
    const bool stray = !reason.empty();
    if (!profiled) (stray ? odd : sound).Add(record);
    if (stray && pass.strays.size() <= kMostStrays)
      pass.strays.push_back({record.index, record.line, std::move(reason)});
    // Records that will probably be set aside break no rule and move no metric.
    const bool few =
        static_cast<double>(odd.seen()) <= 10 + 2 * tolerance.share * static_cast<double>(sound.seen());
    if (!record.readable() || (stray && few)) continue;
    for (const auto& check : checks) check->Observe(record);
  }
  pass.profile = profiled ? std::move(*batch.profile) : sound.Finish();
  if (profiled) {
    pass.profile.ShiftLines(lines_before);
    pass.last_line = lines_before + batch.lines;
  }
  for (profile::Problem& problem : pass.profile.problems) problem.line -= lines_before;
  pass.profile.unreadable += batch.unreadable_count;
  for (const Stray& stray : batch.unreadable) {
    if (pass.profile.problems.size() < profile::kMaxProblems)
      pass.profile.problems.push_back({stray.line, stray.reason});
  }
  const uint64_t bad = pass.profile.unreadable + odd.seen();
  pass.tolerated =
      tolerance.Allows(bad, pass.profile.records + bad, batch.stream) && odd.seen() <= kMostStrays;
  if (!pass.tolerated && odd.seen() != 0) {
    pass.strays.clear();
    pass.profile.Merge(odd.Finish());
  }
  return pass;
}

Finding StraysSetAside(const BatchPass& pass) {
  const Stray& first = pass.strays.front();
  const std::string count = Count(static_cast<int64_t>(pass.strays.size()), "stray record");
  return Worded(
      {.kind = Kind::kShapeChanged,
       .severity = Severity::kInfo,
       .subject = "strays",
       .line = first.line,
       .detail = {.count = pass.strays.size()}},
      fmt::format("set aside {}, as `tolerate` allows; on line {}, {}", count, first.line, first.reason),
      "no strays", count);
}

}  // namespace weir::detect
