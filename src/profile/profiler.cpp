#include "profile/profiler.h"

#include <span>

#include "profile/field_counter.h"
#include "profile/thinning.h"

namespace weir::profile {
namespace {

constexpr size_t kMaxExactLines = 1 << 16;

// `number` is what the text spells, if it does.
Sample IdentityOf(std::string_view text, const Number* number, TimeText& time) {
  // Long ids differ in digits that a double does not hold.
  if (number != nullptr && number->size < 1e15)
    return {.hash = HashOfNumber(number->value()), .number = number->value() + 0.0};
  const auto hash = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
  if (number != nullptr) return {.hash = hash, .number = number->value()};
  return {.hash = hash, .number = ReadTime(text, time) ? time.seconds : std::nan("")};
}

}  // namespace

uint32_t HashOfNumber(double number) {
  number += 0.0;  // Negative zero is zero.
  return static_cast<uint32_t>(XXH3_64bits(&number, sizeof number));
}

Sample Identify(std::string_view text) {
  Number number;
  TimeText time;
  return IdentityOf(text, ReadNumber(text, number) ? &number : nullptr, time);
}

uint8_t FieldCounter::AddDistinct(const record::Cell& cell, uint64_t hash, size_t slot, uint64_t line) {
  if (distinct_.size() == kMaxValues ||
      (distinct_.size() > 1 && texts_.size() + cell.text.size() > kMaxTextBytes)) {
    ExamineDistinct();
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
  size_t index = 0;
  while (index < field_.times.size() && field_.times[index].pattern != time_.pattern) ++index;
  if (index == kMaxTimeFormats) return true;
  if (index == field_.times.size())
    field_.times.push_back({.pattern = time_.pattern, .example = std::string(text)});
  field_.times[index].occurrences.Add(count, line);
  field_.times[index].style.Merge(time_.style);
  // Where day and month may swap places, each value must be read.
  if (time_.style.first_max == 0) {
    time_mask_.Set(text);
    masked_time_ = index;
  }
  return true;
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
  return IdentityOf(text, ReadPaddedNumber(text, number) ? &number : nullptr, time_);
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
  return std::move(field_);
}

void FieldCounter::ListValuesAndSample() {
  std::array<double, kMaxValues> numbers;
  std::array<uint64_t, kMaxValues> order;  // A value's hash, and below it its index.
  for (size_t i = 0; i < distinct_.size(); ++i) {
    const Sample identity = Identify(Text(distinct_[i].offset, distinct_[i].size));
    numbers[i] = identity.number;
    order[i] = uint64_t{identity.hash} << 32 | i;
  }
  field_.sample.reserve(draws_.size());
  for (const Draw& draw : draws_) {
    Sample& sample = field_.sample.emplace_back(draw.sample);
    if (draw.size == 0) continue;
    const Sample identity = field_.many_values
                                ? Identify(Text(draw.offset, draw.size))
                                : Sample{.hash = static_cast<uint32_t>(order[draw.value - 1] >> 32),
                                         .number = numbers[draw.value - 1]};
    sample.hash = identity.hash;
    sample.number = identity.number;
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

Profiler::Profiler(record::Reader& reader) : reader_(reader) {}
Profiler::~Profiler() = default;

void Profiler::Add(const record::Record& record) {
  const uint64_t line = record.line;
  if (!record.readable()) {
    if (++profile_.unreadable <= kMaxProblems)
      profile_.problems.push_back({line, std::string(record.problem)});
    return;
  }
  const uint64_t ordinal = ++profile_.records;
  if (ordinal == 1) typed_ = reader_.layout().typed();
  if (ordinal <= kMaxExactLines) lines_.push_back(line);
  AddRow(record.raw);
  for (const record::Cell& cell : record.cells) {
    if (cell.field >= counters_.size()) counters_.resize(cell.field + 1);
    std::unique_ptr<FieldCounter>& counter = counters_[cell.field];
    if (!counter) counter = std::make_unique<FieldCounter>(typed_);
    counter->Add(cell, ordinal, line);
  }
}

void Profiler::AddRow(std::string_view raw) {
  const uint64_t hash = XXH3_64bits(raw.data(), raw.size());
  profile_.bytes += raw.size();
  profile_.digest += hash;
  if (hash > row_limit_) return;
  profile_.rows.push_back({hash, 1});
  if (profile_.rows.size() < 2 * kMaxRowHashes) return;
  CompactRows(profile_.rows);
  if (profile_.rows.size() == kMaxRowHashes) row_limit_ = profile_.rows.back().hash;
}

// Past the lines that were kept, records are taken to go on at the same pace.
uint64_t Profiler::LineOf(uint64_t ordinal) const {
  if (ordinal == 0 || ordinal > profile_.records) return 0;
  if (ordinal <= lines_.size()) return lines_[ordinal - 1];
  return lines_.back() + (ordinal - lines_.size()) * (lines_.back() - lines_.front()) / (lines_.size() - 1);
}

Profile Profiler::Finish() {
  profile_.layout = reader_.layout();
  profile_.first_line = LineOf(1);
  CompactRows(profile_.rows);
  for (record::FieldId id = 1; id < counters_.size(); ++id) {
    if (!counters_[id]) continue;
    FieldCounter& counter = *counters_[id];
    FieldProfile field = counter.Finish();
    field.absent_tail = {profile_.records - counter.last_present, LineOf(counter.last_present + 1)};
    field.missing_tail = {profile_.records - counter.last_filled, LineOf(counter.last_filled + 1)};
    field.absent_line = counter.first_absent != 0 ? LineOf(counter.first_absent) : field.absent_tail.line;
    counters_[id].reset();  // The next field's profile can use its memory.
    const FieldPath& path = reader_.fields().path(id);
    const auto [at, added] = profile_.fields.try_emplace(path, std::move(field));
    if (!added)
      at->second.Merge(field);  // NOLINT(bugprone-use-after-move): a failed try_emplace moves nothing.
  }
  profile_.maps = reader_.fields().Maps();
  for (const FieldPath& map : profile_.maps) profile_.FoldMap(map);
  profile_.CountSlots();
  return std::move(profile_);
}

Profile ProfileRecords(record::Reader& reader, uint64_t limit) {
  Profiler profiler(reader);
  record::Record record;
  while (profiler.seen() < limit && reader.Next(record)) profiler.Add(record);
  return profiler.Finish();
}

Class Classify(const record::Cell& cell) {
  switch (cell.type) {
    case Json::Type::kNull:
      return kNull;
    case Json::Type::kBool:
      return kBool;
    case Json::Type::kNumber:
      return kNumber;
    case Json::Type::kArray:
      return kArray;
    case Json::Type::kObject:
      return kObject;
    case Json::Type::kString:
      break;
  }
  if (cell.text.empty()) return kEmpty;
  Number number;
  if (ReadNumber(cell.text, number)) return kNumberText;
  TimeText time;
  return ReadTime(cell.text, time) ? kTime : kText;
}

}  // namespace weir::profile
