#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "contain/deps.h"
#include "net/kafka/admin.h"

namespace weir::sources {

// Looks at a Kafka feed's topic from outside: who else reads it, and how long its broker keeps a backlog.
// The last look is stored, so that reports need not wait for a broker. Safe on any thread.
class TopicWatch {
 public:
  enum class Look { kStored, kRecent, kNow };

  explicit TopicWatch(const contain::Deps& deps);

  // Looks if that is due or `always`, and records what the feed's open incidents mean for its groups.
  // Retention is judged as of `now`.
  void Review(const config::FeedOptions& feed, Time now, bool always);

  // As GroupsReport gives it. Null unless the feed has a topic whose groups are watched. It stores nothing.
  Json Groups(const config::FeedOptions& feed, Look look);
  // What the last look found wrong with retention.
  std::vector<std::string> RetentionNotes(const config::FeedOptions& feed);

 private:
  net::KafkaAdmin& Admin(const config::FeedOptions& feed);
  Json Stored(const config::FeedOptions& feed);
  void RecordGroups(const control::Incident& incident, const Json& report, bool first_look);

  const contain::Deps& deps_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<net::KafkaAdmin>> admins_;  // By feed.
  std::map<std::string, Json> looks_;                               // This process's latest, by feed.
};

}  // namespace weir::sources
