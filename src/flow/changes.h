#pragma once

#include <map>
#include <mutex>

#include "control/ledger.h"
#include "repair/readers/link.h"

namespace weir::flow {

// What each repair was approved for. Safe on any thread.
class Changes {
 public:
  explicit Changes(control::Ledger& ledger) : ledger_(ledger) {}

  repair::Change Of(const control::ApprovedRepair& approved);
  repair::Change Of(const control::Incident& incident);  // In its present episode.

 private:
  control::Ledger& ledger_;
  std::mutex mutex_;
  std::map<std::pair<int64_t, std::string>, repair::Change> approved_;  // By id and digest.
};

}  // namespace weir::flow
