#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace weir {

class Setting;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;  // Always UTC.

inline int64_t ToMillis(Time time) { return time.time_since_epoch().count(); }
inline Time FromMillis(int64_t millis) { return Time(Duration(millis)); }

// RFC 3339. A space may stand for the T; seconds, the zone or the whole time of day may be left out.
std::optional<Time> ParseTime(std::string_view text);
std::string FormatTime(Time time);       // 2020-11-09T05:30:00Z, with milliseconds unless they are zero.
std::string FormatDate(Time time);       // 2020-11-09
std::string FormatDayOrTime(Time time);  // The date alone, if it is midnight.

// A number and a unit, or several: 250ms, 30s, 5m, 1h30m, 1d, 2w.
std::optional<Duration> ParseDuration(std::string_view text);
std::string FormatDuration(Duration duration);  // Its two largest units: 3d4h.
std::string FormatAge(Duration duration);       // The same, but whole or many days in words.
Duration AsDuration(const Setting& setting);    // Refuses anything else.

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time Now() const = 0;
};

const Clock& SystemClock();

}  // namespace weir
