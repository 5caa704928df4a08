#pragma once

#include "control/batches.h"

namespace weir::ingest {

// A stretch of the landing order, both ends included.
struct Range {
  Sequence from;
  Sequence through;
};

// A batch's name becomes part of file names in sinks. Throws Error(kInvalid) if it cannot.
void CheckBatchName(const std::string& name);

// The place of the batch that a user named. The ending may be left out, as in `2020-11-09`.
std::optional<Range> FindPlace(control::Batches& batches, const std::string& feed, const std::string& name);
Range PlaceOf(control::Batches& batches, const std::string& feed,
              const std::string& name);  // Or Error(kNotFound).

// The place that a resend takes, from `--replaces BATCH` or `--replaces FIRST..LAST`.
Range ReplacedRange(control::Batches& batches, const std::string& feed, const std::string& replaces);

}  // namespace weir::ingest
