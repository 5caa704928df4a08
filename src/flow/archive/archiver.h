#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "flow/archive/objects.h"
#include "flow/engine.h"

// Copies what has landed to the archive. Except for RunArchiver, these need one to be configured.
namespace weir::flow {

struct ArchiverOptions {
  bool flush = false;  // Waits neither for a bundle to fill nor for a failure to age.
  const std::atomic<bool>* stop = nullptr;
};

// Writes what is due of each feed that no other worker is writing. A failure goes to the audit trail and
// to `status`, and is returned; empty if there is none.
std::string RunArchiver(Engine& engine, const ArchiverOptions& options);

// The same for one feed, whose ArchiveLock the caller holds. A failure is thrown.
void ArchiveFeed(Engine& engine, const std::string& feed, const ArchiverOptions& options);

// Bytes that take the place of a batch's own, after an erasure.
using ArchiveReplacements = std::map<Sequence, std::shared_ptr<Spool>>;

// Writes an object's next revision and deletes the one before. `on_commit` runs in the transaction that
// makes it the current one.
void WriteArchiveObject(Engine& engine, ArchiveObject object, const ArchiveReplacements& replacements = {},
                        const std::function<void()>& on_commit = nullptr,
                        const std::atomic<bool>* stop = nullptr);

// The oldest batch of the feed that the archive has yet to get, or to get anew.
std::optional<control::Batch> OldestUnarchived(Engine& engine, const std::string& feed);

Json ArchiveReport(Engine& engine);        // For `status`. Null without an archive.
std::string CheckArchive(Engine& engine);  // For `doctor`. It writes nothing.

}  // namespace weir::flow
