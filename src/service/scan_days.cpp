#include "service/scan_days.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "detect/pass.h"
#include "detect/roles.h"

namespace weir::service {
namespace {

constexpr double kSecondsOfDay = detect::kResolutions[detect::kByDay];
constexpr double kDaysToDate = 2 * detect::kBatchesInWeek;  // Fewer teach less than windows do.
constexpr size_t kDaysOpenInOrder = 3;                      // A record may come so late.
constexpr size_t kFieldsOfOpenDays = 3000;                  // Each takes some tens of kilobytes.
constexpr size_t kMostReadings = 12;

// A table of people has dates too, but not ones that its rows came on.
bool IsNamedAsEventTime(const FieldPath& path) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"date", "day", "time", "timestamp", "datetime", "ts", "dt", "created", "at"});
  constexpr auto kOtherDates = std::to_array<std::string_view>(
      {"birth", "born", "due", "expiry", "expires", "end", "last", "updated"});
  const std::vector<std::string> words = detect::WordsOf(path.str());
  return std::ranges::find_first_of(words, kWords) != words.end() &&
         std::ranges::find_first_of(words, kOtherDates) == words.end();
}

// Tells each record's day. One without a time goes with the record before it.
class DayReader {
 public:
  DayReader(record::Reader& reader, const FieldPath& field)
      : reader_(reader), field_(field), changes_(reader.fields()), by_column_(reader.layout().columnar()) {}

  // Gives `take` each day with a run of its records, or with one. It returns false to stop the reading.
  template <typename Take>
  bool ReadAll(Take take) {
    for (record::Record record;;) {
      const record::Block* const block = by_column_ ? reader_.PeekBlock() : nullptr;
      if (block != nullptr) by_column_ = !changes_.MayApply();
      if (block != nullptr && by_column_) {
        if (!ReadBlock(*block, take)) return false;
      } else if (!reader_.Next(record)) {
        return true;
      } else if (!take(DayOf(record), 1, [&](detect::Pass& pass) { pass.Add(record); })) {
        return false;
      }
    }
  }

 private:
  void FindField() {
    for (; known_ < reader_.fields().size(); ++known_) {
      if (reader_.fields().path(known_) == field_) id_ = known_;
    }
  }

  template <typename Take>
  bool ReadBlock(const record::Block& block, Take take) {
    FindField();
    const record::Stretch rows = reader_.TakeRows(UINT64_MAX);
    record::Stretch run{rows.from, rows.from};
    const auto end_run = [&](uint32_t row) {
      run = {run.to, row};
      return run.size() == 0 || take(day_, run.size(), [&](detect::Pass& pass) { pass.Add(block, run); });
    };
    for (const record::Column* column : block.columns) {
      const record::Stretch slots = column->field == id_ ? column->SlotsOf(rows) : record::Stretch();
      for (uint32_t slot = slots.from; slot < slots.to; ++slot) {
        if (column->states[slot] != record::Column::kFilled ||
            (slot > slots.from && column->values[slot] == column->values[slot - 1]))
          continue;
        const int64_t day = profile::DayOf(block, *column, slot).value_or(day_);
        if (day != day_ && !end_run(column->rows[slot])) return false;
        day_ = day;
      }
    }
    text_.clear();
    return end_run(rows.to);
  }

  int64_t DayOf(const record::Record& record) {
    FindField();
    const auto cell = std::ranges::find(record.cells, id_, &record::Cell::field);
    if (cell == record.cells.end() || cell->text.empty() || cell->text == text_) return day_;
    text_ = cell->text;
    // A placeholder or a slip of the year is a fault of the day that it came on.
    day_ = profile::DayOf(*cell).value_or(day_);
    return day_;
  }

  record::Reader& reader_;
  const FieldPath& field_;
  detect::ChangeRecognizer changes_;
  bool by_column_;
  record::FieldId known_ = 1;
  record::FieldId id_ = 0;
  std::string text_;
  int64_t day_ = 0;
};

class DailyReader {
 public:
  DailyReader(const Dating& dating, const DailyReading& reading) : dating_(dating), reading_(reading) {}

