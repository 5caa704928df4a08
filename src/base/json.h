#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

// A JSON value that keeps its keys in order and its numbers digit for digit, so that it can carry
// records as well as results. Parsing is simdjson's.
//
// Reading a value as the wrong type throws Error(kInvalid), so arguments need no separate check.
// Write `Json x = other`, not `Json x{other}`.
class Json {
 public:
  enum class Type : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };
  struct Member;

  Json();
  Json(std::nullptr_t);
  Json(std::string text);
  Json(std::string_view text);
  Json(const char* text);
  Json(double number);  // Null unless finite.
  template <std::integral T>
  Json(T value) : Json() {
    if constexpr (std::same_as<T, bool>) {
      Assign(Type::kBool, value ? "true" : "false");
    } else {
      Assign(Type::kNumber, std::to_string(value));
    }
  }
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  Json(std::vector<Json> items);
  Json(const std::vector<std::string>& items);

  Json(const Json&);
  Json(Json&&) noexcept;
  Json& operator=(const Json&);
  Json& operator=(Json&&) noexcept;
  ~Json();

  static Json Number(std::string digits);  // Requires IsJsonNumber(digits).
  static Json Array(std::initializer_list<Json> items = {});
  static Json Object(std::initializer_list<Member> members);
  static Json Object();

  // Throws Error(kInvalid) with the cause. Nesting is limited to kMaxDepth.
  static Json Parse(std::string_view text);
  static constexpr int kMaxDepth = 128;

  // Always valid UTF-8: a stray byte becomes U+FFFD.
  std::string Dump() const;
  std::string Pretty() const;
  void AppendTo(std::string& out) const;

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::kNull; }
  bool is_bool() const { return type_ == Type::kBool; }
  bool is_number() const { return type_ == Type::kNumber; }
  bool is_string() const { return type_ == Type::kString; }
  bool is_array() const { return type_ == Type::kArray; }
  bool is_object() const { return type_ == Type::kObject; }

  // A string's content, a number's digits, "true" or "false"; empty for the other types.
  const std::string& text() const { return text_; }

  bool AsBool() const;
  int64_t AsInt() const;
  double AsDouble() const;
  const std::string& AsString() const;
  std::vector<std::string> AsStrings() const;  // Null reads as none.

  // As above, with an answer for null.
  bool BoolOr(bool fallback) const { return is_null() ? fallback : AsBool(); }
  int64_t IntOr(int64_t fallback) const { return is_null() ? fallback : AsInt(); }
  double DoubleOr(double fallback) const { return is_null() ? fallback : AsDouble(); }

  // Empty unless the value is an array, or an object.
  const std::vector<Json>& items() const { return items_; }
  std::vector<Json>& items() { return items_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }

  // Null when there is no such key or item, so that look-ups chain. Find tells absent from null.
  const Json& operator[](std::string_view key) const;
  const Json& At(size_t index) const;
  const Json* Find(std::string_view key) const;
  Json* Find(std::string_view key);

  // Null turns into an object, or an array, on first use. Each returns the stored value.
  Json& Set(std::string_view key, Json value);
  Json& Push(Json value);
  bool Erase(std::string_view key);

  bool HasNul() const;  // In any of its strings or keys.

  // Exact: key order and the spelling of numbers count.
  bool operator==(const Json& other) const;

 private:
  void Assign(Type type, std::string text);

  Type type_ = Type::kNull;
  std::string text_;
  std::vector<Json> items_;
  std::vector<Member> members_;
};

struct Json::Member {
  std::string key;
  Json value;
};

std::string_view Name(Json::Type type);  // "null", "boolean", "number", "string", "array", "object".
bool IsJsonNumber(std::string_view text);
void AppendJsonString(std::string_view text, std::string& out);  // With its quotes.

}  // namespace weir
