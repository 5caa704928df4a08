#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "time/time.h"

namespace weir::profile {

// Writes values as tagged bytes, or reads them back. A type lists its members once, in a
// `Transfer(Serializer&)` that serves both ways, under tags that rise from 1 and are never used again.
// Reading skips a tag that the type does not list, and leaves a member as it is if its tag is missing.
// Bytes that make no sense throw Error(kCorrupt). docs/architecture.md describes them.
class Serializer {
 public:
  template <typename T>
  static std::string Write(const T& value) {
    Serializer serializer;
    const_cast<T&>(value).Transfer(serializer);
    return serializer.output_.substr(0, serializer.written_);
  }
  template <typename T>
  static void Read(std::string_view bytes, T& value) {
    Serializer serializer;
    serializer.reading_ = true;
    serializer.input_ = bytes;
    value.Transfer(serializer);
  }

  bool reading() const { return reading_; }

  template <typename T>
  void operator()(uint32_t tag, T& value) {
    if (Enter(tag, WireOf<T>())) Move(value);
  }
  template <typename T>
  void operator()(uint32_t tag, std::optional<T>& value) {
    if ((reading_ || value) && Enter(tag, WireOf<T>())) Move(reading_ ? value.emplace() : *value);
  }
  // One that was never measured is NaN, and that is what a missing tag reads as.
  template <std::floating_point T>
  void Statistic(uint32_t tag, T& value) {
    if (reading_) value = std::numeric_limits<T>::quiet_NaN();
    if (reading_ || !std::isnan(value)) (*this)(tag, value);
  }
  // Zero takes no room, and so cannot be told from a missing tag. Not for a statistic that is new.
  template <std::integral T>
  void Sparse(uint32_t tag, T& value) {
    if (reading_ || value != 0) (*this)(tag, value);
  }
  // At its full width, since a variable-length integer would only lengthen it.
  template <std::unsigned_integral T>
    requires(sizeof(T) >= 4)
  void Hash(uint32_t tag, T& value) {
    if (Enter(tag, sizeof(T) == 4 ? kFourBytes : kEightBytes)) Fixed<sizeof(T)>(&value);
  }

 private:
  enum Wire : uint8_t { kVarint, kFourBytes, kEightBytes, kSized };

  // What to go on with after a sized value.
  struct Outer {
    std::string_view rest;
    size_t start = 0;
    uint32_t tag = 0;
  };

  template <typename T>
  static constexpr Wire WireOf() {
    if (std::integral<T> || std::same_as<T, Time>) return kVarint;
    if (std::floating_point<T>) return sizeof(T) == 4 ? kFourBytes : kEightBytes;
    return kSized;
  }

  Serializer() = default;

  bool Enter(uint32_t tag, Wire wire);  // Whether the member's value comes next.
  void Open(Outer& outer);
  void Close(const Outer& outer);
  void Varint(uint64_t& value);
  size_t Count(size_t count);
  template <size_t Size>
  void Fixed(void* data);

  char* Room(size_t size);
  void Put(uint64_t value);
  uint64_t Get();
  std::string_view Get(uint64_t size);

  void Move(double& value) { Fixed<sizeof value>(&value); }
  void Move(float& value) { Fixed<sizeof value>(&value); }
  void Move(uint64_t& value) { Varint(value); }
  void Move(int64_t& value);
  void Move(std::string& text);
  void Move(FieldPath& path);
  void Move(Json& json);
  void Move(Time& time);

  template <std::integral T>
  void Move(T& value) {
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = value;
    Move(wide);
    if (reading_) value = static_cast<T>(wide);
  }
  template <typename T>
    requires requires(T& value, Serializer& serializer) { value.Transfer(serializer); }
  void Move(T& value) {
    Outer outer;
    Open(outer);
    value.Transfer(*this);
    Close(outer);
  }
  template <typename T>
  void Move(std::vector<T>& items) {
    Outer outer;
    Open(outer);
    items.resize(Count(items.size()));
    for (T& item : items) Move(item);
    Close(outer);
  }
  template <typename T, size_t Size>
  void Move(std::array<T, Size>& items) {
    Outer outer;
    Open(outer);
    const size_t stored = Count(Size);
    for (size_t i = 0; i < stored && i < Size; ++i) Move(items[i]);
    Close(outer);
  }
  template <typename Key, typename T>
  void Move(std::map<Key, T>& items) {
    Outer outer;
    Open(outer);
    const size_t count = Count(items.size());
    if (reading_) {
      for (size_t i = 0; i < count; ++i) {
        Key key{};
        Move(key);
        Move(items[std::move(key)]);
      }
    } else {
      for (auto& [key, item] : items) {
        Move(const_cast<Key&>(key));
        Move(item);
      }
    }
    Close(outer);
  }

  bool reading_ = false;
  std::string_view input_;  // What is left of the innermost value.
  std::string output_;
  size_t written_ = 0;
  uint32_t last_tag_ = 0;  // Written in the innermost value.
};

}  // namespace weir::profile
