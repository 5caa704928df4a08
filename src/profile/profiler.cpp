#include "profile/profiler.h"

#include "profile/field_counter.h"
#include "record/csv_values.h"
#include "time/calendar.h"

namespace weir::profile {
namespace {

constexpr size_t kMaxExactLines = 1 << 16;

std::optional<int64_t> DayOfEpoch(double number, bool in_seconds) {
  const std::optional<int> exponent = EpochExponent(number);
  if (!exponent || (*exponent != 0 && in_seconds)) return std::nullopt;
  return static_cast<int64_t>(number / kPowersOfTen[*exponent] / kSecondsInDay);
}

// Whoever wrote a column of nothing but "N/A" had no value to take its type from, so it is text by default.
bool TakeForEmpty(const record::Layout& layout, FieldProfile& field) {
  if (!layout.columnar() || field.values.size() != 1 || field.filled() != field.count(kText) ||
      record::SpellingOfNull(field.values[0].text) != record::NullSpelling::kAlways)
    return false;
  FieldProfile empty{.classes = field.classes, .spelt_null = field.classes[kText]};
  empty.classes[kNull].Merge(std::exchange(empty.classes[kText], {}));
  field = std::move(empty);
  return true;
}

}  // namespace

Profiler::Profiler(record::Reader& reader, const Extras& extras)
    : reader_(reader), columnar_(reader.layout().columnar()) {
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
  const record::Fingerprint* const given = columnar_ ? reader_.LastFingerprint() : nullptr;
  const record::Fingerprint row =
      given != nullptr
          ? *given
          : record::Fingerprint{XXH3_64bits(record.raw.data(), record.raw.size()), record.raw.size()};
  AddRow(row);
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
  if (sample_) sample_->Offer(row.hash, shape, [at = &record]() -> const record::Record& { return *at; });
}

void Profiler::Add(const record::Block& block, record::Stretch rows) {
  const uint64_t ordinal_base = profile_.records + 1 - rows.from;
  for (uint32_t row = rows.from; row < rows.to; ++row) {
    if (++profile_.records <= kMaxExactLines) lines_.push_back(block.first_line + row);
    AddRow(block.fingerprints[row]);
  }
  row_shapes_.assign(rows.size(), 1);
  row_keys_.assign(rows.size(), 0);
  for (const record::Column* column : block.columns) {
    const record::Stretch slots = column->SlotsOf(rows);
    if (slots.size() == 0) continue;
    FieldCounter& counter = CounterOf(column->field);
    counter.AddColumn(block, *column, slots, ordinal_base);
    for (uint32_t slot = slots.from; counter.shape != 0 && slot < slots.to; ++slot) {
      row_shapes_[column->rows[slot] - rows.from] +=
          counter.shape << static_cast<int>(column->states[slot] == record::Column::kFilled);
    }
    for (uint32_t slot = slots.from; counter.in_key && slot < slots.to; ++slot) {
      const std::string_view text = block.CellAt(*column, slot).text;
      if (!text.empty())
        row_keys_[column->rows[slot] - rows.from] +=
            XXH3_64bits_withSeed(text.data(), text.size(), counter.shape);
    }
  }
  for (const uint64_t key : row_keys_) {
    if (key != 0) keys_.Add(key);
  }
  if (sample_) SampleRows(block, rows);
}

void Profiler::SampleRows(const record::Block& block, record::Stretch rows) {
  sample_->MakeRoomFor(std::span(block.fingerprints).subspan(rows.from, rows.size()));
  for (uint32_t row = rows.from; row < rows.to; ++row) {
    sample_->Offer(block.fingerprints[row].hash, row_shapes_[row - rows.from],
                   [&]() -> const record::Record& { return block.RecordAt(row); });
  }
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

void Profiler::AddRow(const record::Fingerprint& row) {
  profile_.bytes += row.bytes;
  profile_.digest += row.hash;
  if (row.hash > row_limit_) return;
  profile_.rows.push_back({row.hash, 1});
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
    if (TakeForEmpty(profile_.layout, field)) counter.last_filled = 0;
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
  for (record::Record record; profiler.seen() < limit;) {
    if (const record::Block* block = reader.PeekBlock()) {
      profiler.Add(*block, reader.TakeRows(limit - profiler.seen()));
    } else if (reader.Next(record)) {
      profiler.Add(record);
    } else {
      break;
    }
  }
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
    if (!counters[id]) continue;
    TakeForEmpty(whole.layout,
                 part.fields.try_emplace(sample.paths()[id], counters[id]->Finish()).first->second);
  }
  for (const FieldPath& map : whole.maps) part.FoldMap(map);
  part.CountSlots();
  return part;
}

std::optional<int64_t> DayOf(const record::Cell& cell) {
  return DayOfEpoch(Identify(cell.text).number, Classify(cell) == kTime);
}

std::optional<int64_t> DayOf(const record::Block& block, const record::Column& column, uint32_t slot) {
  const auto value = static_cast<int64_t>(column.values[slot]);
  if (column.kind == record::Column::Kind::kTime) {
    const int64_t day = value / column.ticks_in_day;
    return DayOfEpoch(static_cast<double>(day) * kSecondsInDay, true);
  }
  if (column.kind == record::Column::Kind::kDecimal && column.decimals == 0)
    return DayOfEpoch(static_cast<double>(value), false);
  return DayOf(block.CellAt(column, slot));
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
