#pragma once

#include <map>
#include <mutex>

#include "control/tables.h"
#include "repair/readers/link.h"

namespace weir::view {

// What each repair was approved for. Safe on any thread.
class Changes {
 public:
  explicit Changes(control::Tables& tables) : tables_(tables) {}

  repair::Change Of(const control::ApprovedRepair& approved);
  repair::Change Of(const control::Incident& incident);  // In its present episode.

 private:
  control::Tables& tables_;
  std::mutex mutex_;
  std::map<std::pair<int64_t, std::string>, repair::Change> approved_;  // By id and digest.
};

// The findings that the repair was approved for, even if its incident has reopened for others since.
std::vector<detect::Finding> RepairedFindings(control::Tables& tables,
                                              const control::ApprovedRepair& approved);

}  // namespace weir::view
