#pragma once

#include <set>

#include "contain/deps.h"
#include "log/kafka/continuity.h"

namespace weir::sources {

// Tells people why a feed's topic is not being read, and when it is again. All being well
// costs nothing. One thread uses it.
class TopicHealth {
 public:
  TopicHealth(const contain::Deps& deps, const config::FeedOptions& feed);

  void Failed(const std::string& problem);
  void Works();
  void Forget();  // What it has told, since another worker may have told otherwise.
  // For partitions that have just been examined.
  void NoteContinuity(const std::vector<control::Partition>& examined,
                      const std::map<int32_t, log::Discontinuity>& found);
  // For a partition of this worker: notices a transaction that keeps later messages from readers.
  void CheckTransactions(net::KafkaAdmin& admin, int32_t partition, bool moving);
  // For the partitions of other workers: notices one that nobody reads.
  void CheckOthers(net::KafkaAdmin& admin, const std::vector<control::Partition>& others);

 private:
  struct Standstill {
    int64_t next = -1;
    Time since;
  };

  bool IsDue(const std::string& subject);
  void Tell(const std::string& subject, bool trouble, const std::string& message);

  const contain::Deps& deps_;
  const config::FeedOptions& feed_;
  const config::TopicOptions& topic_;
  std::set<std::string> fine_;       // The subjects that are known to have no open finding.
  std::map<int32_t, bool> waiting_;  // Whether a partition may have a row in open_transactions.
  std::map<int32_t, Standstill> others_;
  std::map<std::string, Time> asked_;  // By subject.
};

// For `weir doctor`: says what the topic is like, or throws what is wrong with it.
std::string CheckTopic(const config::Options& options, control::Tables& tables,
                       const config::FeedOptions& feed);

}  // namespace weir::sources
