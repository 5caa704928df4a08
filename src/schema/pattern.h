#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace weir::schema {

// A regular expression of a schema or contract, matched in linear time. Cheap to copy.
class Pattern {
 public:
  explicit Pattern(std::string text);

  const std::string& text() const { return text_; }
  // False for one that is malformed or needs backtracking: look-arounds and back-references.
  bool usable() const { return compiled_ != nullptr; }
  bool FoundIn(std::string_view value) const;  // Anywhere, unless it is anchored. Requires usable().
  std::vector<std::string> Examples() const;   // A few strings in which it is found; perhaps none.

 private:
  std::string text_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace weir::schema
