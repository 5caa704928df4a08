#pragma once

#include <string>
#include <vector>

#include "repair/proof/number_model.h"

// The ways in which a producer may have multiplied a field's numbers, and how well each explains them.
namespace weir::repair {

// In nats: one explanation is about 150 times as likely as the other.
inline constexpr double kClearMargin = 5;

struct Counted {
  Figure number;  // Not zero.
  double count = 1;
};

struct Conversion {
  enum class Digits {
    kExact,    // Each number is an old one times the factor.
    kRounded,  // And then rounded, so finely that the old one can still be told.
    kFiner,    // The new numbers have digits that the old ones lacked.
    kCoarser,  // The producer has rounded digits away.
  };

  double factor = 1;  // Zero for one that nothing singles out.
  Digits digits = Digits::kExact;
  double step = 0;      // Between the new numbers, unless they are exact.
  double score = 0;     // In nats, with what is usual among producers.
  double surprise = 0;  // Of the level that it gives the batch, in standard deviations.
};

bool SameFactor(double a, double b);
// Powers of ten, and the ratios of common units.
const std::vector<double>& UsualFactors();
// The factor that would give a field's numbers the step that these have. Zero if there is none.
double FactorOfSteps(const NumberModel& model, const std::vector<Counted>& numbers);

// Best first: by `factor`, by one, by what the digits suggest, and by each of `others`.
std::vector<Conversion> RankConversions(const NumberModel& model, const std::vector<Counted>& numbers,
                                        double factor, const std::vector<double>& others = UsualFactors());
// The log odds that a number was converted, and is not as the producer always wrote it.
double OddsOfConversion(const NumberModel& model, const Conversion& conversion, const Figure& number);

// As a repair's `by`, which undoes it: "0.01", "1/60".
std::string Reciprocal(double factor);
// "multiplied by 60", "divided by 100", "negated"
std::string Describe(const Conversion& conversion);

}  // namespace weir::repair
