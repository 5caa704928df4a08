#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "config/options.h"
#include "control/archive_objects.h"
#include "upkeep/deps.h"

// Copies what has landed to the archive. Except for RunArchiver, these need one to be configured.
namespace weir::upkeep {

struct ArchiverOptions {
  bool flush = false;  // Waits neither for a bundle to fill nor for a failure to age.
  const std::atomic<bool>* stop = nullptr;
};

// Writes what is due of each feed that no other worker is writing. A failure goes to the audit trail and
// to `status`, and is returned; empty if there is none.
std::string RunArchiver(const Deps& deps, const ArchiverOptions& options);

// The same for one feed, whose archive lock the caller holds. A failure is thrown.
void ArchiveFeed(const Deps& deps, const std::string& feed, const ArchiverOptions& options);

// Bytes that take the place of a batch's own, after an erasure.
using ArchiveReplacements = std::map<Sequence, std::shared_ptr<Spool>>;

// Writes an object's next revision and deletes the one before. `on_commit` runs in the transaction that
// makes it the current one.
void WriteArchiveObject(const Deps& deps, control::ArchiveObject object,
                        const ArchiveReplacements& replacements = {},
                        const std::function<void()>& on_commit = nullptr,
                        const std::atomic<bool>* stop = nullptr);

// The oldest batch of the feed that the archive has yet to get, or to get anew.
std::optional<control::Batch> OldestUnarchived(control::Tables& tables, const std::string& feed);

Json ArchiveReport(const config::Options& options,
                   control::Tables& tables);  // For `status`. Null without an archive.
std::string CheckArchive(const config::Options& options,
                         control::Tables& tables);  // For `doctor`. It writes nothing.

}  // namespace weir::upkeep
