#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "time/calendar.h"
#include "time/zone.h"

namespace weir {

// A way of writing times: a strftime pattern, rfc3339, or a count such as unix_s or excel_days.
// docs/repairs.md lists the directives. It depends on no locale.
class TimeFormat {
 public:
  explicit TimeFormat(std::string_view text);  // Throws Error(kInvalid).
  // For reading by a pattern of Java's DateTimeFormatter, as a data contract has them: yyyy-MM-dd HH:mm.
  // Nothing if it has a letter other than y u M d H m s S X x Z, a month's name, or an optional part.
  static std::optional<TimeFormat> FromJava(std::string_view pattern);

  // The whole text must match, and name a day that exists.
  std::optional<WrittenTime> Read(std::string_view text) const;
  // On the clocks of `zone`. Without one, a pattern that shows an offset keeps the time's, and others get
  // UTC.
  std::string Write(WrittenTime time, const std::optional<Zone>& zone = std::nullopt) const;

  const std::string& text() const { return text_; }
  bool is_count() const { return unix_digits_ || day_zero_; }
  // Whether it names an instant, and not only a clock's reading.
  bool fixes_offset() const;

  struct Piece {
    char directive = 0;  // 0 for `literal`.
    char literal = 0;
    int fewest = 1;  // Digits that it reads.
    int most = 2;
    bool padded = true;
    bool colon = false;
    int width = 0;  // Of a written fraction; 0 for as many digits as it needs.
  };

 private:
  TimeFormat() = default;

  std::string text_;
  std::vector<Piece> pieces_;
  std::optional<int> unix_digits_;   // Of a second's fraction.
  std::optional<int64_t> day_zero_;  // For a count of days: the day that is 0, in days since 1970.
};

// A strftime pattern as Java spells it. Nothing if FromJava could not read the result.
std::optional<std::string> ToJavaPattern(std::string_view pattern);

// What ParseTime takes, as it was written.
std::optional<WrittenTime> ReadRfc3339(std::string_view text);

}  // namespace weir
