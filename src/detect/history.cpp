#include "detect/history.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/hash.h"
#include "profile/markers.h"
#include "profile/number.h"
#include "profile/profiler.h"
#include "profile/serializer.h"
#include "time/calendar.h"

namespace weir::detect {
namespace {

constexpr size_t kCommonValues = 12;
constexpr size_t kLatestValues = 128;
constexpr size_t kKeptRows = 32;
constexpr uint64_t kRowValuesOfBatch = 64;
constexpr size_t kRowValues = 3 * kRowValuesOfBatch;

double VarietyOf(const profile::FieldProfile& field) {
  double pairs = 0;
  double size = field.scalars();
  if (field.many_values) {
    std::vector<uint32_t> hashes;
    hashes.reserve(field.sample.size());
    for (const profile::Sample& one : field.sample) hashes.push_back(one.hash);
    std::sort(hashes.begin(), hashes.end());
    for (size_t i = 0, run = 0; i < hashes.size(); ++i) {
      run = i != 0 && hashes[i] == hashes[i - 1] ? run + 1 : 0;
      pairs += static_cast<double>(run);
    }
    size = static_cast<double>(hashes.size());
  }
  for (const profile::Value& value : field.values)
    pairs += value.occurrences.count * (value.occurrences.count - 1.0) / 2;
  return (size * (size - 1) / 2 + 1) / (pairs + 1);
}

void SummarizeNumbers(const profile::FieldProfile& field, FieldSummary& summary) {
  const std::vector<double>& sorted = field.SortedNumbers();
  for (size_t i = 0; i < kQuantiles.size(); ++i) summary.quantiles[i] = Quantile(sorted, kQuantiles[i]);
  double count = 0;
  double sum = 0;
  double squares = 0;
  double previous = 0;
  double size = 0;
  for (const double value : sorted) {
    if (value == 0) continue;
    if (value != previous) size = std::log10(std::fabs(value));
    previous = value;
    count += 1;
    sum += size;
    squares += size * size;
  }
  Rate grain;
  Rate decade;
  for (const profile::Magnitude& magnitude : field.magnitudes) {
    const auto weight = static_cast<double>(magnitude.occurrences.count);
    decade = {decade.hits + weight * (magnitude.decade + kHalf), decade.total + weight};
    if (magnitude.digits < profile::kManyDigits)
      grain = {grain.hits + weight * magnitude.grain(), grain.total + weight};
  }
  summary.level = static_cast<float>(count > 0 ? sum / count : decade.share());
  summary.scatter =
      static_cast<float>(std::sqrt(std::max(Ratio(squares - Ratio(sum * sum, count), count - 1), 0.0)));
  summary.grain = grain.total * 2 > decade.total ? static_cast<float>(grain.share()) : std::nanf("");
}

void SummarizeValues(const profile::FieldProfile& field, FieldSummary& summary) {
  std::vector<ValueCount>& common = summary.common;
  for (const profile::Value& value : field.Common()) {
    if (Ratio(value.occurrences.count, field.scalars()) >= kTrace)
      common.push_back({value.hash, value.occurrences.count});
  }
  std::ranges::stable_sort(common, std::greater(), &ValueCount::count);
  common.resize(std::min(common.size(), kCommonValues));
  const auto add = [&](uint32_t hash, uint64_t count) {
    if (count != 0 && summary.CountOf(hash) == 0) common.push_back({hash, count});
  };
  for (const profile::Value& marker : field.markers) add(marker.hash, marker.occurrences.count);
  for (const profile::Extreme& extreme : {field.lowest, field.highest}) {
    if (extreme.occurrences.count != 0 && profile::MarkerOfNumber(extreme.number) != profile::Marker::kNone)
      add(profile::HashOfNumber(extreme.number), extreme.occurrences.count);
  }
  for (const profile::Sample& one : field.sample) summary.longest = std::max(summary.longest, one.length);
}

Anchor AnchorOf(const std::vector<FieldSummary>& recent) {
  Anchor anchor{.since = recent.back().at.time, .level = std::nanf("")};
  std::vector<double> levels;
  for (const FieldSummary& one : recent) {
    anchor.missing = std::max(anchor.missing, static_cast<float>(Ratio(one.missing(), one.slots)));
    if (one.sized() >= kValuesForShape) levels.push_back(one.level);
  }
  if (levels.size() < recent.size()) return anchor;
  const auto middle = levels.begin() + std::ssize(levels) / 2;
  const double trend = Median({middle, levels.end()}) - Median({levels.begin(), middle});
  const double center = Median(levels);
  if (RobustSpread(levels, center) <= kSteadyLevel && std::fabs(trend) <= RobustSpread(levels, center))
    anchor.level = static_cast<float>(center);
  return anchor;
}

// A field that was empty or zero and has come to life is judged by its life.
void DropDormantPast(std::vector<FieldSummary>& recent) {
  if (recent.size() < 2 * kBatchesToLearn - 2) return;
  const auto blank = [](const FieldSummary& one) { return Ratio(one.missing() + one.zeros, one.slots); };
  const auto live = recent.end() - kBatchesToLearn;
  const bool dormant =
      std::all_of(recent.begin(), live, [&](const FieldSummary& one) { return blank(one) >= kNearlyAll; });
  if (dormant && std::all_of(live, recent.end(), [&](const FieldSummary& one) {
        return one.slots != 0 && blank(one) <= kHalf;
      })) {
    recent.erase(recent.begin(), live);
  }
}

template <typename T>
void InsertInOrder(std::vector<T>& recent, T one, size_t limit) {
  // Doubling would leave nearly half of a full history unused, in each of thousands of fields.
  if (recent.size() * 2 > limit) recent.reserve(limit + 1);
  auto at = recent.end();
  while (at != recent.begin() && one.at.sequence && (at - 1)->at.sequence > one.at.sequence) --at;
  recent.insert(at, std::move(one));
  if (recent.size() > limit) recent.erase(recent.begin());
}

}  // namespace

int Moment::Weekday() const { return WeekdayOf(time); }

uint64_t FieldSummary::scalars() const {
  return numbers() + classes[profile::kBool] + classes[profile::kTime] + classes[profile::kText];
}

FieldSummary Summarize(const profile::FieldProfile& field) {
  FieldSummary summary{.slots = field.slots,
                       .distinct = field.Distinct(),
                       .variety = static_cast<float>(VarietyOf(field)),
                       .items = static_cast<float>(field.items.high),
                       .garbled = field.garbled.count,
                       .copies = field.Copies(),
                       .clock = SummarizeClock(field),
                       .zeros = field.zeros.count,
                       .negatives = field.negatives.count,
                       .padded = field.padded.count,
                       .sum = field.sum,
                       .finest = FinestGrain(field, kTrace)};
  for (size_t i = 0; i < profile::kClassCount; ++i) summary.classes[i] = field.classes[i].count;
  if (field.numbers() != 0) SummarizeNumbers(field, summary);
  if (field.count(profile::kText) != 0) {
    summary.traits.reserve(field.traits.size());
    for (const profile::Occurrences& trait : field.traits) summary.traits.push_back(trait.count);
  }
  const auto format = std::max_element(
      field.times.begin(), field.times.end(),
      [](const auto& a, const auto& b) { return a.occurrences.count < b.occurrences.count; });
  if (format != field.times.end()) summary.time_format = static_cast<uint32_t>(Hash64(format->pattern));
  SummarizeValues(field, summary);
  return summary;
}

uint64_t FieldSummary::CountOf(uint32_t hash) const {
  const auto at = std::ranges::find(common, hash, &ValueCount::hash);
  return at == common.end() ? 0 : at->count;
}

std::optional<int> FinestGrain(const profile::FieldProfile& field, double but) {
  std::array<uint64_t, profile::kHighestDecade - profile::kLowestDecade + profile::kManyDigits> counts{};
  constexpr int kFinest = profile::kLowestDecade - profile::kManyDigits + 1;
  for (const profile::Magnitude& one : field.magnitudes)
    counts.at(one.grain() - kFinest) += one.occurrences.count;
  uint64_t finer = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    finer += counts[i];
    if (Ratio(finer, field.numbers() - field.zeros.count) > but) return static_cast<int>(i) + kFinest;
  }
  return std::nullopt;
}

