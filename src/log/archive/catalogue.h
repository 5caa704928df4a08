#pragma once

#include <atomic>
#include <mutex>

#include "cluster/locks.h"
#include "config/options.h"
#include "control/archive_objects.h"

// A stream adds catalogue rows every second. Once a bundle has left the log its rows are folded: copied
// to the archive, so that the control state can drop them. Whatever needs them again recalls them.
// Without an archive a recall does nothing, and the rest must not be called.
namespace weir::log {

void FoldCatalogue(const config::Options& options, control::Tables& tables, cluster::Locks& locks,
                   const std::string& feed, const std::atomic<bool>* stop);

// Brings back the feed's rows from `from` on. They stay while the returned lock is held, and after that
// while a product, an incident or inspection needs them.
std::unique_lock<store::Lock> RecallCatalogue(const config::Options& options, control::Tables& tables,
                                              cluster::Locks& locks, const std::string& feed, Sequence from);

// For products that return to the configuration with a checkpoint that has been folded since.
std::vector<std::unique_lock<store::Lock>> RecallForReaders(const config::Options& options,
                                                            control::Tables& tables, cluster::Locks& locks);

// Those that were written, hold batches in that range, and are no longer in the bucket.
std::vector<control::ArchiveObject> MissingObjects(const config::Options& options, control::Tables& tables,
                                                   const std::string& feed, Sequence from, Sequence through);
// Throws Error(kRefused) if an object is missing that a replay of the feed from `from` would read.
void RequireArchivedFrom(const config::Options& options, control::Tables& tables, const std::string& feed,
                         Sequence from);

}  // namespace weir::log
