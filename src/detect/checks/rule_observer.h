#pragma once

#include <memory>
#include <string>
#include <vector>

#include "detect/observer.h"
#include "detect/options.h"
#include "expr/partial_aggregate.h"

namespace weir::detect {

struct RuleCounts : Observation {
  uint64_t records = 0;
  uint64_t held = 0;
  uint64_t broken = 0;
  uint64_t failed = 0;  // The SQL raised an error.
  uint64_t first_broken_line = 0;
  uint64_t first_failed_line = 0;
  std::string error;
  std::vector<expr::PartialAggregate> partials;  // A batch rule has these, and neither holds nor breaks yet.
};

// Its observations are RuleCounts.
std::unique_ptr<Observer> MakeRuleObserver(const NamedSql& rule, bool lists_strays);

}  // namespace weir::detect
