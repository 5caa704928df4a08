#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

double Correlation(const std::vector<FieldSummary>& a, const std::vector<FieldSummary>& b) {
  const size_t size = std::min(a.size(), b.size());
  double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (size_t i = 1; i <= size; ++i) {
    const double p = MissingRate(a[a.size() - i]).share();
    const double q = MissingRate(b[b.size() - i]).share();
    x += p, y += q, xx += p * p, yy += q * q, xy += p * q;
  }
  const auto n = static_cast<double>(size);
  return Ratio(n * xy - x * y, std::sqrt(std::max((n * xx - x * x) * (n * yy - y * y), 0.0)));
}

// Fields that have always been empty together, as the times of a cancelled trip are, tell of more such
// events when they rise together. That is worth a warning only when it is drastic.
void WeighJointEmpties(const FeedCase& feed, std::vector<Finding>& found) {
  const std::span<const FieldCase> cases = feed.fields;
  for (Finding& finding : found) {
    if (finding.kind != Kind::kNullRateChanged || finding.severity != Severity::kWarning) continue;
    const double rise = finding.detail.observed_rate.value_or(0) - finding.detail.expected_rate.value_or(0);
    const auto self = std::find_if(cases.begin(), cases.end(),
                                   [&](const FieldCase& c) { return c.path == *finding.field; });
    if (rise >= kDrasticRise || self == cases.end() || self->Band(MissingRate).swing == 0) continue;
    const bool joint = std::any_of(cases.begin(), cases.end(), [&](const FieldCase& other) {
      const double other_rise =
          Ratio(other.now.missing(), other.now.slots) - Ratio(other.all.missing(), other.all.slots);
      return &other != &*self && other_rise >= kMost * rise &&
             Correlation(self->history.recent, other.history.recent) >= kCorrelationOfPair;
    });
    if (joint) finding.severity = Severity::kInfo;
  }
}

const FeedDetectorRegistration kJointEmptiesDetector(FeedGroup::kFields, 70, WeighJointEmpties);

}  // namespace
}  // namespace weir::detect
