#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace weir::schema {

struct Moment {
  Time time;  // On 1970-01-01 for a time of day, and in UTC if no zone was given.
  bool zoned = false;
};

// A pattern of Java's DateTimeFormatter, which is how a data contract spells a date: yyyy-MM-dd HH:mm.
class DateFormat {
 public:
  // Nothing if it has a letter other than y u M d H m s S X x Z, a month's name, or an optional part.
  static std::optional<DateFormat> Parse(std::string_view pattern);

  const std::string& pattern() const { return pattern_; }
  std::optional<Moment> Read(std::string_view text) const;

 private:
  struct Part {
    char letter = 0;  // Zero for a literal.
    size_t width = 0;
    char literal = 0;
  };

  std::string pattern_;
  std::vector<Part> parts_;
};

// RFC 3339 as ParseTime takes it, or only its time of day.
std::optional<Moment> ReadIsoMoment(std::string_view text, bool time_of_day);

}  // namespace weir::schema
