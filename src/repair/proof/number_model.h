#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "detect/history.h"
#include "repair/proof/figure.h"

namespace weir::repair {

// How likely a field is to have a given number, going by its history: by sign, size and last digits.
// Chances are natural logarithms. The history must outlive it. Not thread-safe.
class NumberModel {
 public:
  explicit NumberModel(const detect::FieldHistory& history);

  bool empty() const { return sized_ == 0; }
  bool is_clock() const { return clock_; }
  double long_share() const { return computed_; }  // Of numbers with so many digits that they say nothing.
  // The step between the field's usual numbers: 0.01, 1 or 5. Zero if they are computed.
  double step() const { return step_; }
  int decimals() const;  // Those that `step` needs.
  double unit() const;   // The place of the last of them. Zero if the numbers are computed.

  double Chance(const Figure& number) const;               // Of just this one. It must not be zero.
  double ChanceWithin(double number, double width) const;  // Of any in a stretch around it.
  // The stretch that a number stands for, as the last digits of past ones share out their neighbourhood.
  double Stretch(const Figure& number) const;
  double PlainStretch(const Figure& number) const;  // The same if no last digit were favoured.
  bool HasHad(double number) const;                 // Whether its sign and size lie among the past ones.

  bool HasDigitsOf(const Figure& number) const;  // Whether past ones have had as many decimals.

  // What the mean of log10 of a batch's sizes should be, if it has this many independent values.
  detect::Forecast Level(double values) const;
  // Whether a batch at that level lies where none of a steady field's has.
  bool HasLeftLevel(double level, double values) const;
  // In standard deviations.
  double SurpriseOfSigns(detect::Rate negative) const;

 private:
  struct Decade {
    double count = 0;
    double low = 0;  // Of log10 of the sizes, as is `high`.
    double high = 0;
    std::map<int, double> grains;
  };

  std::vector<double> PastLevels() const;
  void LearnSizes();
  void LearnDigits();
  double Density(double log_size) const;
  double GrainChance(const Figure& number) const;
  double Novelty() const { return 1 / (sized_ + 1); }

  const detect::FieldHistory& history_;
  double sized_ = 0;
  bool clock_ = false;
  std::map<int, Decade> decades_;
  std::vector<double> latest_;  // log10 of the sizes of the latest numbers.
  double scatter_ = 0;
  double bandwidth_ = 0;
  double step_ = 0;
  int step_grain_ = 0;
  std::map<int, double> grains_;  // Shares. Empty if the numbers are computed.
  double computed_ = 0;
  std::array<double, 10> last_digits_{};  // How much commoner each is, at that place, than one in nine.
  mutable std::unordered_map<int64_t, double> densities_;
};

}  // namespace weir::repair
