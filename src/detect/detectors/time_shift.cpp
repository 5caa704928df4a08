// Times that have all moved by some hours, as when a producer changes its zone.

#include <algorithm>
#include <numeric>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

struct Shift {
  double hours = 0;
  bool sure = false;
};

using Hours = std::array<double, kHoursInDay>;

Hours SharesOf(const ClockSummary& clock) {
  Hours shares{};
  const double total = std::accumulate(clock.hours.begin(), clock.hours.end(), 0.0);
  for (size_t hour = 0; hour < kHoursInDay; ++hour) shares[hour] = Ratio(clock.hours[hour], total);
  return shares;
}

// How far a batch's hours lie from the usual ones once `shift` is taken back, in nats a value.
double Misfit(const Hours& batch, const Hours& usual, size_t shift) {
  double misfit = 0;
  for (size_t hour = 0; hour < kHoursInDay; ++hour) {
    const double share = batch[(hour + shift) % kHoursInDay];
    if (share > 0) misfit += share * std::log(share / usual[hour]);
  }
  return misfit;
}

double LagOf(double time, Time outer) { return (time - SecondsOf(outer)) / kSecondsInHour; }

using Days = std::vector<const FieldSummary*>;

// Working days or weekends, as the batch is, once there are enough of those.
Days LikeDays(const FieldCase& c) {
  const auto is_weekend = [](const Moment& at) {
    return at.dated && at.Weekday() % (kBatchesInWeek - 1) == 0;
  };
  Days all = c.usual();
  std::erase_if(all, [](const FieldSummary* one) { return !one->clock || one->distinct < kValuesForShare; });
  if (all.size() < kBatchesInWeek) return {};
  Days alike = all;
  std::erase_if(alike,
                [&](const FieldSummary* one) { return is_weekend(one->at) != is_weekend(c.context.at); });
  return alike.size() >= kBatchesToLearn ? alike : all;
}

// Where the first or last time of each batch lay, in hours from its date or its arrival.
std::vector<double> LagsOf(const Days& days, double ClockSummary::* edge) {
  std::vector<double> lags;
  for (const FieldSummary* one : days) {
    if (one->clock && one->at.outer) lags.push_back(LagOf((*one->clock).*edge, *one->at.outer));
  }
  return lags;
}

// Whether the batch starts or ends at an odd hour, and does neither without the shift.
bool EdgesAgree(const FieldCase& c, const Days& days, const ClockSummary& clock, double hours) {
  bool odd = false;
  for (const auto edge : {&ClockSummary::first, &ClockSummary::last}) {
    const std::vector<double> lags = LagsOf(days, edge);
    if (lags.empty() || !c.context.at.outer) return false;
    const double usual = Median(lags);
    const double reach = std::max(kSmallestShiftInHours, kWithinLuck * RobustSpread(lags, usual));
    const double off = LagOf(clock.*edge, *c.context.at.outer) - usual;
    if (std::fabs(off - hours) > std::min(reach, std::fabs(off) + 1) + 1) return false;
    odd = odd || std::fabs(off) > reach;
  }
  return odd;
}

// The busy hours have moved, and kept their shape.
std::optional<Shift> ShiftOfBusyHours(const FieldCase& c, const ClockSummary& clock) {
  if (c.context.extent != Extent::kBatch || c.now.Distinct() < kValuesForShare) return std::nullopt;
  const Days days = LikeDays(c);
  if (days.empty()) return std::nullopt;
  std::vector<Hours> past;
  for (const FieldSummary* one : days) past.push_back(SharesOf(one->clock.value()));
  Hours usual{};
  usual.fill(kTrace / kHoursInDay);
  for (const Hours& one : past) {
    for (size_t hour = 0; hour < kHoursInDay; ++hour)
      usual[hour] += one[hour] / static_cast<double>(past.size());
  }
  // Times that crowd into one hour are a job's, which may be moved.
  if (std::ranges::max(usual) > kHalf) return std::nullopt;
  const Hours now = SharesOf(clock);
  const double as_it_is = Misfit(now, usual, 0);
  std::vector<double> misfits;
  misfits.reserve(past.size());
  for (const Hours& one : past) misfits.push_back(Misfit(one, usual, 0));
  std::ranges::sort(misfits);
  const double worst = misfits.back();
  if (as_it_is < Median(misfits) + kSmallestGainOfShift) return std::nullopt;
  Hours shifted{};
  for (size_t shift = 0; shift < kHoursInDay; ++shift) shifted[shift] = Misfit(now, usual, shift);
  const auto best = std::ranges::min_element(shifted);
  // A storm makes a few hours busy, and its batch is like no other at any shift.
  const double gain = as_it_is - *best;
  if (*best > Quantile(misfits, kNearlyAll) + Median(misfits) + kSmallestGainOfShift ||
      gain < std::max(kSmallestGainOfShift, kMost * as_it_is) ||
      c.context.SeverityOf(gain * c.Witnesses()) != Severity::kBreaking)
    return std::nullopt;
  // Either way round reads the same on a clock's face.
  const auto later = static_cast<double>(best - shifted.begin());
  const double nearer = later > kHoursInDay / 2.0 ? later - kHoursInDay : later;
  for (const double hours : {nearer, nearer - std::copysign(kHoursInDay, nearer)}) {
    if (EdgesAgree(c, days, clock, hours)) return Shift{hours, true};
  }
  if (as_it_is < kMisfitsOfShift * worst) return std::nullopt;
  return Shift{nearer, gain >= kNearlyAll * as_it_is && c.usual().size() >= 2 * kBatchesInWeek};
}

