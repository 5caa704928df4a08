#include "expr/value.h"

#include <array>
#include <cmath>

#include "base/text.h"

namespace weir::expr {
namespace {

// Every power of ten that a double holds exactly.
constexpr std::array<double, 23> kPowersOfTen = [] {
  std::array<double, 23> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

Value ParseNumber(std::string_view text) {
  if (const std::optional<int64_t> integer = ParseInt(text)) return Value::Integer(*integer);
  const std::optional<double> real = ParseDouble(text);
  return real ? Value::Real(*real) : Value();
}

// As AsNumber, and a CSV file's true and false count as 1 and 0.
Value Comparable(const Value& value) {
  const Value number = value.AsNumber();
  if (!number.is_null() || !value.is_text() || value.text.size() > 5) return number;
  const std::string word = ToLower(value.text);
  return word == "true" || word == "false" ? Value::Integer(word == "true" ? 1 : 0) : Value();
}

template <typename T>
int Sign(const T& left, const T& right) {
  return left < right ? -1 : right < left ? 1 : 0;
}

}  // namespace

Value Value::Real(double number) {
  if (!std::isfinite(number)) return {};
  if (std::abs(number) < 1e15 && number == std::trunc(number)) return Integer(static_cast<int64_t>(number));
  return {Type::kReal, 0, number, {}};
}

Value Value::OfField(Json::Type type, std::string_view text) {
  if (type == Json::Type::kBool) return Integer(text == "true" ? 1 : 0);
  if (type == Json::Type::kNumber) return ParseNumber(text);
  if (text.empty()) return {};
  if (!IsJsonNumber(text)) return Text(text);
  const Value number = ParseNumber(text);
  const bool long_id = number.type == Type::kReal && text.find_first_of(".eE") == std::string_view::npos;
  return number.is_null() || long_id ? Text(text) : number;
}

Value Value::AsNumber() const { return is_text() ? ParseNumber(Trim(text)) : *this; }

std::optional<bool> Value::AsTruth() const {
  const Value number = Comparable(*this);
  if (number.is_null()) return std::nullopt;
  return number.real != 0;
}

Json Value::ToJson() const {
  if (type == Type::kInteger) return integer;
  if (type == Type::kReal) return real;
  return is_text() ? Json(text) : Json();
}

std::optional<int> Compare(const Value& left, const Value& right) {
  if (left.is_text() && right.is_text()) return Sign(left.text, right.text);
  const Value a = Comparable(left);
  const Value b = Comparable(right);
  if (a.is_null() || b.is_null()) return std::nullopt;
  const bool integers = a.type == Value::Type::kInteger && b.type == Value::Type::kInteger;
  return integers ? Sign(a.integer, b.integer) : Sign(a.real, b.real);
}

double RoundToDecimal(double number, double magnitude) {
  magnitude = std::abs(magnitude);
  if (!(magnitude >= 1e-8 && magnitude < 1e14)) return number;
  const double scale = kPowersOfTen[std::min(22, 14 - static_cast<int>(std::floor(std::log10(magnitude))))];
  return std::nearbyint(number * scale) / scale;
}

}  // namespace weir::expr
