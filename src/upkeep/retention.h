#pragma once

#include "upkeep/deps.h"

namespace weir::upkeep {

// With neither limit, the log is kept for ever.
struct RetentionOptions {
  std::optional<Duration> age;
  std::optional<uint64_t> size_bytes;
  std::optional<Duration> keys;  // How long an idempotency key is remembered. For ever, if not set.
  double warn_below = 0.05;      // The share of the disk that should stay free.
};

// From the `retention:` key.
RetentionOptions ParseRetentionOptions(const Setting& retention);

struct Retained {
  int64_t removed_batches = 0;
  uint64_t removed_bytes = 0;
  uint64_t log_bytes = 0;
  std::string blocked_by;  // Why something past a limit stays; empty if nothing does.
};

// Removes the oldest segments that are past a limit and that no product, inspection or incident still
// needs, and that the archive has, if there is one. Does nothing while a backup or an erasure runs.
Retained ApplyRetention(const Deps& deps, const RetentionOptions& options);

// Removes what programs made of the expired batches up to there, and the notes of their strays.
void ForgetWhatExpired(FileSystem& files, const config::Options& options, control::Tables& tables,
                       Sequence through);

// Adds `disk_low` to the audit trail when the state folder's disk runs short, and `disk_recovered` after.
void CheckDisk(FileSystem& files, const config::Options& config, control::Tables& tables,
               const RetentionOptions& options);

// Writes `starts` to the audit trail when a condition begins and `ends` when it is over, once each.
void NoteCondition(control::Tables& tables, bool holds, const control::Event& starts,
                   const control::Event& ends);

}  // namespace weir::upkeep
