#include "detect/tolerance.h"

#include <algorithm>

#include "base/text.h"
#include "detect/thresholds.h"
#include "detect/wording.h"

namespace weir::detect {

bool Tolerance::Allows(uint64_t bad, uint64_t total, bool stream) {
  if (share <= 0) return false;
  if (!stream) return static_cast<double>(bad) <= share * static_cast<double>(total) * (1 + 1e-9);
  lately = {lately.hits + static_cast<double>(bad), lately.total + static_cast<double>(total)};
  const bool allowed = lately.hits <= share * lately.total;
  // It looks back far enough for some twenty strays.
  const double fade = std::min(1.0, kValuesForShape / share / std::max(lately.total, 1.0));
  lately = {std::min(lately.hits * fade, static_cast<double>(kValuesForShape)), lately.total * fade};
  return allowed;
}

bool Tolerate(Measurement& measurement, bool stream, Tolerance& tolerance) {
  const uint64_t strays = measurement.stray_profile.records;
  const uint64_t bad = measurement.profile.unreadable + strays;
  if (tolerance.Allows(bad, measurement.profile.records + bad, stream) && strays <= kMostStrays) return true;
  measurement.strays.clear();
  if (strays != 0) measurement.profile.Merge(measurement.stray_profile);
  return false;
}

Finding StraysSetAside(const std::vector<Stray>& strays) {
  const Stray& first = strays.front();
  const std::string count = Count(static_cast<int64_t>(strays.size()), "stray record");
  return Worded(
      {.kind = Kind::kShapeChanged,
       .severity = Severity::kInfo,
       .subject = "strays",
       .line = first.line,
       .detail = {.count = strays.size()}},
      fmt::format("set aside {}, as `tolerate` allows; on line {}, {}", count, first.line, first.reason),
      "no strays", count);
}

}  // namespace weir::detect