// The first and the last time have both moved from where they lie against the batch's own date or arrival.
std::optional<Shift> ShiftOfEdges(const FieldCase& c, const ClockSummary& clock) {
  const bool file = c.context.extent == Extent::kBatch;
  if (!c.context.at.outer || c.usual().size() < kBatchesToLearn ||
      (file &&
       (clock.last - clock.first < kSpanOfDayInHours * kSecondsInHour || c.now.Distinct() < kValuesForShare)))
    return std::nullopt;
  std::vector<double> moves;
  double error = 0;
  // A window of a stream is stamped with the arrival of its last piece.
  for (const auto edge :
       file ? std::vector{&ClockSummary::first, &ClockSummary::last} : std::vector{&ClockSummary::last}) {
    const std::vector<double> lags = LagsOf(c.usual(), edge);
    const std::optional<Forecast> usual =
        lags.size() < kBatchesToLearn ? std::nullopt : std::optional(Predict(lags));
    const double now = LagOf(clock.*edge, *c.context.at.outer);
    if (!usual || usual->spread > (file ? kSteadyEdgeInHours : kSteadyLagInHours) ||
        usual->Beyond(now) < std::max(kHalf * kSmallestShiftInHours, usual->high - usual->low))
      return std::nullopt;
    moves.push_back(now - usual->center);
    error = std::max({error, usual->spread, kSteadyLagInHours});
  }
  const double move = (moves.front() + moves.back()) / 2;
  // Zones lie whole hours apart, and a few half an hour.
  const double hours = std::fabs(move - std::round(move)) < c.context.bar * error ? std::round(move)
                                                                                  : std::round(2 * move) / 2;
  if (std::fabs(hours) >= kHoursInDay - kSmallestShiftInHours || std::ranges::any_of(moves, [&](double one) {
        return std::fabs(one - hours) > (file ? c.context.bar : 1) * error;
      }))
    return std::nullopt;
  // A stream that has fallen behind brings old times too. It cannot bring future ones.
  if (!file && hours < 0 && c.context.extent == Extent::kPiece) return std::nullopt;
  return Shift{hours, file || hours > 0};
}

MaybeFinding DetectTimeShift(const FieldCase& c) {
  if (c.usual().empty() || !c.usual().back()->clock || c.usual().back()->clock->resolution == kByDay)
    return std::nullopt;
  const std::optional<ClockSummary>& clock = c.summary().clock;
  if (!clock) return std::nullopt;
  std::optional<Shift> shift = ShiftOfEdges(c, *clock);
  if (!shift) shift = ShiftOfBusyHours(c, *clock);
  if (!shift || std::fabs(shift->hours) < kSmallestShiftInHours) return std::nullopt;
  Finding finding = c.Found(Kind::kTimeShifted, BreakingIf(shift->sure), 0);
  if (c.all.times.size() == 1) {
    const profile::SeenTimeFormat& format = c.all.times[0];
    finding.detail.expected_format =
        SpellPattern(format.pattern, format.style, format.style.DayFirst().value_or(false));
    finding.detail.expected_example = format.example;
  }
  finding.detail.offset = shift->hours * kSecondsInHour;
  const std::string observed =
      fmt::format("about {} hours {}", std::fabs(shift->hours), shift->hours > 0 ? "later" : "earlier");
  return Worded(
      std::move(finding),
      fmt::format("the times in {} are {} than usual, as if their zone had changed", c.name(), observed),
      "its usual hours", observed);
}

const FieldDetectorRegistration kTimeShiftDetector(FieldGroup::kValues, 85, DetectTimeShift);

}  // namespace
}  // namespace weir::detect
