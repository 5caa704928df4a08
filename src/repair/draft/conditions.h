#pragma once

#include <string>
#include <vector>

#include "repair/draft/inverse.h"

namespace weir::repair {

// One of a field's numbers in the samples.
struct SampledNumber {
  size_t record = 0;
  Figure number;
  double odds = 0;  // That it was converted, as a logarithm.
};

// SQL conditions that may pick out the converted numbers, those that name a producer first.
std::vector<std::string> ConditionsFor(const HeldChange& change, const NumberModel& model,
                                       const Conversion& conversion,
                                       const std::vector<SampledNumber>& numbers, const Mixture& mixture);

// True of sizes that the conversion gives, and of none that the field has had. Empty if there are no such.
std::string BeyondHistory(const HeldChange& change, const Conversion& conversion);

}  // namespace weir::repair
