#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

enum class Rounding { kNearest, kDown };  // A half goes away from zero; down is towards zero.

// An exact decimal number that remembers its trailing zeros.
class Decimal {
 public:
  // Bounds the digits and the exponent, so that 1e999999999 cannot fill the memory.
  static constexpr int kMaxDigits = 400;
  static constexpr size_t kMaxDivisorDigits = 18;

  static std::optional<Decimal> Parse(std::string_view text);

  Decimal Times(const Decimal& other) const;
  // Exact if the quotient ends. If not, it is rounded to `decimals`, or without that to 15 significant
  // digits. Requires divisor.can_divide().
  Decimal Over(const Decimal& divisor, std::optional<int> decimals = std::nullopt,
               Rounding rounding = Rounding::kNearest) const;
  Decimal Rounded(int decimals, Rounding rounding) const;  // Pads with zeros too.
  Decimal Trimmed() const;                                 // Without trailing zeros.

  bool is_zero() const { return digits_.empty(); }
  bool can_divide() const { return !is_zero() && digits_.size() <= kMaxDivisorDigits; }
  int decimals() const { return exponent_ < 0 ? -exponent_ : 0; }
  std::string str() const;  // A JSON number with no exponent.

 private:
  bool negative_ = false;
  std::string digits_;  // No leading zeros, so empty for zero.
  int exponent_ = 0;
};

}  // namespace weir
