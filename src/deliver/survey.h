#pragma once

#include <map>
#include <set>
#include <string>

#include "config/options.h"
#include "deliver/deps.h"

namespace weir::deliver {

// Where all products stand, read in a few statements and without a lock. It only says where to look:
// Deliver decides. A `cursor` is a product's name, or its fallback's.
class DeliverySurvey {
 public:
  explicit DeliverySurvey(const Deps& deps);

  int64_t last_event() const { return last_event_; }
  bool IsHeld(const std::string& product) const { return held_.contains(product); }
  // Whether an input has an inspected batch past the cursor. Never, if another worker has that input's log.
  bool IsBehind(const std::string& cursor, const config::ProductOptions& product) const;
  // Files that are still to be named, or a failure that is due for another try.
  bool HasLooseEnds(const std::string& cursor) const { return loose_ends_.contains(cursor); }

 private:
  int64_t last_event_;
  std::set<std::string> held_;
  std::set<std::string> loose_ends_;
  std::map<std::pair<std::string, std::string>, Sequence> checkpoints_;
  std::map<std::string, Sequence> inspected_;  // The last batch, for each feed that can be read here.
};

}  // namespace weir::deliver
