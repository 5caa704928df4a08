#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/lanes.h"
#include "control/tables.h"

namespace weir::deliver {

// What a sink has of one batch.
struct Written {
  std::string feed;
  Sequence sequence;
  Sequence through;  // Batch::through
  int64_t records = 0;
  std::string sha256;  // Of the view.
  Sequence head_of;    // Set if it is only the head of the batch at this place, which is not passed yet.
  std::optional<control::StagedFile> staged;
};

// The next batches of one lane, in order.
struct LaneProgress {
  int64_t generation = 1;
  std::optional<int64_t> turn;  // As in control::LaneClaim, if the lane's writer had to claim it.
  std::vector<Written> batches;
};

using Progress = std::map<control::Lane, LaneProgress>;

// The checkpoints that move with what one sink writes.
struct Checkpoints {
  control::Lane LaneOf(const control::Batch& batch) const;

  // The one place where delivery moves them. Staged files must be durable by now. The lanes in `passing`
  // move along with the others: they lack nothing before the last batch. Returns false, and changes nothing,
  // if a lane has had another turn since.
  bool Commit(const Progress& progress, const std::set<control::Lane>& passing = {}) const;
  // Gives the other cursors the first one's position. In a transaction.
  void Mirror(const control::Product& position) const;

  control::Tables& tables;
  std::vector<std::string>
      cursors;  // Products that share a topic, or just one. The first one's is the truth.
  std::vector<std::string> feeds;
  bool by_partition = false;  // Otherwise everything takes the one lane.
};

}  // namespace weir::deliver
