#include "deliver/checkpoints.h"

#include <algorithm>

#include "base/error.h"
#include "deliver/backlog.h"

namespace weir::deliver {
namespace {

// Ends the turns of the lanes that were claimed. False if one of them is no longer this writer's.
bool TakeTurns(const Checkpoints& checkpoints, const Progress& progress) {
  if (!progress.begin()->second.turn) return true;
  control::Lanes& lanes = checkpoints.tables.lanes;
  std::map<control::Lane, control::LaneClaim> claims = lanes.Of(checkpoints.cursors.front());
  if (!std::ranges::all_of(progress,
                           [&](const auto& entry) { return claims[entry.first].turn == entry.second.turn; }))
    return false;
  for (const auto& [lane, next] : progress) {
    for (const std::string& cursor : checkpoints.cursors) lanes.SetTurn(cursor, lane, next.turn.value() + 1);
  }
  return true;
}

}  // namespace

control::Lane Checkpoints::LaneOf(const control::Batch& batch) const {
  return by_partition && batch.offsets ? control::Lane{batch.feed, batch.offsets->partition}
                                       : control::Lane();
}

bool Checkpoints::Commit(const Progress& progress, const std::set<control::Lane>& passing) const {
  bool taken = true;
  if (progress.empty()) return taken;
  tables.database.Transaction([&] {
    taken = TakeTurns(*this, progress);
    if (!taken) return;
    control::Product position = tables.products.Get(cursors.front());
    // Asked now, since a promise may have been made while the batches were on their way.
    std::vector<std::string> promised = cursors;
    std::erase_if(promised,
                  [&](const std::string& cursor) { return !tables.evidence.LastPromisedTo(cursor); });

    std::map<std::string, Sequence> reached;
    for (const auto& [lane, next] : progress) {
      if (next.turn && next.generation != position.generation) continue;  // A replay has overtaken it.
      for (const Written& batch : next.batches) {
        control::Checkpoint& checkpoint = position.checkpoints[batch.feed];
        checkpoint.records += batch.records;
        if (batch.staged) tables.products.Stage(cursors.front(), *batch.staged);
        Sequence& furthest = reached[batch.feed];
        if (batch.head_of) {
          for (const std::string& cursor : cursors) tables.splits.SetHeadDelivered(cursor, batch.head_of);
          continue;
        }
        Sequence& place = lane.feed.empty() ? checkpoint.sequence : checkpoint.lanes[lane.partition];
        WEIR_CHECK(next.turn || (next.generation == position.generation && place < batch.through));
        place = std::max(place, batch.through);
        furthest = std::max(furthest, batch.through);
        for (const std::string& cursor : promised)
          tables.evidence.MarkDelivered(cursor, batch.sequence, batch.records, batch.sha256);
      }
    }
    for (const control::Lane& lane : passing) {
      if (!reached.contains(lane.feed)) continue;
      control::Checkpoint& checkpoint = position.checkpoints[lane.feed];
      checkpoint.lanes[lane.partition] = std::max(checkpoint.At(lane.partition), reached[lane.feed]);
    }
    for (const auto& [feed, through] : reached) {
      CloseUp(tables.batches, feed, position.checkpoints[feed]);
      tables.products.SetCheckpoint(cursors.front(), feed, position.checkpoints[feed]);
    }
    Mirror(position);
  });
  return taken;
}

// A product that has just joined the topic has all that is in it, and nothing else.
void Checkpoints::Mirror(const control::Product& position) const {
  for (size_t i = 1; i < cursors.size(); ++i) {
    if (tables.products.Get(cursors[i]).generation != position.generation)
      tables.products.SetGeneration(cursors[i], position.generation);
    for (const std::string& feed : feeds) tables.products.SetCheckpoint(cursors[i], feed, position.On(feed));
  }
}

}  // namespace weir::deliver
