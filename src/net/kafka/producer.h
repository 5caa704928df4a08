#pragma once

#include <memory>

#include "net/kafka/admin.h"
#include "net/kafka/message.h"

namespace weir::net {

// Writes in order and without duplicates, to all in-sync replicas. One thread uses it at a time. After
// any Error the outcome is unknown: make a new one, which with the same id settles the open transaction.
class KafkaProducer {
 public:
  // This fences every earlier producer with that id. Such a producer's calls throw Error(kBusy) from then on.
  KafkaProducer(const KafkaConnection& connection, const std::string& transactional_id);
  ~KafkaProducer();

  // Copies the message. It starts a transaction if none is open.
  void Send(const std::string& topic, const KafkaMessage& message);
  // Makes a group's offsets part of the transaction.
  void SendPositions(const std::string& group, const std::string& topic, const KafkaPositions& positions);
  void Flush();   // Returns once the broker has all that was sent.
  void Commit();  // Flushes, and commits the transaction.
  void Abort();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::net
