#pragma once

#include <mutex>

#include "control/archive_objects.h"
#include "upkeep/deps.h"
#include "upkeep/erase/search.h"

namespace weir::upkeep {

// The archive's part in one erasure. While it lasts, nothing else writes the feed's objects or drops its
// catalogue rows. Make it before taking the locks of deliveries and of the feed.
class ArchiveErasure {
 public:
  // Brings the archive up to date first, since what it got later would escape.
  ArchiveErasure(const Deps& deps, const std::string& feed);

  bool CanRead(Sequence archived) const;
  // Call it before a batch changes. After a crash the archiver then writes these anew from the log.
  void MarkObjects(const ErasureSearch& search);
  // Call it once the embedded log is done. Returns as RewriteWithout does, for the batches that are not
  // there.
  int64_t RewriteObjects(const ErasureSearch& search);
  std::string Unreached() const;  // Empty if the feed was never archived.

 private:
  const Deps& deps_;
  std::string feed_;
  control::ArchiveObjects& objects_;
  std::unique_lock<store::Lock> writing_;
  std::unique_lock<store::Lock> recalled_;
  std::vector<control::ArchiveObject> missing_;  // As after a lifecycle rule. In order.
  bool ever_archived_ = false;
};

}  // namespace weir::upkeep
