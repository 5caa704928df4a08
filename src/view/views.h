#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "base/spool.h"
#include "config/options.h"
#include "config/state_folder.h"
#include "control/tables.h"
#include "log/originals.h"
#include "view/changes.h"
#include "view/part.h"
#include "view/reading_notes.h"
#include "view/view.h"

namespace weir::view {

// The side streams that Weir fills itself.
constexpr std::string_view kUnreadableStream = "unreadable";
constexpr std::string_view kStrayStream = "strays";

using Chain = std::vector<repair::Repair>;  // In the order they apply.

// Reads batches through repairs. Views follow from the log, the repairs and the stored output of
// programs, so they are only cached, never kept. Safe on any thread.
class Views {
 public:
  Views(FileSystem& files, const config::Options& options, control::Tables& tables, log::Originals& originals)
      : changes(tables),
        files_(files),
        folder_(options.state),
        options_(options),
        tables_(tables),
        originals_(originals) {}

  Chain ChainFor(const control::Batch& batch);  // The approved repairs that cover it.
  View Get(const control::Batch& batch, const Chain& chain, Part part = {});
  View Current(const control::Batch& batch) { return Get(batch, ChainFor(batch)); }
  // The same, for one of many batches.
  Chain ChainFor(const control::Batch& batch, ReadingNotes& notes);
  View Get(const control::Batch& batch, const Chain& chain, ReadingNotes& notes, Part part = {});

  // Every record of the batch after `chain`, those set aside included.
  std::unique_ptr<repair::Rows> Rows(const control::Batch& batch, const Chain& chain);
  View Raw(const control::Batch& batch);  // As it landed.

  // After erasure: waits for the feed's views that are being built, since they may have the old bytes. Then
  // it drops every view, and what programs made of these batches.
  void ForgetErased(const std::string& feed, const std::vector<Sequence>& batches);
  // Keeps ForgetErased waiting, for one who runs programs through Rows under no other lock. Don't call Get
  // meanwhile.
  std::shared_lock<std::shared_mutex> PutOffErasure(const std::string& feed) {
    return std::shared_lock(Building(feed));
  }
  void ForgetIdle(Duration idle);  // Gives back the memory and disk of views that nobody asked for that long.
  uint64_t cached_bytes();         // In memory and on disk.

  Changes changes;

 private:
  struct Cached {
    View view;
    std::shared_ptr<Spool> spool;
    std::chrono::steady_clock::time_point used;
  };

  View Raw(const control::Batch& batch, ReadingNotes& notes);
  std::unique_ptr<repair::Rows> Repaired(const control::Batch& batch, const Chain& chain);
  record::Layout LayoutAfter(const control::Batch& batch, const Chain& chain, record::Layout layout);
  Cached Build(const control::Batch& batch, const Chain& chain, Part part);
  void Remember(const std::string& key, Cached cached);
  void Forget(const std::string& key);
  std::shared_mutex& Building(const std::string& feed);

  FileSystem& files_;
  const config::StateFolder& folder_;
  const config::Options& options_;
  control::Tables& tables_;
  log::Originals& originals_;

  std::mutex mutex_;
  std::map<std::string, std::shared_mutex> building_;  // By feed. Builds share it.
  std::map<std::string, Cached> cache_;
  std::deque<std::string> oldest_first_;
  uint64_t memory_bytes_ = 0;
  uint64_t disk_bytes_ = 0;
};

// For delivery: throws if records that no incident knows of do not fit the expected schema.
void RequireAsInspected(const control::Batch& batch, const View& view);

// How the baseline is told about a batch.
detect::BatchRef RefOf(const control::Batch& batch, const View& view);

}  // namespace weir::view
