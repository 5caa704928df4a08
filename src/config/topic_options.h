#pragma once

#include "base/log_places.h"
#include "config/options.h"
#include "net/kafka/connection.h"

namespace weir::config {

struct FeedOptions;
struct Options;

// A feed's `source: {kafka: ...}`.
struct TopicOptions {
  net::KafkaConnection connection;
  std::string topic;
  bool is_log = false;     // The topic is the landing log. Otherwise its messages land in the embedded one.
  bool start_now = false;  // A feed's first run skips what the topic already has.
  std::string group;       // The consumer group through which Weir's workers share its partitions.
  Duration linger = std::chrono::milliseconds(200);  // How long a message waits for others to join its batch.
  Duration session = std::chrono::seconds(10);       // How long a silent worker keeps its partitions.
  Duration stall_after = std::chrono::minutes(2);    // How long a transaction may keep readers waiting.
};

// Sets `feed.topic` from the feed's `source:` and `log:` keys.
void ParseTopicOptions(FeedOptions& feed);

std::string NameOfStretch(const FeedOptions& feed, const log::Offsets& offsets);  // As a batch.
std::string ThisHost();

bool IsLoggedInKafka(const FeedOptions& feed);
bool UsesEmbeddedLog(const Options& options);  // Whether any feed does.

}  // namespace weir::config
