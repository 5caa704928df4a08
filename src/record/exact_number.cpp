#include "record/exact_number.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace weir::record {
namespace {

constexpr int64_t kMaxExactDigits = 4096;

template <typename T>
std::optional<T> FromDigits(std::string_view digits) {
  T number{};
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

template <typename T>
std::optional<T> Whole(const Json& value) {
  const std::optional<std::string> digits = value.is_number() ? ScaledInteger(value.text(), 0) : std::nullopt;
  return digits ? FromDigits<T>(*digits) : std::nullopt;
}

template <typename T>
std::optional<T> Real(const Json& value) {
  const std::string& text = value.text();
  const bool real = value.is_number() || text == "NaN" || text == "Infinity" || text == "-Infinity";
  return real ? FromDigits<T>(text) : std::nullopt;
}

void Negate(std::string& bytes) {
  bool carry = true;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    *byte = static_cast<char>(~*byte + carry);
    carry = carry && *byte == 0;
  }
}

}  // namespace

std::optional<std::string> ScaledInteger(std::string_view number, int scale) {
  const bool negative = number.starts_with('-');
  number.remove_prefix(negative);
  int64_t shift = scale;
  if (const size_t mark = number.find_first_of("eE"); mark != std::string_view::npos) {
    const auto exponent = FromDigits<int32_t>(number.substr(mark + 1 + (number[mark + 1] == '+')));
    if (!exponent) return std::nullopt;
    shift += *exponent;
    number = number.substr(0, mark);
  }
  std::string digits(number);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<int64_t>(digits.size() - point);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return "0";
  for (; shift < 0 && digits.back() == '0'; ++shift) digits.pop_back();
  if (shift < 0 || shift + std::ssize(digits) > kMaxExactDigits) return std::nullopt;
  return (negative ? "-" : "") + digits.append(shift, '0');
}

std::optional<int64_t> ExactInt(const Json& value) { return Whole<int64_t>(value); }
std::optional<uint64_t> ExactUnsigned(const Json& value) { return Whole<uint64_t>(value); }
std::optional<double> NearestDouble(const Json& value) { return Real<double>(value); }
std::optional<float> NearestFloat(const Json& value) { return Real<float>(value); }

std::string DecimalFromBytes(std::string_view bytes, int scale) {
  const bool negative = !bytes.empty() && (bytes[0] & 0x80) != 0;
  std::string magnitude(bytes);
  if (negative) Negate(magnitude);
  std::string digits;  // Lowest first.
  while (!magnitude.erase(0, magnitude.find_first_not_of('\0')).empty()) {
    unsigned remainder = 0;
    for (char& byte : magnitude) {
      remainder = remainder * 256 + static_cast<uint8_t>(byte);
      byte = static_cast<char>(remainder / 10);
      remainder %= 10;
    }
    digits += static_cast<char>('0' + remainder);
  }
  if (scale < 0 && !digits.empty()) digits.insert(0, -scale, '0');
  digits.resize(std::max<int64_t>(std::ssize(digits), std::max(scale, 0) + 1), '0');
  if (scale > 0) digits.insert(scale, 1, '.');
  if (negative) digits += '-';
  return {digits.rbegin(), digits.rend()};
}

std::string BytesFromInteger(std::string_view digits) {
  const bool negative = digits.starts_with('-');
  std::string bytes(digits.size() / 2 + 2, '\0');
  for (const char digit : digits.substr(negative)) {
    unsigned carry = digit - '0';
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
      carry += static_cast<uint8_t>(*byte) * 10;
      *byte = static_cast<char>(carry);
      carry >>= 8;
    }
  }
  if (negative) Negate(bytes);
  const char sign = negative ? '\xFF' : '\0';
  size_t needless = 0;
  while (needless + 1 < bytes.size() && bytes[needless] == sign &&
         ((bytes[needless + 1] ^ sign) & 0x80) == 0) {
    ++needless;
  }
  return bytes.substr(needless);
}

}  // namespace weir::record
