#pragma once

#include <cstdint>
#include <optional>

#include "control/batches.h"
#include "control/splits.h"
#include "repair/repair.h"

namespace weir::view {

// Which of a batch's records a view has. See control::SplitBatch.
struct Part {
  enum class Kind { kWhole, kHead, kTail };

  static Part Head(const control::SplitBatch& split) { return {Kind::kHead, split.record}; }
  // All that a hold can keep back of the batch.
  static Part Held(const std::optional<control::SplitBatch>& split) {
    return split ? Part{Kind::kTail, split->record} : Part();
  }

  bool whole() const { return kind == Kind::kWhole; }
  bool head() const { return kind == Kind::kHead; }
  bool Has(uint64_t record) const { return whole() || head() == (record < first_of_tail); }

  Kind kind = Kind::kWhole;
  uint64_t first_of_tail = 0;
};

// The row's number, as control::SplitBatch::record counts.
inline uint64_t RecordNumber(const control::Batch& batch, const repair::Row& row) {
  return batch.offsets ? row.line : row.index;
}

}  // namespace weir::view
