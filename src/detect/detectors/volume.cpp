#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

double LogCount(uint64_t records) { return std::log(static_cast<double>(records) + 0.5); }

// The forecast from the same weekday alone, with the spread of all days around theirs.
std::optional<Forecast> PredictByWeekday(const std::vector<const BatchSummary*>& past, const Moment& at) {
  std::array<std::vector<double>, 7> days;
  for (const BatchSummary* one : past) days[one->at.Weekday()].push_back(LogCount(one->records));
  const std::vector<double>& same = days[at.Weekday()];
  if (!at.dated || same.size() < 2 || past.size() < 14) return std::nullopt;
  std::vector<double> residuals;
  for (const std::vector<double>& day : days) {
    for (size_t i = 1; i < day.size(); ++i)
      residuals.push_back(std::fabs(day[i] - day[i - 1]) / std::sqrt(2.0));
  }
  std::sort(residuals.begin(), residuals.end());
  const auto [low, high] = std::minmax_element(same.begin(), same.end());
  const double spread = std::max(Quantile(residuals, 0.5) / 0.674, Quantile(residuals, 0.85) / 1.44);
  return Forecast{Median(same), spread * (1 + 4.0 / static_cast<double>(residuals.size())), *low, *high};
}

MaybeFinding DetectVolume(const BatchCase& c) {
  if (c.series == kWindowSeries) return std::nullopt;
  const BatchSummary& now = c.now;
  const std::vector<const BatchSummary*> usual = UsualOnes(c.past.recent);
  std::vector<double> series;
  series.reserve(usual.size());
  for (const BatchSummary* one : usual) series.push_back(LogCount(one->records));
  if (series.size() < (now.records == 0 ? 1 : kBatchesToLearn)) return std::nullopt;
  const Forecast any_day = Predict(series);
  const std::optional<Forecast> weekday = PredictByWeekday(usual, now.at);
  const Forecast& forecast = weekday && weekday->spread < any_day.spread ? *weekday : any_day;

  const double value = LogCount(now.records);
  const double expected = std::exp(forecast.center);
  const double ratio = static_cast<double>(now.records) / std::max(expected - 0.5, 0.5);
  // A few records more or less are nothing, however steady the count was.
  if (std::fabs(expected - static_cast<double>(now.records)) < 2.2 * std::sqrt(expected)) return std::nullopt;
  const double surprise = std::fabs(value - forecast.center) / std::max(forecast.spread, 0.02);
  // Before a first weekend has been seen, a quiet day may be one.
  const bool first_week = now.at.dated && now.records != 0 &&
                          now.at.time - usual.front()->at.time < std::chrono::days(7) && usual.size() < 7;
  const bool fell = ratio < 0.62 && !first_week &&
                    ((value < any_day.low - std::log(surprise >= 3 ? 1.2 : 2.0)) ||
                     (surprise >= 8 && value < forecast.low - 0.3));
  const bool rose = ratio > 1.8 && value > any_day.high + std::log(1.4) && surprise >= 6;
  if (!fell && !rose && (now.records != 0 || any_day.low < 0)) return std::nullopt;

  const std::string usually = fmt::format("about {}", Count(std::llround(expected - 0.5), "record"));
  const std::string observed = Count(static_cast<int64_t>(now.records), "record");
  return Worded({.kind = Kind::kVolumeChanged,
                 .severity = Severity::kWarning,
                 .subject = ratio < 1 ? "fewer" : "more",
                 .detail = {.ratio = ratio}},
                fmt::format("the feed brought {}, {} of the usual{}", observed, AsPercent(ratio),
                            &forecast == &any_day ? "" : " for this weekday"),
                usually, observed);
}

MaybeFinding DetectSize(const BatchCase& c) {
  const BatchSummary& now = c.now;
  std::vector<double> series;
  for (const BatchSummary* one : UsualOnes(c.past.recent)) {
    if (one->bytes != 0) series.push_back(std::log(Ratio(one->bytes, one->records)));
  }
  if (series.size() < kBatchesToLearn || now.records < 5 || now.bytes == 0) return std::nullopt;
  const Forecast forecast = Predict(series);
  const double size = Ratio(now.bytes, now.records);
  const double ratio = size / std::exp(forecast.center);
  if (forecast.Beyond(std::log(size)) < std::log(1.5) || std::fabs(std::log(ratio)) < 8 * forecast.spread)
    return std::nullopt;
  const std::string before = fmt::format("about {:.0f} bytes", size / ratio);
  return Worded({.kind = Kind::kSizeChanged, .severity = Severity::kWarning, .detail = {.ratio = ratio}},
                fmt::format("records went from {} to {:.0f} on average", before, size), before + " a record",
                fmt::format("{:.0f} bytes", size));
}

const BatchDetectorRegistration kVolumeDetector(BatchGroup::kRows, 30, DetectVolume);
const BatchDetectorRegistration kSizeDetector(BatchGroup::kRecords, 10, DetectSize);

}  // namespace
}  // namespace weir::detect
