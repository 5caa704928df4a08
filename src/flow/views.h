#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "base/spool.h"
#include "control/ledger.h"
#include "flow/changes.h"
#include "flow/options.h"
#include "flow/originals.h"
#include "flow/reading_notes.h"
#include "flow/state_folder.h"
#include "flow/view.h"

namespace weir::flow {

// The side streams that Weir fills itself.
constexpr std::string_view kUnreadableStream = "unreadable";
constexpr std::string_view kStrayStream = "strays";

using Chain = std::vector<repair::Repair>;  // In the order they apply.

// Reads batches through repairs. Views follow from the log, the repairs and the stored output of
// programs, so they are only cached, never kept. Safe on any thread.
class Views {
 public:
  Views(FileSystem& files, const StateFolder& folder, const Options& options, control::Ledger& ledger,
        Originals& originals)
      : changes(ledger),
        files_(files),
        folder_(folder),
        options_(options),
        ledger_(ledger),
        originals_(originals) {}

  Chain ChainFor(const control::Batch& batch);  // The approved repairs that cover it.
  View Get(const control::Batch& batch, const Chain& chain);
  View Current(const control::Batch& batch) { return Get(batch, ChainFor(batch)); }
  // The same, for one of many batches.
  Chain ChainFor(const control::Batch& batch, ReadingNotes& notes);
  View Get(const control::Batch& batch, const Chain& chain, ReadingNotes& notes);

  // Every record of the batch after `chain`, those set aside included.
  std::unique_ptr<repair::Rows> Rows(const control::Batch& batch, const Chain& chain);
  View Raw(const control::Batch& batch);  // As it landed.

  void ClearCache();               // After erasure.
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
  Cached Build(const control::Batch& batch, const Chain& chain);
  void Remember(const std::string& key, Cached cached);
  void Forget(const std::string& key);

  FileSystem& files_;
  const StateFolder& folder_;
  const Options& options_;
  control::Ledger& ledger_;
  Originals& originals_;

  std::mutex mutex_;
  std::map<std::string, Cached> cache_;
  std::deque<std::string> oldest_first_;
  uint64_t memory_bytes_ = 0;
  uint64_t disk_bytes_ = 0;
};

// For delivery: throws if records that no incident knows of do not fit the expected schema.
void RequireAsInspected(const control::Batch& batch, const View& view);

// How the baseline is told about a batch.
detect::BatchRef RefOf(const control::Batch& batch, const View& view);

}  // namespace weir::flow
