#include "repair/proof/figure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/decimal.h"
#include "base/text.h"
#include "profile/number.h"

namespace weir::repair {
namespace {

constexpr int kDigitsKept = 14;  // A double has almost 16, and a product or two spoils the last.

double TimesPowerOfTen(double number, int power) {
  return power >= 0 ? number * std::pow(10.0, power) : number / std::pow(10.0, -power);
}

}  // namespace

Figure::Figure(double number) {
  if (std::fabs(number) < 1e-280 || std::fabs(number) > 1e280 || std::isnan(number)) return;
  grain = static_cast<int>(std::floor(std::log10(std::fabs(number)))) - kDigitsKept + 1;
  units = std::llround(TimesPowerOfTen(std::fabs(number), -grain));
  for (; units % 10 == 0; units /= 10) ++grain;
  for (int64_t rest = units; rest != 0; rest /= 10) ++digits;
  value = std::copysign(TimesPowerOfTen(static_cast<double>(units), grain), number);
}

bool Figure::computed() const { return digits >= profile::kManyDigits; }

std::optional<double> NumberIn(const Json& value) {
  profile::Number number;
  if (value.is_bool() || !profile::ReadNumber(Trim(value.text()), number)) return std::nullopt;
  return number.value();
}

double CommonStep(const std::vector<Figure>& figures) {
  int finest = INT32_MAX;
  for (const Figure& figure : figures) {
    if (figure.computed()) return 0;
    if (figure.digits != 0) finest = std::min(finest, figure.grain);
  }
  int64_t common = 0;
  for (const Figure& figure : figures) {
    if (figure.digits == 0 || figure.digits + figure.grain - finest > 18) continue;
    common =
        std::gcd(common, figure.units * static_cast<int64_t>(profile::kPowersOfTen[figure.grain - finest]));
  }
  return common == 0 ? 0 : TimesPowerOfTen(static_cast<double>(common), finest);
}

std::string PlainDecimal(double number) { return Decimal::Parse(fmt::format("{:.12g}", number))->str(); }

bool IsMultiple(double number, double step) { return SameNumber(number / step, std::round(number / step)); }

bool SameNumber(double a, double b) {
  return std::fabs(a - b) <= 2e-14 * std::max(std::fabs(a), std::fabs(b));
}

}  // namespace weir::repair
