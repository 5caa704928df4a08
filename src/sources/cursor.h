#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/setting.h"

namespace weir::sources {

inline constexpr std::string_view kCursorPlaceholder = "{cursor}";

// Asks a source only for what is new: {cursor} in its URL or command stands for the greatest value of
// `field` so far, less the look-back.
struct CursorOptions {
  FieldPath field;
  std::string start;
  int64_t lookback = 0;  // Milliseconds for a time; otherwise in the field's own unit.
};

std::optional<CursorOptions> ParseCursor(const Setting& cursor);  // Nothing if it is absent.

// A whole number, a date or an ISO time. It comes from feed data and goes into commands and queries,
// so nothing else is accepted.
class CursorValue {
 public:
  static std::optional<CursorValue> Parse(std::string_view text);

  bool is_time() const { return is_time_; }
  const std::string& text() const { return text_; }
  // Written as this value is, so that a source which compares text still gets it right. A time moves
  // back by whole seconds and a date by whole days, rounded up.
  CursorValue Minus(int64_t amount) const;

  bool operator<(const CursorValue& other) const { return order_ < other.order_; }

 private:
  std::string text_;
  bool is_time_ = false;
  std::pair<int64_t, int64_t> order_;  // For a time, seconds and nanoseconds.
};

}  // namespace weir::sources
