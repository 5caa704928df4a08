#pragma once

#include <map>
#include <set>

#include "inspect/deps.h"
#include "recover/shadow/shadow_backlog.h"
#include "repair/proof/evidence.h"

namespace weir::recover {

// What a repair does to the backlog, record by record.
struct Comparison {
  int64_t records = 0;
  int64_t changed = 0;
  std::map<std::string, int64_t> aside;  // By side stream.
  std::vector<FieldPath> gone;           // Fields outside the incident's that it takes away.
  std::vector<repair::Evidence> evidence;
  std::vector<std::string> problems;  // Each fails the shadow run.
  std::vector<control::RepairedSample> samples;
};

// `baseline` is the feed's, as the incident left it.
Comparison Compare(const inspect::Deps& deps, const ShadowBacklog& shadow, const detect::Baseline& baseline);

}  // namespace weir::recover
