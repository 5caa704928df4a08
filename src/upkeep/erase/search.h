#pragma once

#include <set>

#include "upkeep/erase/archived.h"
#include "upkeep/erase/erase.h"

namespace weir::upkeep {

class ArchiveErasure;

inline bool InEmbeddedLog(const control::Batch& batch) { return !batch.expired && !batch.in_topic; }

struct BatchMatches {
  control::Batch batch;
  std::set<uint64_t> indexes;  // Record::index of each record that goes.
  int64_t deliverable = 0;     // Those of them that products get.
};

struct ErasureSearch {
  std::vector<BatchMatches> matches;
  int64_t records = 0;
  int64_t searched = 0;
  int64_t unreadable = 0;  // That stay, because the condition cannot be tested on them.
  // The values that only the matching records have, and that are long enough to tell in a sentence.
  std::set<std::string, std::less<>> values;
};

inline constexpr size_t kShortestErasedValue = 4;

// Reads all that the embedded log and the archive have of the feed, withdrawn and offered resends included. A
// field of the condition that no record has is taken for a misspelling, and throws Error(kInvalid).
ErasureSearch SearchFeed(control::Tables& tables, view::Views& views, const Erasure& erasure,
                         const ArchiveErasure& archive);

}  // namespace weir::upkeep
