#pragma once

#include <vector>

// Whether a change is in all of some values, or only in a part.
namespace weir::repair {

inline constexpr double kLongestOdds = 40;  // In nats. It stands for certainty.

// Equal values, and what they look like.
struct Odds {
  double changed = 0;  // The log odds that the producer has changed them.
  double count = 1;
  bool touched = false;  // By the repair.
};

// How much likelier, in nats, it is that some are unchanged than that all have changed.
double EvidenceOfUnchanged(const std::vector<Odds>& values);
// And that some have changed, than that none has.
double EvidenceOfChanged(const std::vector<Odds>& values);

// Values of both kinds, in the shares that explain them best.
struct Mixture {
  double share = 0;     // That changed.
  double evidence = 0;  // In nats, over none having changed.
  double mistakes = 0;  // How many the repair can be expected to get wrong.
  double sure_mistakes = 0;

  double ChanceOfChange(double odds) const;
};

Mixture FitMixture(const std::vector<Odds>& values);

}  // namespace weir::repair
