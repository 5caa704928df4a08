#include "detect/rate_tracker.h"

#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr size_t kTrackedCategories = 6;

}  // namespace

void RateTrackers::AddTests(std::vector<Test>& tests, Subject subject, uint32_t value, const RateBand& band,
                            size_t batches) {
  if (band.total < 2 * kValuesForRule) return;
  const double doubt = std::sqrt(std::max(band.usual * (1 - band.usual), kHardlyAny) / band.total);
  // Records that come in bursts are worth less than their number.
  const double dispersion =
      1 + 4 * band.swing * band.swing *
              std::min(band.total / static_cast<double>(batches), static_cast<double>(kValuesForRule));
  for (const bool rising : {true, false}) {
    const double edge =
        rising ? std::max(band.high, band.usual + doubt) : std::min(band.low, band.usual - doubt);
    const double room = rising ? 1 - edge : edge;
    if (room < kSome || (!rising && subject != kCategory)) continue;
    const double steady = std::clamp(edge, kHardlyAny, 1 - kHardlyAny);
    const double shifted =
        steady +
        (rising ? 1 : -1) * std::min(kShiftSought + kShiftSoughtByRate * std::min(steady, 1 - steady),
                                     (1 - kShiftSoughtByRate) * room);
    tests.push_back({.subject = subject,
                     .value = value,
                     .rising = rising,
                     .usual = static_cast<float>(band.usual),
                     .hit = static_cast<float>(std::log(shifted / steady) / dispersion),
                     .miss = static_cast<float>(std::log((1 - shifted) / (1 - steady)) / dispersion)});
  }
}

void RateTrackers::Retune(const FieldHistories& fields) {
  std::map<FieldPath, std::vector<Test>> tuned;
  const Context context;
  for (const auto& [path, history] : fields) {
    const FieldCase c(path, history, history.all, context);
    if (c.usual().empty() || history.all.filled() == 0) continue;
    std::vector<Test>& tests = tuned[path];
    AddTests(tests, kEmpties, 0, c.Band(MissingRate), c.usual().size());
    if (!history.all.magnitudes.empty()) {
      AddTests(tests, kZeros, 0,
               c.Band([](const FieldSummary& one) { return RateOf(one.zeros, one.numbers()); }),
               c.usual().size());
    }
    if (IsCategory(history) && history.all.values.size() > 1) {
      std::vector<const profile::Value*> values;
      values.reserve(history.all.values.size());
      for (const profile::Value& value : history.all.values) values.push_back(&value);
      std::stable_sort(values.begin(), values.end(), [](const auto* a, const auto* b) {
        return a->occurrences.count > b->occurrences.count;
      });
      for (size_t i = 0; i < values.size() && i < kTrackedCategories &&
                         Ratio(values[i]->occurrences.count, history.all.scalars()) >= 2 * kTrace;
           ++i) {
        AddTests(tests, kCategory, values[i]->hash, BandOfValue(c, values[i]->hash), c.usual().size());
      }
    }
    for (Test& test : tests) {
      for (Test& old : tests_[path]) {
        if (old.subject != test.subject || old.value != test.value || old.rising != test.rising) continue;
        // A test that is well under way keeps its rates, which the shift has not yet tainted.
        if (old.sum < kSumToReport / 3)
          std::tie(old.usual, old.hit, old.miss) = std::tie(test.usual, test.hit, test.miss);
        test = std::move(old);
      }
    }
  }
  tests_ = std::move(tuned);
}

std::vector<Finding> RateTrackers::Update(const FieldHistories& fields, const profile::Profile& piece,
                                          const BatchRef& batch) {
  std::vector<Finding> found;
  for (auto& [path, tests] : tests_) {
    const profile::FieldProfile* field = piece.Find(path);
    const uint64_t slots = field != nullptr ? field->slots : piece.Of(path).slots;
    const Test* strongest = nullptr;
    for (Test& test : tests) {
      Rate rate = RateOf(field != nullptr ? field->missing() : slots, slots);
      if (test.subject != kEmpties && (field == nullptr || (test.subject == kCategory && field->many_values)))
        continue;
      if (test.subject == kZeros) rate = RateOf(field->zeros.count, field->numbers());
      if (test.subject == kCategory) {
        const profile::Value* value = field->FindValue(test.value);
        rate = RateOf(value != nullptr ? value->occurrences.count : 0, field->scalars());
      }
      const double sum = std::clamp(test.sum + rate.hits * test.hit + (rate.total - rate.hits) * test.miss,
                                    0.0, kLargestSum);
      if (test.sum == 0 && sum > 0)
        std::tie(test.since, test.start, test.start_name) = std::tuple(Rate{}, batch.sequence, batch.name);
      test.sum = sum;
      test.since = {test.since.hits + rate.hits, test.since.total + rate.total};
      if (sum >= kSumToReport &&
          (strongest == nullptr || (strongest->subject == kCategory && sum > strongest->sum)))
        strongest = &test;
    }
    const auto history = strongest != nullptr ? fields.find(path) : fields.end();
    if (history == fields.end()) continue;
    if (std::optional<Finding> finding = Describe(path, history->second, *strongest)) {
      finding->sequence = strongest->start;
      finding->batch = strongest->start_name;
      found.push_back(std::move(*finding));
    }
  }
  return found;
}

std::optional<Finding> RateTrackers::Describe(const FieldPath& path, const FieldHistory& history,
                                              const Test& test) {
  const double now = test.since.share();
  if (test.subject == kCategory) {
    const profile::Value* value = history.all.FindValue(test.value);
    return ShiftedMix(path, value != nullptr ? value->text : "", test.usual, now);
  }
  // A few more records tell whether it is all of them.
  if (now == 1 && test.since.total < (test.usual == 0 ? kFewValues : kValuesForShape)) return std::nullopt;
  const bool all = now >= kAllButTrace && test.usual < kHalf;
  const bool zeros = test.subject == kZeros;
  const Kind kind = zeros ? Kind::kWentZero : all ? Kind::kWentEmpty : Kind::kNullRateChanged;
  Finding finding{.kind = kind,
                  .severity = BreakingIf(all || (!zeros && IsMostlyDark(history, test.since))),
                  .field = path,
                  .detail = {.share = now, .expected_rate = test.usual, .observed_rate = now}};
  const std::string_view what = zeros ? "0" : "empty";
  return Worded(std::move(finding),
                fmt::format("{} is {} in {} of records; usually in {}", path.str(), what, AsPercent(now),
                            AsPercent(test.usual)),
                fmt::format("{} {}", AsPercent(test.usual), zeros ? "zeros" : what),
                fmt::format("{} {}", AsPercent(now), zeros ? "zeros" : what));
}

void RateTrackers::Reset(const FieldPath& path) {
  std::erase_if(tests_, [&](const auto& entry) { return path.Covers(entry.first); });
}

void RateTrackers::Test::Transfer(profile::Serializer& serializer) {
  serializer(1, subject);
  serializer(2, value);
  serializer(3, rising);
  serializer(4, usual);
  serializer(5, hit);
  serializer(6, miss);
  serializer(7, sum);
  if (sum > 0) {
    serializer(8, since.hits);
    serializer(9, since.total);
    serializer(10, start.value);
    serializer(11, start_name);
  }
}

void RateTrackers::Transfer(profile::Serializer& serializer) { serializer(1, tests_); }

}  // namespace weir::detect
