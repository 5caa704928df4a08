#pragma once

#include <memory>
#include <optional>

#include "detect/measurement.h"

namespace weir::detect {

// Makes one measurement, without observations, of those records of a reader that it is given. The reader must
// outlive it.
class Pass {
 public:
  // `tolerate` is the feed's option. `may_be_changes` is false if it is declared to arrive in another way.
  Pass(record::Reader& reader, std::shared_ptr<const Assumptions> assumptions, double tolerate = 0,
       bool may_be_changes = true);

  // Returns whether checks should see the record.
  bool Add(const record::Record& record);
  // The quicker way, unless some of the records may need to be told from the others. Ask after PeekBlock.
  bool TakesBlocks();
  void Add(const record::Block& block, record::Stretch rows);
  Measurement Finish();  // Call once.

 private:
  Measurement measurement_;
  double tolerate_;
  std::optional<ChangeRecognizer> changes_;
  std::optional<StrayFilter> filter_;
  profile::Profiler sound_;
  profile::Profiler odd_;
  uint64_t deletions_ = 0;
};

}  // namespace weir::detect
