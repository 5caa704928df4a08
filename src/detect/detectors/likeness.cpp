#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

// A number and its digits as text are alike.
profile::Class FamilyOf(const profile::FieldProfile& field) {
  const profile::Class main = field.MainClass();
  return main == profile::kNumberText ? profile::kNumber : main;
}

double MeanLogSize(const profile::FieldProfile& field) {
  Rate size;
  for (const profile::Sample& one : field.sample) {
    if (!std::isnan(one.number) && one.number != 0)
      size = {size.hits + std::log10(std::fabs(one.number)), size.total + 1};
  }
  return size.share();
}

double UnlikeText(const profile::FieldProfile& all, const profile::FieldProfile& now, double luck) {
  const auto length = [](const profile::FieldProfile& field) {
    return std::log(1 + Ratio(field.text_bytes, field.count(profile::kText)));
  };
  double largest = std::fabs(length(all) - length(now)) - kSlackOfLength;
  for (size_t i = 0; i < profile::kTraitCount; ++i) {
    largest = std::max(largest, std::fabs(Ratio(all.traits[i].count, all.count(profile::kText)) -
                                          Ratio(now.traits[i].count, now.count(profile::kText))));
  }
  return largest - luck;
}

bool GoesOnCounting(const profile::FieldProfile& all, const profile::FieldProfile& now) {
  if (!Rises(all) || now.SortedNumbers().empty() || all.decimals.high != now.decimals.high) return false;
  return now.SortedNumbers().front() > all.SortedNumbers().back() &&
         now.SortedNumbers().front() <= kLeapOfCounter * all.SortedNumbers().back();
}

}  // namespace

double Unlikeness(const FieldHistory& history, const profile::FieldProfile& now) {
  const profile::FieldProfile& all = history.all;
  if (all.filled() == 0 || now.filled() == 0)
    return all.filled() == now.filled() ? kUnlikeIfBothEmpty : kUnlikeIfUnknown;
  const profile::Class family = FamilyOf(now);
  const uint64_t kin = family == profile::kNumber ? all.numbers() : all.count(family);
  if (family != FamilyOf(all)) return Ratio(kin, all.filled()) >= kFew ? kUnlikeIfUnknown : 1;
  if (family >= profile::kArray) return 0;
  if (history.recent.size() <= kSeveral &&
      (GoesOnCounting(all, now) || (IsClock(all) && family == profile::kTime)))
    return kAlikeValues / 2;

  const double luck =
      std::sqrt(1.0 / std::max<size_t>(now.sample.size(), 1) + 1.0 / std::max<size_t>(all.sample.size(), 1));
  std::vector<double> drifts;
  std::vector<double> sizes;
  for (const FieldSummary& one : history.recent) {
    if (one.scalars() == 0 || std::isnan(one.drift)) continue;
    drifts.push_back(one.drift);
    sizes.push_back(static_cast<double>(one.scalars()));
  }
  std::sort(drifts.begin(), drifts.end());
  // A feed that lists the same things every day drifts far less than a sample would.
  double usual = kSlackOfDrift * Quantile(drifts, kNearlyAll);
  if (drifts.size() < kSeveral || static_cast<double>(now.scalars()) * 2 < Median(sizes)) {
    usual = std::max(usual,
                     family == profile::kText ? ChanceOfNewValue(all) + kHalf * luck : kLuckOfDrift * luck);
  }
  double unlike = Drift(history, now) - usual;
  // Known values need no second opinion, whatever their mix.
  if (family == profile::kText && Drift(history, now) > kDriftOfSuspect)
    unlike = std::max(unlike, UnlikeText(all, now, luck / 2));
  if (family == profile::kNumber) {
    const double scatter = history.recent.empty() ? kHalf : history.recent.back().scatter;
    unlike = std::max(unlike, std::fabs(MeanLogSize(all) - MeanLogSize(now)) - kSmallestLevelChange -
                                  (kMany + kWithinLuck * luck) * std::max(scatter, kMany * luck));
  }
  return std::clamp(unlike, 0.0, 1.0);
}

}  // namespace weir::detect
