#pragma once

#include "control/partitions.h"
#include "log/kafka/fetch.h"

// Whether a topic still goes on from where its feed's cursors stand.
namespace weir::log {

struct Discontinuity {
  bool replaced = false;  // Its offsets mean other messages now. Otherwise unread ones were deleted.
  int64_t resume = 0;     // The first offset that the broker has.
  std::string message;
};

control::Fingerprint FingerprintOf(const net::KafkaMessage& message);

// By partition; none for those that are fine.
std::map<int32_t, Discontinuity> FindDiscontinuities(TopicFetcher& fetcher, const config::TopicOptions& topic,
                                                     const std::vector<control::Partition>& partitions);

}  // namespace weir::log
