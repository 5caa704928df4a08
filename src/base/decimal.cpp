#include "base/decimal.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/text.h"

namespace weir {
namespace {

void DropLeadingZeros(std::string& digits) { digits.erase(0, digits.find_first_not_of('0')); }

void Increment(std::string& digits) {
  size_t at = digits.size();
  while (at > 0 && digits[at - 1] == '9') digits[--at] = '0';
  if (at == 0) {
    digits.insert(0, 1, '1');
  } else {
    ++digits[at - 1];
  }
}

}  // namespace

std::optional<Decimal> Decimal::Parse(std::string_view text) {
  Decimal number;
  number.negative_ = text.starts_with('-');
  if (number.negative_ || text.starts_with('+')) text.remove_prefix(1);
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const std::optional<int64_t> exponent = ParseInt(text.substr(e + (text.substr(e + 1, 1) == "+" ? 2 : 1)));
    if (!exponent || *exponent > kMaxDigits || *exponent < -kMaxDigits) return std::nullopt;
    number.exponent_ = static_cast<int>(*exponent);
    text = text.substr(0, e);
  }
  if (text.size() > kMaxDigits) return std::nullopt;
  number.digits_ = text;
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    number.digits_.erase(point, 1);
    number.exponent_ -= static_cast<int>(text.size() - point - 1);
  }
  if (number.digits_.empty() || number.digits_.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  DropLeadingZeros(number.digits_);
  return number;
}

Decimal Decimal::Times(const Decimal& other) const {
  std::vector<int> columns(digits_.size() + other.digits_.size());
  for (size_t i = 0; i < digits_.size(); ++i) {
    for (size_t j = 0; j < other.digits_.size(); ++j) {
      columns[i + j + 1] += (digits_[i] - '0') * (other.digits_[j] - '0');
    }
  }
  Decimal product;
  product.negative_ = negative_ != other.negative_;
  product.exponent_ = exponent_ + other.exponent_;
  product.digits_.resize(columns.size());
  int carry = 0;
  for (size_t i = columns.size(); i-- > 0;) {
    carry += columns[i];
    product.digits_[i] = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  DropLeadingZeros(product.digits_);
  return product;
}

Decimal Decimal::Over(const Decimal& divisor, std::optional<int> decimals, Rounding rounding) const {
  constexpr int kSignificantDigits = 15;
  // A quotient that ends does so within as many further digits as the divisor has bits.
  constexpr int kDigitsToEnd = 64;
  uint64_t by = 0;
  for (const char digit : divisor.digits_) by = by * 10 + (digit - '0');
  Decimal quotient;
  quotient.negative_ = negative_ != divisor.negative_;
  quotient.exponent_ = exponent_ - divisor.exponent_;
  uint64_t rest = 0;
  const auto bring_down = [&](int digit) {
    rest = rest * 10 + digit;
    quotient.digits_ += static_cast<char>('0' + rest / by);
    rest %= by;
  };
  for (const char digit : digits_) bring_down(digit - '0');
  const int further = std::max(kDigitsToEnd, quotient.exponent_ + decimals.value_or(0) + 1);
  for (int i = 0; i < further && rest != 0; ++i, --quotient.exponent_) bring_down(0);
  DropLeadingZeros(quotient.digits_);
  if (rest == 0) return quotient;
  const int excess = static_cast<int>(quotient.digits_.size()) - kSignificantDigits;
  return quotient.Rounded(decimals.value_or(-quotient.exponent_ - excess), rounding);
}

Decimal Decimal::Rounded(int decimals, Rounding rounding) const {
  Decimal result = *this;
  result.exponent_ = -decimals;
  const int excess = -decimals - exponent_;
  if (excess <= 0) {
    if (!is_zero()) result.digits_.append(-excess, '0');
    return result;
  }
  const int kept = static_cast<int>(digits_.size()) - excess;
  result.digits_.resize(std::max(kept, 0));
  if (rounding == Rounding::kNearest && kept >= 0 && digits_[kept] >= '5') Increment(result.digits_);
  return result;
}

Decimal Decimal::Trimmed() const {
  if (is_zero()) return {};
  Decimal result = *this;
  while (result.digits_.back() == '0') {
    result.digits_.pop_back();
    ++result.exponent_;
  }
  return result;
}

std::string Decimal::str() const {
  std::string text = digits_;
  if (exponent_ > 0 && !is_zero()) text.append(exponent_, '0');
  const size_t fraction = decimals();
  if (text.size() <= fraction) text.insert(0, fraction + 1 - text.size(), '0');
  if (fraction > 0) text.insert(text.size() - fraction, 1, '.');
  return negative_ && !is_zero() ? "-" + text : text;
}

}  // namespace weir
