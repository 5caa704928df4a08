#pragma once

#include <map>
#include <mutex>
#include <string>

#include "ingest/group_commit.h"

namespace weir::ingest {

// Lands what producers push, unless inspection is too far behind. Safe on any thread.
class Pushes {
 public:
  // `limit` is how many batches of a feed may await inspection.
  Pushes(Intake& intake, control::Batches& batches, int64_t limit)
      : commit_(intake), batches_(batches), limit_(limit) {}

  Landed Land(const Arrival& arrival);  // As GroupCommit::Land, or Error(kBusy).

 private:
  void Admit(const std::string& feed);

  GroupCommit commit_;
  control::Batches& batches_;
  const int64_t limit_;
  std::mutex mutex_;
  std::map<std::string, int64_t> at_most_waiting_;
};

}  // namespace weir::ingest
