#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/incidents.h"
#include "store/database.h"

namespace weir::control {

using PartitionOffsets = std::map<int32_t, int64_t>;

// A message that was read from a partition. While the broker has its offset, it must be the same there.
struct Fingerprint {
  int64_t offset = -1;
  int64_t hash = 0;
};

// How far one partition of a feed's topic has landed, and who reads it.
struct Partition {
  int32_t number = 0;
  std::string topic;
  int64_t next = 0;   // Every message before this offset is in a batch, or was skipped at the start.
  int64_t epoch = 0;  // Rises with each new owner.
  std::string owner;  // The worker that claimed it last.
  Fingerprint fingerprint;
  Sequence since;  // Batches up to here came from an earlier topic, whose offsets meant other messages.
};

class Partitions {
 public:
  explicit Partitions(store::Database& database) : database_(database) {}

  std::vector<Partition> Of(const std::string& feed);  // By number.
  std::optional<Partition> Find(const std::string& feed, int32_t number);
  void Add(const std::string& feed, const Partition& partition);  // Unless it is there.
  // For a new topic in the place of the old. Epochs go on, so that every owner is fenced.
  void Restart(const std::string& feed, const std::vector<Partition>& partitions);

  Partition Claim(const std::string& feed, int32_t number, const std::string& owner);  // Starts an epoch.
  // Whether the cursor is at `next` in this epoch. In a transaction it then stays so until that ends.
  bool Holds(const std::string& feed, int32_t number, int64_t epoch, int64_t next);
  void Advance(const std::string& feed, int32_t number, int64_t next);
  void SetFingerprint(const std::string& feed, int32_t number, const Fingerprint& fingerprint);

  // A place in the landing order, such as a hold point, as an offset in each partition: where the first
  // batch from `place` on begins, or the cursor if there is none.
  PartitionOffsets OffsetsAt(const std::string& feed, Sequence place);

  // The first offset at which each partition showed the incident's change, in its present episode. A
  // partition that has not shown it is left out.
  PartitionOffsets FirstBad(const Incident& incident);
  void NoteBad(const Incident& incident, int32_t number, int64_t offset);

 private:
  std::vector<Partition> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
