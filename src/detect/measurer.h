#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "detect/measurement.h"
#include "detect/options.h"
#include "record/reader.h"

namespace weir::detect {

// Reads a feed's batches for a baseline that has the same options. It is safe on any number of threads. Keep
// it from batch to batch, since it compiles the feed's SQL once for each thread that is in it at a time.
class Measurer {
 public:
  Measurer() = default;  // Profiles alone: a baseline judges them without its checks.
  explicit Measurer(Options options) : options_(std::move(options)) {}

  // One pass over the rest of the reader's records, or over the next `limit`.
  Measurement Measure(record::Reader& reader, std::shared_ptr<const Assumptions> assumptions,
                      uint64_t limit = UINT64_MAX);

 private:
  using Observers = std::vector<std::unique_ptr<Observer>>;

  Observers TakeObservers();

  const std::optional<Options> options_;
  std::mutex mutex_;
  std::vector<Observers> idle_;
};

}  // namespace weir::detect
