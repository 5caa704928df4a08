#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace weir::record {

// Finds where a JSON value ends, by its brackets and quotes alone, so that it also works on a value
// that is malformed or too large to hold.
class JsonSkipper {
 public:
  // Takes the next piece of the value. Returns where in it the value ends, or npos if it goes on.
  size_t Feed(std::string_view text);

 private:
  uint64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool started_ = false;
};

// Where the value that starts at `at` ends, or npos.
size_t JsonValueEnd(std::string_view text, size_t at);

// Calls `visit` with each key, as written between its quotes, and the start of its value, until that
// returns false or the object at `at` ends, is cut short or is malformed.
void VisitJsonMembers(std::string_view text, size_t at,
                      const std::function<bool(std::string_view key, size_t value)>& visit);

}  // namespace weir::record
