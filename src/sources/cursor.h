#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace weir::sources {

inline constexpr std::string_view kCursorPlaceholder = "{cursor}";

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
