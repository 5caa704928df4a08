#include "detect/excused_days.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::detect {
namespace {

using std::chrono::days;

constexpr size_t kLongestName = 200;

Time EndOf(const DayRange& range) { return range.last + days(1); }

std::chrono::sys_days ParseDay(const Setting& entry, std::string_view text) {
  const std::optional<Time> time = ParseTime(Trim(text));
  if (!time || FormatDate(*time) != Trim(text)) {
    entry.Refuse(
        fmt::format("'{}' is no date. Write 2026-04-03, a range such as 2026-11-23..2026-11-30, or the "
                    "path of an .ics file",
                    entry.written()));
  }
  return std::chrono::floor<days>(*time);
}

// Many feeds share one file, and working out its repeats takes longer than the rest of a command.
std::vector<DayRange> DaysOfFile(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::string, std::pair<std::string, std::vector<DayRange>>> last_read;  // Text and days.
  std::string text = ReadFile(SystemFiles(), path);
  const std::scoped_lock lock(mutex);
  const auto known = last_read.find(path);
  if (known != last_read.end() && known->second.first == text) return known->second.second;
  std::vector<DayRange> ranges = ReadIcalendar(text);
  last_read[path] = {std::move(text), ranges};
  return ranges;
}

std::vector<DayRange> ParseEntry(const Setting& entry) {
  const std::string text = entry.AsString();
  if (ToLower(text).ends_with(".ics") || ToLower(text).ends_with(".ical")) {
    try {
      return DaysOfFile(entry.AsPath());
    } catch (const Error& error) {
      entry.Refuse(fmt::format("{}: {}", entry.written(), error.what()));
    }
  }
  const size_t dots = text.find("..");
  const auto first = ParseDay(entry, text.substr(0, dots));
  const auto last = dots == std::string::npos ? first : ParseDay(entry, text.substr(dots + 2));
  if (last < first) entry.Refuse("this range ends before it begins");
  return {{first, last}};
}

}  // namespace

ExcusedDays::ExcusedDays(std::vector<DayRange> ranges) {
  std::ranges::stable_sort(ranges, {}, &DayRange::first);
  for (DayRange& range : ranges) {
    if (ranges_.empty() || range.first > EndOf(ranges_.back())) {
      ranges_.push_back(std::move(range));
      continue;
    }
    DayRange& joined = ranges_.back();
    joined.last = std::max(joined.last, range.last);
    if (joined.name.size() < kLongestName && joined.name.find(range.name) == std::string::npos)
      joined.name += (joined.name.empty() ? "" : ", ") + range.name;
  }
}

ExcusedDays ExcusedDays::Parse(const Setting& calendar) {
  std::vector<DayRange> ranges;
  for (const Setting& entry : calendar.Items())
    std::ranges::move(ParseEntry(entry), std::back_inserter(ranges));
  return ExcusedDays(std::move(ranges));
}

std::vector<DayRange>::const_iterator ExcusedDays::FirstFrom(Time time) const {
  return std::ranges::upper_bound(ranges_, time, {}, EndOf);
}

bool ExcusedDays::Has(Time time) const {
  const auto range = FirstFrom(time);
  return range != ranges_.end() && range->first <= time;
}

Duration ExcusedDays::OrdinaryTime(Time from, Time to) const {
  Duration ordinary = to - from;
  for (auto range = FirstFrom(from); from < to && range != ranges_.end() && range->first < to; ++range)
    ordinary -= std::min(to, EndOf(*range)) - std::max<Time>(from, range->first);
  return ordinary;
}

Time ExcusedDays::Before(Time time, Duration ordinary) const {
  auto range = FirstFrom(time);
  if (Has(time)) time = range->first;
  for (; range != ranges_.begin() && time - ordinary < EndOf(range[-1]); --range) {
    ordinary -= time - EndOf(range[-1]);
    time = range[-1].first;
  }
  return time - ordinary;
}

std::vector<DayRange> ExcusedDays::From(Time time, size_t limit) const {
  const auto first = FirstFrom(time);
  return {first, first + std::min<ptrdiff_t>(static_cast<ptrdiff_t>(limit), ranges_.end() - first)};
}

}  // namespace weir::detect
