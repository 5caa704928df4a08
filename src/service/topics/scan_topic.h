#pragma once

#include "service/scan.h"
#include "service/topics/sample.h"

namespace weir::service {

// Scans a topic as one long file. Findings have `partition` and `offset` in place of `line`, and the result
// also has {topic, partitions, tombstones, deleted}.
Json ScanTopic(FileSystem& files, ScanRequest request, const TopicAddress& address, const SampleRange& range);

}  // namespace weir::service
