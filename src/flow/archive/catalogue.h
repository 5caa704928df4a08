#pragma once

#include <atomic>
#include <mutex>

#include "flow/archive/objects.h"
#include "flow/engine.h"

// A stream adds catalogue rows every second. Once a bundle has left the log its rows are folded: copied
// to the archive, so that the control state can drop them. Whatever needs them again recalls them.
// Without an archive a recall does nothing, and the rest must not be called.
namespace weir::flow {

// Keeps the feed's rows from being folded or dropped. Comes after its ArchiveLock, and before the rest.
store::Lock& CatalogueLock(Engine& engine, const std::string& feed);

void FoldCatalogue(Engine& engine, const std::string& feed, const std::atomic<bool>* stop);

// Brings back the feed's rows from `from` on. They stay while the returned lock is held, and after that
// while a product, an incident or inspection needs them.
std::unique_lock<store::Lock> RecallCatalogue(Engine& engine, const std::string& feed, Sequence from);

// For products that return to the configuration with a checkpoint that has been folded since.
std::vector<std::unique_lock<store::Lock>> RecallForReaders(Engine& engine);

// Those that were written, hold batches in that range, and are no longer in the bucket.
std::vector<ArchiveObject> MissingObjects(Engine& engine, const std::string& feed, Sequence from,
                                          Sequence through);
// Throws Error(kRefused) if an object is missing that a replay of the feed from `from` would read.
void RequireArchivedFrom(Engine& engine, const std::string& feed, Sequence from);

}  // namespace weir::flow
