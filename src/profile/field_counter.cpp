#include "profile/field_counter.h"

#include <charconv>
#include <span>

#include "profile/profiler.h"
#include "profile/thinning.h"
#include "time/calendar.h"

namespace weir::profile {
namespace {

constexpr double kBeyondDouble = 1e16;
// A field whose first values come more often than this is no key, and its copies need no count.
constexpr uint64_t kCopiesOfNoKey = 3;
constexpr uint64_t kDrawsOfFrequentValue = 3;

uint32_t LengthOf(std::string_view text) {
  uint32_t length = 0;
  for (const char byte : text) length += (byte & 0xC0) != 0x80 ? 1 : 0;
  return length;
}

// Whether a double would print so, in full or in its fewest digits.
bool ReadsAsDouble(std::string_view text, double number) {
  std::array<char, 32> full{};
  const auto [end, error] = std::to_chars(full.begin(), full.end(), number, std::chars_format::fixed, 0);
  if (error == std::errc() && text == std::string_view(full.begin(), end)) return true;
  std::array<char, 32> fewest{};
  std::string digits(fewest.data(),
                     std::to_chars(fewest.begin(), fewest.end(), number, std::chars_format::scientific).ptr);
  digits.erase(digits.find('e'));
  std::erase(digits, '.');
  return text.starts_with(digits) && text.find_first_not_of('0', digits.size()) == std::string_view::npos;
}

// `number` is what the text spells, if it does. Without `time`, a time is taken for any text.
Sample IdentityOf(std::string_view text, const Number* number, TimeText* time) {
  // Long ids differ in digits that a double does not hold.
  if (number != nullptr && number->size < 1e15)
    return {.hash = HashOfNumber(number->value()), .number = number->value() + 0.0};
  const auto hash = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
  if (number != nullptr) return {.hash = hash, .number = number->value()};
  if (time != nullptr && ReadTime(text, *time)) return {.hash = hash, .number = time->seconds};
  return {.hash = hash, .length = LengthOf(text), .number = std::nan("")};
}

}  // namespace

uint32_t HashOfNumber(double number) {
  number += 0.0;  // Negative zero is zero.
  return static_cast<uint32_t>(XXH3_64bits(&number, sizeof number));
}

Sample Identify(std::string_view text) {
  Number number;
  TimeText time;
  return IdentityOf(text, ReadNumber(text, number) ? &number : nullptr, &time);
}

Sample IdentifyPadded(std::string_view text) {
  Number number;
  return IdentityOf(text, ReadPaddedNumber(text, number) ? &number : nullptr, nullptr);
}

uint8_t FieldCounter::AddDistinct(const record::Cell& cell, uint64_t hash, size_t slot, uint64_t line) {
  if (distinct_.size() == kMaxValues ||
      (distinct_.size() > 1 && texts_.size() + cell.text.size() > kMaxTextBytes)) {
    ExamineDistinct();
    field_.copies = {scalars_ - distinct_.size(), scalars_};
    counts_copies_ = scalars_ <= kCopiesOfNoKey * distinct_.size();
    for (size_t i = 0; counts_copies_ && i < distinct_.size(); ++i)
      copies_.Add(distinct_[i].hash, distinct_[i].occurrences.count);
    distinct_ = {};
    field_.many_values = true;
    return 0;
  }
  if (distinct_.size() == 4) distinct_.reserve(kMaxValues / 4);
  distinct_.push_back({hash,
                       {1, line},
                       static_cast<uint32_t>(texts_.size()),
                       static_cast<uint32_t>(cell.text.size()),
                       cell.type});
  texts_ += cell.text;
  slots_[slot] = static_cast<uint8_t>(distinct_.size());
  return slots_[slot];
}

void FieldCounter::ExamineDistinct() {
  texts_.append(record::kCellPadding, '\0');
  for (const Distinct& value : distinct_)
    Examine(Text(value.offset, value.size), value.type, value.occurrences.count, value.occurrences.line);
}

bool FieldCounter::CountTime(std::string_view text, uint64_t count, uint64_t line) {
  if (!ReadTime(text, time_)) return false;
  field_.classes[kTime].Add(count, line);
  // Markers lie outside this century, and the mask lets no other through.
  const bool recent =
      time_.seconds >= CivilTime{.year = 2000}.seconds() && time_.seconds < CivilTime{.year = 2099}.seconds();
  if (!recent && MarkerOfTime(time_.seconds) != Marker::kNone)
    CountMarker(HashOfNumber(std::floor(time_.seconds / kSecondsInDay)), text, count, line);
  size_t index = 0;
  while (index < field_.times.size() && field_.times[index].pattern != time_.pattern) ++index;
  if (index == kMaxTimeFormats) return true;
  if (index == field_.times.size())
    field_.times.push_back({.pattern = time_.pattern, .example = std::string(text)});
  field_.times[index].occurrences.Add(count, line);
  field_.times[index].style.Merge(time_.style);
  // Where day and month may swap places, each value must be read.
  if (time_.style.first_max == 0 && recent) {
    time_mask_.Set(text, text.find(std::to_string(CivilTime::FromSeconds(std::llround(time_.seconds)).year)));
    masked_time_ = index;
  }
  return true;
}

void FieldCounter::CountMarker(uint32_t hash, std::string_view text, uint64_t count, uint64_t line) {
  const auto known = std::ranges::find(field_.markers, hash, &Value::hash);
  if (known != field_.markers.end()) {
    known->occurrences.count += count;
  } else if (field_.markers.size() < kMaxNotedValues) {
    field_.markers.push_back({hash, {count, line}, std::string(text)});
  }
}

void FieldCounter::FlushTraits(const TraitRun& run) {
  for (uint32_t rest = run.traits; rest != 0; rest &= rest - 1) {
    Occurrences& occurrences = field_.traits[std::countr_zero(rest)];
    occurrences.Merge(run.occurrences);
    occurrences.line = std::min(occurrences.line, run.occurrences.line);
  }
}

Sample FieldCounter::Identify(std::string_view text) {
  Number number;
  const bool is_number = ReadPaddedNumber(text, number);
  if (is_number && number.size >= kBeyondDouble && number.decimals == 0)
    field_.through_double.Merge({ReadsAsDouble(text, number.value()) ? 1U : 0U, 1});
  return IdentityOf(text, is_number ? &number : nullptr, &time_);
}

void FieldCounter::TakeSample(std::string_view text, uint8_t value, uint64_t line) {
  if (draws_.size() == kMaxSample) {
    KeepEvenly(draws_, kMaxSample / 2);
    sample_gap_ *= 2;
  }
  if (draws_.empty()) draws_.reserve(kMaxSample / 4);
  Draw& draw = draws_.emplace_back();
  if (text.size() > kMaxDrawnBytes) {
    draw.sample = Identify(text);
  } else {
    draw.offset = value != 0 ? distinct_[value - 1].offset : static_cast<uint32_t>(texts_.size());
    draw.size = static_cast<uint8_t>(text.size());
    draw.value = value;
    if (value == 0) texts_ += text;
  }
  Sample& sample = draw.sample;
  sample.line = line;
  sample.rank = next_sample_;
  // Uneven gaps of the right mean, so that no rhythm of the records is favoured.
  next_sample_ += 1 + ((XXH3_64bits(&sample.rank, sizeof sample.rank) >> 32) * (2 * sample_gap_ - 1) >> 32);
}

FieldProfile FieldCounter::Finish() {
  ExamineDistinct();
  for (const TraitRun& run : trait_runs_) FlushTraits(run);
  std::sort(field_.magnitudes.begin(), field_.magnitudes.end(), [](const Magnitude& a, const Magnitude& b) {
    return std::pair(a.decade, a.digits) < std::pair(b.decade, b.digits);
  });
  ListValuesAndSample();
  if (field_.many_values) ListFrequent();
  if (counts_copies_) field_.copies = copies_.Copies();
  field_.searched = scalars_;
  return std::move(field_);
}

void FieldCounter::ListValuesAndSample() {
  std::array<Sample, kMaxValues> identities;
  std::array<uint64_t, kMaxValues> order;  // A value's hash, and below it its index.
  for (size_t i = 0; i < distinct_.size(); ++i) {
    identities[i] = Identify(Text(distinct_[i].offset, distinct_[i].size));
    order[i] = uint64_t{identities[i].hash} << 32 | i;
  }
  field_.sample.reserve(draws_.size());
  for (const Draw& draw : draws_) {
    Sample& sample = field_.sample.emplace_back(draw.sample);
    if (draw.size == 0) continue;
    const Sample identity =
        field_.many_values ? Identify(Text(draw.offset, draw.size)) : identities[draw.value - 1];
    sample = {identity.hash, identity.length, sample.line, sample.rank, identity.number};
  }
  std::sort(order.begin(), order.begin() + distinct_.size());
  field_.values.reserve(distinct_.size());
  for (const uint64_t entry : std::span(order).first(distinct_.size())) {
    const auto hash = static_cast<uint32_t>(entry >> 32);
    const Distinct& value = distinct_[static_cast<uint32_t>(entry)];
    if (!field_.values.empty() && field_.values.back().hash == hash) {
      field_.values.back().occurrences.Merge(value.occurrences);
    } else {
      field_.values.push_back({hash, value.occurrences,
                               texts_.substr(value.offset, value.size <= kMaxValueBytes ? value.size : 0)});
    }
  }
}

void FieldCounter::ListFrequent() {
  const std::vector<Sample>& sample = field_.sample;
  std::array<uint16_t, 2 * kMaxSample> firsts{};  // A hash table of 1 + the first draw of each value.
  std::array<uint16_t, kMaxSample> counts{};
  for (size_t i = 0; i < sample.size(); ++i) {
    size_t slot = sample[i].hash % firsts.size();
    while (firsts[slot] != 0 && sample[firsts[slot] - 1].hash != sample[i].hash)
      slot = (slot + 1) % firsts.size();
    if (firsts[slot] == 0) firsts[slot] = static_cast<uint16_t>(i + 1);
    ++counts[firsts[slot] - 1];
  }
  while (field_.frequent.size() < kMaxNotedValues) {
    const size_t most = std::ranges::max_element(counts) - counts.begin();
    if (counts[most] < kDrawsOfFrequentValue) return;
    field_.frequent.push_back({sample[most].hash,
                               {std::exchange(counts[most], 0) * scalars_ / sample.size(), sample[most].line},
                               std::string(Text(draws_[most].offset, draws_[most].size))});
  }
}

}  // namespace weir::profile