  bool ReadInOrder() {
    const std::unique_ptr<record::Reader> reader = reading_.open();
    uint64_t records = 0;
    uint64_t late = 0;
    const auto take = [&](int64_t day, uint64_t count, const auto& add_to) {
      records += count;
      if (day < from_) {
        late += count;
        if (late > detect::kValuesForRule && detect::Ratio(late, records) > detect::kFew &&
            reading_.can_open())
          return false;
        day = open_.begin()->first;
      }
      add_to(PassOf(*reader, day));
      if (open_.size() > kDaysOpenInOrder) CloseFirst(false);
      return true;
    };
    if (!DayReader(*reader, dating_.field).ReadAll(take)) return false;
    while (!open_.empty()) CloseFirst(open_.size() == 1);
    return true;
  }

  bool ReadInAnyOrder() {
    for (size_t readings = 0; readings < kMostReadings; ++readings) {
      const std::unique_ptr<record::Reader> reader = reading_.open();
      int64_t until = INT64_MAX;  // This day and the later ones wait for the next reading.
      DayReader(*reader, dating_.field).ReadAll([&](int64_t day, uint64_t /*count*/, const auto& add_to) {
        if (day < from_ || day >= until) return true;
        add_to(PassOf(*reader, day));
        if (open_.size() > 1 && open_.size() * reader->fields().size() > kFieldsOfOpenDays)
          open_.erase(until = open_.rbegin()->first);
        return true;
      });
      while (!open_.empty()) CloseFirst(until == INT64_MAX && open_.size() == 1);
      if (until == INT64_MAX) return true;
    }
    return false;
  }

 private:
  detect::Pass& PassOf(record::Reader& reader, int64_t day) {
    auto at = open_.find(day);
    if (at == open_.end()) at = open_.try_emplace(day, reader, reading_.assume()).first;
    return at->second;
  }

  void CloseFirst(bool last) {
    const auto first = open_.begin();
    reading_.take(Time(std::chrono::days(first->first)), first->second.Finish(), !last && from_ != INT64_MIN);
    from_ = first->first + 1;
    open_.erase(first);
  }

  const Dating& dating_;
  const DailyReading& reading_;
  std::map<int64_t, detect::Pass> open_;
  int64_t from_ = INT64_MIN;  // The days before it are done.
};

}  // namespace

void DatingFinder::Add(const profile::Profile& window) {
  records_ += window.records;
  for (const auto& [path, field] : window.fields) {
    const auto open_order = [](const profile::SeenTimeFormat& one) {
      return one.style.first_max != 0 && one.style.DayFirst() != false;
    };
    const std::optional<detect::ClockSummary> now =
        path.repeats() || named_.value_or(path) != path ? std::nullopt : detect::SummarizeClock(field);
    // Where the day comes first, or may, a date by itself does not say which day it is.
    if (!now || std::ranges::any_of(field.times, open_order)) continue;
    Clock& clock = clocks_.try_emplace(path, Clock{now->first, now->first}).first->second;
    clock.in_order = clock.in_order && now->first > clock.last - kSecondsOfDay;
    clock = {std::min(clock.first, now->first), std::max(clock.last, now->last),
             clock.records + field.filled(), clock.in_order};
  }
}

bool DatingFinder::Spans(const Clock& clock) const {
  const double days = (clock.last - clock.first) / kSecondsOfDay;
  return days >= kDaysToDate && detect::Ratio(clock.records, records_) >= detect::kAllButTrace &&
         static_cast<double>(records_) >= detect::kValuesForShare * days;
}

std::optional<Dating> DatingFinder::InOrder() const {
  for (const auto& [path, clock] : clocks_) {
    if (clock.in_order && Spans(clock)) return Dating{path, true};
  }
  return std::nullopt;
}

std::optional<Dating> DatingFinder::AtEnd() const {
  if (named_ && clocks_.empty() && records_ != 0) {
    Fail(ErrorCode::kInvalid,
         "the field {} holds no times that say which day it is, so it cannot date the records",
         Printable(named_->str()));
  }
  for (const auto& [path, clock] : clocks_) {
    if (Spans(clock) && (named_ || IsNamedAsEventTime(path))) return Dating{path, false};
  }
  return std::nullopt;
}

bool ReadByDay(const Dating& dating, const DailyReading& reading) {
  DailyReader reader(dating, reading);
  return dating.in_order ? reader.ReadInOrder() : reader.ReadInAnyOrder();
}

}  // namespace weir::service
