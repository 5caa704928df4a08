#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::repair {

// A time as it was written: on the clock of its zone, if it names one, and otherwise taken as UTC.
struct WrittenTime {
  int64_t seconds = 0;  // Since 1970, on that clock.
  int32_t nanoseconds = 0;
  int offset_minutes = 0;
};

// A way of writing times: a strftime pattern, rfc3339, or a count such as unix_s or excel_days.
// docs/repairs.md lists the directives. It depends on no locale.
class TimeFormat {
 public:
  explicit TimeFormat(std::string_view text);  // Throws Error(kInvalid).

  // The whole text must match, and name a day that exists.
  std::optional<WrittenTime> Read(std::string_view text) const;
  // A pattern with no zone gets UTC.
  std::string Write(WrittenTime time) const;

  bool is_count() const { return unix_digits_ || day_zero_; }

  struct Piece {
    char directive = 0;  // 0 for `literal`.
    char literal = 0;
    bool padded = true;
    bool colon = false;
    int width = 0;  // Of a fraction; 0 for as many digits as it needs.
  };

 private:
  std::vector<Piece> pieces_;
  std::optional<int> unix_digits_;   // Of a second's fraction.
  std::optional<int64_t> day_zero_;  // For a count of days: the day that is 0, in days since 1970.
};

}  // namespace weir::repair