bool FieldHistory::Has(Sequence sequence) const {
  return sequence && std::any_of(recent.begin(), recent.end(),
                                 [&](const FieldSummary& one) { return one.at.sequence == sequence; });
}

void FieldHistory::Learn(const profile::FieldProfile& field, FieldSummary summary) {
  summary.drift = all.sample.empty() ? std::nanf("") : static_cast<float>(Drift(*this, field));
  InsertInOrder(recent, std::move(summary), kHistoryBatches);
  DropDormantPast(recent);
  if (anchor && ++anchor->age > kBatchesToKeepAnchor) anchor.reset();
  if (!anchor && recent.size() >= kBatchesOfAnchor) anchor = AnchorOf(recent);
  LearnCounts(field);
}

void FieldHistory::LearnCounts(const profile::FieldProfile& field) {
  all.MergeCounts(field);
  all.sorted.reset();
  all.frequent = {};  // The summaries have them.
  std::vector<profile::Sample> added = field.sample;
  profile::Thin(added, kLatestValues);
  // One batch of a fair size stands for the latest values by itself.
  const size_t room = added.size() >= kLatestValues / 3 ? 0 : kLatestValues - added.size();
  all.sample.erase(all.sample.begin(),
                   all.sample.end() - static_cast<ptrdiff_t>(std::min(all.sample.size(), room)));
  for (const profile::Sample& one : added)
    all.sample.push_back({.hash = one.hash, .length = one.length, .number = one.number});
}

