#include "sources/cursor.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "time/format.h"
#include "time/time.h"

namespace weir::sources {
namespace {

constexpr size_t kDateLength = 10;   // 2020-11-09
constexpr size_t kClockLength = 19;  // 2020-11-09T05:30:00

// `9` in the shape stands for any digit.
bool HasShape(std::string_view text, std::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(),
                    [](char c, char wanted) { return wanted == '9' ? c >= '0' && c <= '9' : c == wanted; });
}

}  // namespace

std::optional<CursorValue> CursorValue::Parse(std::string_view text) {
  CursorValue value;
  value.text_ = text;
  if (const auto number = ParseInt(text)) {
    value.order_ = {*number, 0};
    return value;
  }
  const std::string_view clock = text.substr(0, kClockLength);
  const bool shaped = HasShape(clock, "9999-99-99") || HasShape(clock, "9999-99-99T99:99:99") ||
                      HasShape(clock, "9999-99-99 99:99:99");
  if (text.ends_with(" UTC")) text.remove_suffix(4);
  const auto time = shaped ? ReadRfc3339(text) : std::nullopt;
  if (!time) return std::nullopt;
  value.is_time_ = true;
  value.order_ = {time->AtOffset(0).seconds, time->nanoseconds};
  return value;
}

CursorValue CursorValue::Minus(int64_t amount) const {
  if (amount == 0) return *this;
  if (!is_time_) {
    return *Parse(
        std::to_string(std::max(order_.first, std::numeric_limits<int64_t>::min() + amount) - amount));
  }
  const size_t length = std::min(text_.size(), kClockLength);
  const Time earlier =
      std::chrono::floor<std::chrono::seconds>(*ParseTime(text_.substr(0, length)) - Duration(amount));
  std::string text = FormatTime(earlier).substr(0, length);
  if (length > kDateLength) text[kDateLength] = text_[kDateLength];
  return Parse(text + text_.substr(length)).value_or(*this);
}

std::optional<CursorOptions> ParseCursor(const Setting& cursor) {
  if (!cursor) return std::nullopt;
  cursor.AllowKeys({"field", "start", "lookback"});
  CursorOptions options{.field = cursor.Require("field").AsField(),
                        .start = cursor.Require("start").AsString()};
  const auto start = CursorValue::Parse(options.start);
  if (!start) cursor["start"].Refuse("expected a whole number, a date or a time, written as the field is");
  if (const Setting lookback = cursor["lookback"]) {
    options.lookback = start->is_time() ? AsDuration(lookback).count() : lookback.AsInt();
    if (options.lookback < 0) lookback.Refuse("must not be negative");
  }
  return options;
}

}  // namespace weir::sources
