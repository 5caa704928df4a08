#include "detect/checks/segment_history.h"

#include <algorithm>
#include <cmath>

namespace weir::detect {
namespace {

// The chance, for each period and across all segments, of calling one missing that is only quiet.
constexpr double kSegmentFalseAlarms = 0.001;

bool FollowsTheWeek(const std::vector<int64_t>& rows) {
  constexpr size_t kWeek = 7;
  if (rows.size() <= 3 * kWeek) return false;
  for (size_t i = kWeek; i < rows.size(); ++i) {
    if ((rows[i] == 0) != (rows[i - kWeek] == 0)) return false;
  }
  return true;
}

}  // namespace

std::pair<int64_t, int64_t> SegmentHistory::Range() const {
  std::pair<int64_t, int64_t> range;
  for (const int64_t count : rows) {
    if (count > 0)
      range = {range.first == 0 ? count : std::min(range.first, count), std::max(range.second, count)};
  }
  return range;
}

bool SegmentHistory::IsOverdue(int64_t periods, size_t segments) const {
  if (rows.size() < kPeriodsToLearn) return false;
  int64_t absences = 0;
  int64_t gap = 0;
  int64_t longest_gap = 0;
  for (const int64_t count : rows) {
    gap = count == 0 ? gap + 1 : 0;
    absences += count == 0 ? 1 : 0;
    longest_gap = std::max(longest_gap, gap);
  }
  if (periods <= 2 * longest_gap) return false;

  const auto known = static_cast<double>(rows.size());
  const auto tracked = static_cast<double>(segments);
  const auto [fewest, most] = Range();
  // Random arrivals give one count again with a chance of at most 1/e, so a count that never varies
  // is a schedule: one row a day, say.
  const bool scheduled = fewest == most && tracked * std::exp(-known) < 10 * kSegmentFalseAlarms;
  if (absences == 0 ? fewest >= 10 || scheduled : FollowsTheWeek(rows)) return true;
  const double chance = (static_cast<double>(absences) + 1) / (known + 2);
  return tracked * std::pow(chance, static_cast<double>(periods)) < kSegmentFalseAlarms;
}

void SegmentHistory::AddPeriod(int64_t count, bool was_overdue) {
  if (!was_overdue) rows.resize(rows.size() + std::min<size_t>(absent, kPeriods), 0);
  rows.push_back(count);
  if (rows.size() > kPeriods) rows.erase(rows.begin(), rows.end() - kPeriods);
  absent = 0;
}

Json SegmentHistory::Save() const {
  Json counts = Json::Array();
  for (const int64_t count : rows) counts.Push(count);
  // One digit a column, because there may be a thousand segments of hundreds of columns.
  std::string full;
  Json dark = Json::Array();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    full += static_cast<char>('0' + column.full);
    if (column.dark > 0) dark.Push(Json::Array({i, column.dark, column.dark_rows, column.dark_since}));
  }
  return Json::Array({counts, absent, last_period, last_sequence, last_batch, full, dark});
}

SegmentHistory SegmentHistory::Load(const Json& saved) {
  SegmentHistory history{.absent = saved.At(1).AsInt(),
                         .last_period = saved.At(2).AsInt(),
                         .last_sequence = saved.At(3).AsInt(),
                         .last_batch = saved.At(4).text()};
  for (const Json& count : saved.At(0).items()) history.rows.push_back(count.AsInt());
  for (const char digit : saved.At(5).text()) history.columns.push_back({.full = digit - '0'});
  for (const Json& item : saved.At(6).items()) {
    Column& column = history.columns.at(item.At(0).AsInt());
    column = {column.full, static_cast<int>(item.At(1).AsInt()), item.At(2).AsInt(), item.At(3).AsInt()};
  }
  return history;
}

}  // namespace weir::detect