void FieldHistory::LearnRows(const profile::FieldProfile& field, uint32_t batch) {
  const std::vector<profile::Sample>& sample = field.sample;
  const auto share_a_line = [](const auto& a, const auto& b) { return a.line == b.line; };
  // Where records share lines, only a field that is always there knows which record a value is from.
  const bool by_line = std::adjacent_find(sample.begin(), sample.end(), share_a_line) == sample.end();
  if (!by_line && field.scalars() != field.slots) return;
  rows.reserve(kRowValues + 2 * kRowValuesOfBatch);
  for (const profile::Sample& one : sample) {
    const auto row = static_cast<uint32_t>(by_line ? one.line : one.rank);
    // The same rows of each batch, which in a feed of snapshots have the same keys.
    const uint64_t draw = static_cast<uint32_t>(row * 0x9E3779B1U);
    if (draw * sample.size() >> 32 < kRowValuesOfBatch) rows.push_back({batch, row, one.hash, one.number});
  }
  rows.erase(rows.begin(), rows.end() - static_cast<ptrdiff_t>(std::min(rows.size(), kRowValues)));
}

void FieldHistory::Absorb(const FieldHistory& later, bool odd) {
  for (FieldSummary summary : later.recent) {
    summary.odd = odd;
    if (!Has(summary.at.sequence)) InsertInOrder(recent, std::move(summary), kHistoryBatches);
  }
  if (odd) {
    all.MergeCounts(later.all);
    all.frequent = {};
  } else {
    LearnCounts(later.all);
  }
}

double ChanceOfNewValue(const profile::FieldProfile& all) {
  if (all.many_values) return 1;
  const auto once = std::count_if(all.values.begin(), all.values.end(),
                                  [](const auto& v) { return v.occurrences.count == 1; });
  return (static_cast<double>(once) + 1) / (static_cast<double>(all.scalars()) + 1);
}

