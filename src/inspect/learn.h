#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "detect/inspection.h"
#include "inspect/deps.h"
#include "record/batch_files.h"

namespace weir::inspect {

struct Learned {
  int64_t batches = 0;
  int64_t records = 0;
  int64_t skipped = 0;  // Learned before.
  std::vector<detect::Finding> findings;
  std::vector<detect::Finding> not_adopted;  // Breaks that only the last batches have.
};

// One batch of history.
struct PastBatch {
  detect::BatchRef ref;
  std::function<std::unique_ptr<ByteSource>()> open;  // For its digest. Unset if it can be read only once.
  std::function<std::unique_ptr<record::Reader>()> read;
};

// Adds history to the baseline, or with `reset` builds it anew. Nothing lands and nothing is delivered.
Learned Learn(const Deps& deps, const std::string& feed, const std::vector<PastBatch>& history, bool reset);

Learned Learn(const Deps& deps, const std::string& feed, const std::vector<record::BatchFile>& history,
              bool reset);

}  // namespace weir::inspect
