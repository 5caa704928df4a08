#pragma once

#include <mutex>

#include "flow/archive/objects.h"
#include "flow/erase/search.h"

namespace weir::flow {

// The archive's part in one erasure. While it lasts, nothing else writes the feed's objects or drops its
// catalogue rows. Make it before taking any other lock of the engine.
class ArchiveErasure {
 public:
  // Brings the archive up to date first, since what it got later would escape.
  ArchiveErasure(Engine& engine, const std::string& feed);

  bool CanRead(Sequence archived) const;
  // Call it before a batch changes. After a crash the archiver then writes these anew from the log.
  void MarkObjects(const ErasureSearch& search);
  // Call it once the embedded log is done. Returns as RewriteWithout does, for the batches that are not
  // there.
  int64_t RewriteObjects(const ErasureSearch& search);
  std::string Unreached() const;  // Empty if the feed was never archived.

 private:
  Engine& engine_;
  std::string feed_;
  ArchiveObjects objects_;
  std::unique_lock<store::Lock> writing_;
  std::unique_lock<store::Lock> recalled_;
  std::vector<ArchiveObject> missing_;  // As after a lifecycle rule. In order.
  bool ever_archived_ = false;
};

}  // namespace weir::flow
