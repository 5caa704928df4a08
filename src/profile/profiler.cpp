#include "profile/profiler.h"

#include "profile/field_counter.h"
#include "time/calendar.h"

namespace weir::profile {
namespace {

constexpr size_t kMaxExactLines = 1 << 16;

}  // namespace

Profiler::Profiler(record::Reader& reader, const Extras& extras) : reader_(reader) {
  profile_.key.fields = extras.key;
  if (extras.sampled_rows != 0) sample_ = std::make_shared<RowSample>(extras.sampled_rows);
}

Profiler::~Profiler() = default;

void Profiler::Add(const record::Record& record) {
  const uint64_t line = record.line;
  if (!record.readable()) {
    if (++profile_.unreadable <= kMaxProblems)
      profile_.problems.push_back({line, std::string(record.problem)});
    return;
  }
  const uint64_t ordinal = ++profile_.records;
  if (ordinal <= kMaxExactLines) lines_.push_back(line);
  const uint64_t hash = AddRow(record.raw);
  uint64_t shape = 1;
  uint64_t key = 0;
  for (const record::Cell& cell : record.cells) {
    FieldCounter& counter = CounterOf(cell.field);
    counter.Add(cell, ordinal, line);
    shape += counter.shape << static_cast<int>(counter.last_filled == ordinal);
    if (counter.in_key && !cell.text.empty())
      key += XXH3_64bits_withSeed(cell.text.data(), cell.text.size(), counter.shape);
  }
  if (key != 0) keys_.Add(key);
  if (sample_) sample_->Offer(record, hash, shape);
}

void Profiler::AddCells(std::span<const record::Cell> cells, uint64_t line) {
  for (const record::Cell& cell : cells) CounterOf(cell.field).Add(cell, profile_.records, line);
}

FieldCounter& Profiler::AddCounter(record::FieldId field) {
  if (field >= counters_.size()) counters_.resize(field + 1);
  FieldCounter& counter = *(counters_[field] = std::make_unique<FieldCounter>(reader_.layout().typed()));
  const FieldPath& path = reader_.fields().path(field);
  if (!path.repeats()) counter.shape = XXH3_64bits(path.str().data(), path.str().size());
  counter.in_key = std::ranges::count(profile_.key.fields, path) != 0;
  return counter;
}

uint64_t Profiler::AddRow(std::string_view raw) {
  const uint64_t hash = XXH3_64bits(raw.data(), raw.size());
  profile_.bytes += raw.size();
  profile_.digest += hash;
  if (hash > row_limit_) return hash;
  profile_.rows.push_back({hash, 1});
  if (profile_.rows.size() < 2 * kMaxRowHashes) return hash;
  CompactRows(profile_.rows);
  if (profile_.rows.size() == kMaxRowHashes) row_limit_ = profile_.rows.back().hash;
  return hash;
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
  profile_.key.copies = keys_.Copies();
  profile_.key.smallest = keys_.Smallest(kMaxKeyHashes);
  if (sample_) sample_->Finish(reader_.fields());
  profile_.sample = std::move(sample_);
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

Profile ProfileRows(const Profile& whole, const std::vector<size_t>& rows) {
  const RowSample& sample = *whole.sample;
  Profile part{.layout = whole.layout};
  std::vector<std::unique_ptr<FieldCounter>> counters(sample.paths().size());
  for (const size_t index : rows) {
    const RowSample::Row& row = sample.rows()[index];
    if (++part.records == 1) part.first_line = row.line;
    for (const RowSample::Cell& cell : sample.cells(row)) {
      if (!counters[cell.field]) counters[cell.field] = std::make_unique<FieldCounter>(whole.layout.typed());
      counters[cell.field]->Add({cell.field, cell.type, cell.items, sample.text(cell)}, part.records,
                                row.line);
    }
  }
  for (size_t id = 1; id < counters.size(); ++id) {
    if (counters[id]) part.fields.try_emplace(sample.paths()[id], counters[id]->Finish());
  }
  for (const FieldPath& map : whole.maps) part.FoldMap(map);
  part.CountSlots();
  return part;
}

std::optional<int64_t> DayOf(const record::Cell& cell) {
  double seconds = Identify(cell.text).number;
  const std::optional<int> exponent = EpochExponent(seconds);
  if (!exponent || (*exponent != 0 && Classify(cell) == kTime)) return std::nullopt;
  seconds /= kPowersOfTen[*exponent];
  return std::llround(std::floor(seconds / kSecondsInDay));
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