bool Rises(const profile::FieldProfile& all) {
  size_t rises = 0;
  for (size_t i = 1; i < all.sample.size(); ++i)
    rises += all.sample[i].number > all.sample[i - 1].number ? 1 : 0;
  return rises > 1 && Ratio(rises, all.sample.size() - 1) >= kNearlyAll;
}

double ShareUnseen(const profile::FieldProfile& all, const profile::FieldProfile& now) {
  uint64_t unseen = 0;
  for (const profile::Value& value : now.values)
    unseen += all.FindValue(value.hash) == nullptr ? value.occurrences.count : 0;
  return Ratio(unseen, now.scalars());
}

double ShareInKnownDecades(const profile::FieldProfile& all, const profile::FieldProfile& now, double least) {
  uint64_t known = 0;
  for (const profile::Magnitude& one : now.magnitudes) {
    uint64_t before = 0;
    for (const profile::Magnitude& old : all.magnitudes)
      before += old.decade == one.decade ? old.occurrences.count : 0;
    known += Ratio(before, all.numbers()) > least ? one.occurrences.count : 0;
  }
  return Ratio(known, now.numbers() - now.zeros.count);
}

double Drift(const FieldHistory& past, const profile::FieldProfile& now) {
  if (now.sample.empty() || past.all.sample.empty()) return 0;
  if (past.all.MainClass() != profile::kText && past.all.MainClass() != profile::kBool) {
    return KolmogorovDistance(past.all.SortedNumbers(), now.SortedNumbers());
  }
  if (!past.all.many_values && !now.many_values) return ShareUnseen(past.all, now);
  std::vector<uint32_t> latest;
  for (size_t i = 0; past.all.many_values && i < past.all.sample.size(); ++i)
    latest.push_back(past.all.sample[i].hash);
  std::sort(latest.begin(), latest.end());
  const auto unseen = std::count_if(now.sample.begin(), now.sample.end(), [&](const profile::Sample& one) {
    return past.all.FindValue(one.hash) == nullptr &&
           !std::binary_search(latest.begin(), latest.end(), one.hash);
  });
  return Ratio(static_cast<double>(unseen), now.sample.size());
}

void BatchHistory::Add(BatchSummary summary) {
  if (summary.at.dated && !summary.excused) {
    volumes.insert(std::ranges::upper_bound(volumes, summary.at.time, {}, &Volume::time),
                   {summary.at.time, summary.records});
    if (volumes.size() > kVolumesKept) volumes.erase(volumes.begin());
  }
  InsertInOrder(recent, std::move(summary), kHistoryBatches);
}

bool PassesFor(const record::Layout& now, std::string_view side) {
  return side == "windows-1252" && now.encoding == record::Encoding::kUtf8 && now.only_ascii;
}

void KnownLayout::Learn(const record::Layout& now) {
  if (now.empty) return;
  const Json shown = record::DescribeLayout(now);
  Json known = sides.empty() ? Json::Object() : Json::Parse(sides);
  if (known["format"] != shown["format"]) known = Json::Object();
  for (const Json::Member& side : shown.members()) {
    if (!PassesFor(now, known[side.key].text())) known.Set(side.key, side.value);
  }
  sides = known.Dump();
  columns = now.columns;
}

BatchSummary Summarize(const profile::Profile& batch, const std::string& name, const Moment& at,
                       const BatchHistory& past) {
  BatchSummary summary{.at = at,
                       .name = name,
                       .records = batch.records + batch.deletions,
                       .bytes = batch.deletions == 0 ? batch.bytes : 0,
                       .digest = batch.digest,
                       .duplicates = static_cast<float>(batch.DuplicateShare())};
  for (const profile::RowHash& row : batch.rows) summary.times = std::gcd(summary.times, row.count);
  for (size_t i = 0; i < batch.rows.size() && i < kKeptRows; ++i)
    summary.rows.push_back(batch.rows[i].hash >> 32);
  for (const BatchSummary& earlier : past.recent) {
    if (earlier.name != name)
      summary.repeated = std::max(summary.repeated, static_cast<float>(SharedRows(summary, earlier)));
  }
  return summary;
}

