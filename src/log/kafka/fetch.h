#pragma once

#include <map>

#include "base/log_places.h"
#include "config/topic_options.h"
#include "net/kafka/admin.h"
#include "net/kafka/consumer.h"

namespace weir::log {

// Reads chosen offsets of a feed's topic, and leaves no trace on the broker. One thread uses it at a time.
class TopicFetcher {
 public:
  // With `sparing` it asks the broker for little at a time, which suits single messages.
  explicit TopicFetcher(const config::TopicOptions& topic, bool sparing = false);

  // What the broker still has of each stretch, as a run of log/kafka/messages.h. Those of one partition are
  // in order and close together. Throws Error(kUnavailable), or Error(kNotFound) if the topic is gone.
  std::vector<std::string> Fetch(const std::vector<Offsets>& stretches);

  net::KafkaAdmin& admin() { return admin_; }

 private:
  const config::TopicOptions& topic_;
  net::KafkaAdmin admin_;
  net::KafkaConsumer consumer_;
};

int64_t CountMessages(std::shared_ptr<const std::string> run);
std::string OffsetsInWords(int64_t first, int64_t end);  // "offset 7", "offsets 7 to 9"
std::string HowToSkipGap(const std::string& feed);

}  // namespace weir::log
