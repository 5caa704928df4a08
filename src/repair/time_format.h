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

// A way of writing times: a strftime pattern, or rfc3339, unix_s, unix_ms, unix_us or unix_ns.
// docs/repairs.md lists the directives. It depends on no locale.
class TimeFormat {
 public:
  explicit TimeFormat(std::string_view text);  // Throws Error(kInvalid).

  // The whole text must match, and name a day that exists.
  std::optional<WrittenTime> Read(std::string_view text) const;
  // A pattern with no zone gets UTC.
  std::string Write(WrittenTime time) const;

  bool is_unix() const { return unix_digits_.has_value(); }

  struct Piece {
    char directive = 0;  // 0 for `literal`.
    char literal = 0;
    bool padded = true;
    bool colon = false;
    int width = 0;  // Of a fraction; 0 for as many digits as it needs.
  };

 private:
  std::vector<Piece> pieces_;
  std::optional<int> unix_digits_;  // Of a second's fraction.
};

}  // namespace weir::repair
