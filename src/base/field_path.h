#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

// A path into a record: `category.code`, `items[].price`, `labels{}` for a map's values. A key that
// is empty or holds `.`, `[`, `{` or `"` is double-quoted, with each `"` inside doubled. The path
// with no steps is the record itself.
class FieldPath {
 public:
  struct Step {
    enum class Kind { kKey, kItems, kValues };
    Kind kind = Kind::kKey;
    std::string key;

    bool operator==(const Step&) const = default;
  };

  FieldPath() = default;
  static FieldPath Parse(std::string_view text);  // Throws Error(kInvalid).

  FieldPath Key(std::string_view key) const;
  FieldPath Items() const;
  FieldPath Values() const;
  FieldPath Parent() const;  // Requires !is_root().

  bool is_root() const { return steps_.empty(); }
  bool repeats() const;  // Whether it goes through an array or a map, so that a record may have many.
  const std::vector<Step>& steps() const { return steps_; }
  const std::string& str() const { return text_; }

  // Whether `other` is this path or lies below it. `{}` on either side matches any key.
  bool Covers(const FieldPath& other) const;
  bool Overlaps(const FieldPath& other) const { return Covers(other) || other.Covers(*this); }

  bool operator==(const FieldPath& other) const { return text_ == other.text_; }
  std::strong_ordering operator<=>(const FieldPath& other) const { return text_ <=> other.text_; }

 private:
  void Append(Step step);

  std::vector<Step> steps_;
  std::string text_;
};

bool OverlapsAny(const std::vector<FieldPath>& paths, const FieldPath& path);

}  // namespace weir
