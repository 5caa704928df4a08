#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"
#include "base/time.h"

namespace weir::profile {

// Writes values as compact bytes, or reads them back. A type lists its members once, in a
// `Transfer(Archive&)` that serves both ways. Bytes that end early throw Error(kCorrupt).
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view bytes) : reading_(true), input_(bytes) {}

  bool reading() const { return reading_; }
  std::string Take() { return std::move(output_); }

  template <typename... Values>
  void operator()(Values&... values) {
    (Move(values), ...);
  }
  // For a hash, which a variable-length integer would only lengthen.
  void Raw(void* data, size_t size);

 private:
  void Varint(uint64_t& value);
  size_t Length(size_t length);

  void Move(double& value) { Raw(&value, sizeof value); }
  void Move(float& value) { Raw(&value, sizeof value); }
  void Move(std::string& text);
  void Move(FieldPath& path);
  void Move(Time& time);

  template <std::integral T>
  void Move(T& value) {
    auto wide = static_cast<uint64_t>(value);
    Varint(wide);
    value = static_cast<T>(wide);
  }
  template <typename T>
    requires requires(T& value, Archive& archive) { value.Transfer(archive); }
  void Move(T& value) {
    value.Transfer(*this);
  }
  template <typename T>
  void Move(std::optional<T>& value) {
    bool present = value.has_value();
    Move(present);
    if (present && reading_) value.emplace();
    if (present) Move(*value);
  }
  template <typename T>
  void Move(std::vector<T>& items) {
    items.resize(Length(items.size()));
    for (T& item : items) Move(item);
  }
  template <typename T>
  void Move(std::map<FieldPath, T>& items) {
    const size_t length = Length(items.size());
    for (auto& [path, item] : items) {
      std::string text = path.str();
      (*this)(text, item);
    }
    for (size_t i = 0; reading_ && i < length; ++i) {
      FieldPath path;
      Move(path);
      Move(items[path]);
    }
  }

  bool reading_ = false;
  std::string_view input_;
  std::string output_;
};

}  // namespace weir::profile