double SharedRows(const BatchSummary& now, const BatchSummary& earlier) {
  // Only hashes that both samples would have kept can be compared.
  const uint32_t limit = earlier.rows.size() == kKeptRows ? earlier.rows.back() : UINT32_MAX;
  Rate shared;
  for (const uint32_t row : now.rows) {
    if (row > limit) break;
    shared.total += 1;
    shared.hits += std::binary_search(earlier.rows.begin(), earlier.rows.end(), row) ? 1 : 0;
  }
  return shared.total >= kFewValues || shared.total == static_cast<double>(now.rows.size()) ? shared.share()
                                                                                            : 0;
}

void Moment::Transfer(profile::Serializer& serializer) {
  serializer(1, time);
  serializer(2, sequence.value);
  serializer(3, dated);
  serializer(4, outer);
}

void ValueCount::Transfer(profile::Serializer& serializer) {
  serializer.Hash(1, hash);
  serializer(2, count);
}

void FieldSummary::Transfer(profile::Serializer& serializer) {
  serializer(1, at);
  serializer.Sparse(2, odd);
  serializer(3, slots);
  serializer(4, classes);
  if (classes[profile::kArray] != 0) serializer(5, items);
  if (scalars() != 0) {
    serializer(6, distinct);
    serializer(7, variety);
    serializer.Statistic(8, drift);
    serializer(9, common);
    serializer(10, traits);
    serializer.Sparse(11, time_format);
  }
  if (numbers() != 0) {
    serializer.Sparse(12, zeros);
    serializer.Sparse(13, negatives);
    serializer.Sparse(14, padded);
    serializer(15, sum);
    serializer(16, level);
    serializer(17, scatter);
    serializer.Statistic(18, grain);
    serializer(19, quantiles);
    serializer(20, finest);
  }
  serializer.Sparse(21, longest);
  serializer.Sparse(22, garbled);
  if (scalars() != 0) serializer(23, copies);
  serializer(24, clock);
}

void Anchor::Transfer(profile::Serializer& serializer) {
  serializer(1, since);
  serializer(2, age);
  serializer(3, missing);
  serializer.Statistic(4, level);
}

void Volume::Transfer(profile::Serializer& serializer) {
  serializer(1, time);
  serializer(2, records);
}

void FieldHistory::Transfer(profile::Serializer& serializer) {
  serializer(1, all);
  serializer(2, recent);
  serializer(3, latecomer);
  serializer(4, rows);
  serializer.Sparse(5, filled_before);
  serializer(6, anchor);
}

void RowValue::Transfer(profile::Serializer& serializer) {
  serializer.Hash(1, batch);
  serializer(2, row);
  serializer.Hash(3, hash);
  serializer.Statistic(4, number);
}

void BatchSummary::Transfer(profile::Serializer& serializer) {
  serializer(1, at);
  serializer(2, odd);
  serializer(3, name);
  serializer(4, records);
  serializer(5, bytes);
  serializer(6, digest);
  serializer(7, duplicates);
  serializer(8, repeated);
  serializer(9, rows);
  serializer(10, changed);
  serializer(11, times);
  serializer.Sparse(12, excused);
}

void KnownLayout::Transfer(profile::Serializer& serializer) {
  serializer(1, sides);
  serializer(2, columns);
}

void BatchHistory::Transfer(profile::Serializer& serializer) {
  serializer(1, recent);
  // A stored history may lack its volumes.
  for (size_t i = 0; serializer.reading() && i < recent.size(); ++i) {
    if (recent[i].at.dated) volumes.push_back({recent[i].at.time, recent[i].records});
  }
  serializer(2, volumes);
}

}  // namespace weir::detect
