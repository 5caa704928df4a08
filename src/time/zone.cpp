#include "time/zone.h"

#include <date/tz.h>

#include "base/error.h"
#include "base/setting.h"
#include "base/text.h"
#include "time/format.h"
#include "time/scanner.h"

namespace weir {
namespace {

const date::time_zone* FindZone(std::string_view name) {
  std::vector<std::string> names;
  try {
    for (const date::time_zone& zone : date::get_tzdb().zones) {
      if (zone.name() == "localtime") continue;  // It would differ between the machines of one installation.
      if (zone.name() == name) return &zone;
      names.push_back(zone.name());
    }
  } catch (const std::runtime_error&) {
    names.clear();
  }
  if (names.empty())
    Fail(ErrorCode::kInvalid, "the time zone '{}' needs tzdata, which is not installed", name);
  const std::string city = "/" + ToLower(ReplaceAll(name, " ", "_"));
  const auto found =
      std::ranges::find_if(names, [&](const auto& one) { return ToLower(one).ends_with(city); });
  const std::string nearest = found != names.end() ? *found : Nearest(name, names);
  Fail(ErrorCode::kInvalid, "unknown time zone '{}'; {}", name,
       found == names.end() && (nearest.empty() || EditDistance(name, nearest) * 4 > name.size())
           ? "write a name such as Europe/Berlin, or an offset such as +01:00"
           : fmt::format("did you mean {}?", nearest));
}

// A zone's file lists its changes up to 2037, and the library ignores the rule that follows them. So a
// later time is looked up in a listed year whose days, from March on, fall on the same weekdays.
date::sys_seconds InListedYear(const date::time_zone& zone, date::sys_seconds time) {
  constexpr date::year kLastListed(2037);
  const auto year_of = [](date::sys_seconds at) {
    return date::year_month_day(date::floor<date::days>(at)).year();
  };
  if (year_of(time) <= kLastListed) return time;
  // A zone without such a rule has its last change in another year.
  if (year_of(zone.get_info(date::sys_days(date::year(9999) / 1 / 1)).begin) != kLastListed) return time;
  const date::sys_days march = year_of(time) / date::March / 1;
  for (date::year year = kLastListed;; --year) {
    const date::sys_days listed = year / date::March / 1;
    if (date::weekday(listed) == date::weekday(march)) return time - (march - listed);
  }
}

int OffsetOf(const date::sys_info& info) { return static_cast<int>(info.offset.count()); }

}  // namespace

Zone::Zone(std::string_view name) : name_(name) {
  TimeScanner in{name};
  if (std::optional<int> offset; in.Offset(offset) && in.rest.empty()) {
    fixed_offset_ = *offset;
  } else if (name != "UTC") {
    rules_ = FindZone(name);
  }
}

int Zone::OffsetAt(Time time) const {
  if (rules_ == nullptr) return fixed_offset_;
  return OffsetOf(rules_->get_info(InListedYear(*rules_, date::floor<std::chrono::seconds>(time))));
}

LocalOffsets Zone::OffsetsOf(const WrittenTime& local) const {
  if (rules_ == nullptr) return {fixed_offset_, fixed_offset_};
  const auto listed = InListedYear(*rules_, date::sys_seconds(std::chrono::seconds(local.seconds)));
  const date::local_info info = rules_->get_info(date::local_seconds(listed.time_since_epoch()));
  return {OffsetOf(info.first), OffsetOf(info.result == date::local_info::unique ? info.first : info.second)};
}

std::string Zone::Doubt(LocalOffsets offsets) const {
  if (offsets.skipped()) return fmt::format("does not exist in {}, whose clocks go forward over it", name_);
  return offsets.repeated() ? fmt::format("occurs twice in {}, whose clocks go back over it", name_) : "";
}

Zone AsZone(const Setting& setting, std::string_view name) {
  try {
    return Zone(name);
  } catch (const Error& error) {
    setting.Refuse(error.what());
  }
}

std::pair<std::string_view, std::string_view> SplitZoneName(std::string_view text) {
  const size_t space = text.rfind(' ');
  if (space == std::string_view::npos || TimeScanner{text.substr(space + 1)}.Word().empty())
    return {text, {}};
  return {text.substr(0, space), text.substr(space + 1)};
}

std::optional<Time> ParseTimeInZone(std::string_view text) {
  const auto [reading, name] = SplitZoneName(text);
  if (name.empty()) return ParseTime(text);
  std::optional<WrittenTime> time = ReadRfc3339(reading);
  if (!time || time->offset) return std::nullopt;
  const Zone zone(name);
  const LocalOffsets offsets = zone.OffsetsOf(*time);
  if (const std::string doubt = zone.Doubt(offsets); !doubt.empty()) {
    const auto with = [&](int offset) {
      return TimeFormat("rfc3339").Write({time->seconds, time->nanoseconds, offset});
    };
    Fail(ErrorCode::kInvalid, "{} {}; write {} or {}", reading, doubt, with(offsets.before),
         with(offsets.after));
  }
  time->offset = offsets.before;
  return time->instant();
}

}  // namespace weir
