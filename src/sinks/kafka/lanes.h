#pragma once

#include <set>
#include <span>
#include <string>

#include "deliver/sink.h"
#include "net/kafka/admin.h"
#include "net/kafka/producer.h"

namespace weir::sinks {

// What makes writing to a topic exactly once.
//
// A transaction carries, for each lane in it, a consumer group's offset whose metadata lists the batches.
// The checkpoints take that list in after the commit. Whoever claims a lane first fences its last writer,
// and then takes in a list that this one left behind.
class TopicLanes {
 public:
  TopicLanes(const net::KafkaConnection& connection, const std::string& topic,
             const deliver::LaneAccess& access)
      : connection_(connection), topic_(topic), access_(access), checkpoints_(access.checkpoints) {}

  std::string WriterId() const;  // The transactional id.

  // Makes this writer the one of these lanes, which lead to `place`, and returns their turn. With `opening`,
  // it also settles the lanes that an earlier producer of its id had.
  int64_t Claim(const std::set<control::Lane>& lanes, const std::string& place, bool opening) const;

  // Adds the lists to the producer's open transaction.
  void SendLists(net::KafkaProducer& producer, std::span<const deliver::OutgoingBatch> outgoing_batches,
                 const deliver::Progress& progress) const;

 private:
  struct Carrier {  // Where a lane's offset is kept.
    std::string group;
    std::string topic;
    int32_t partition = 0;
    bool is_source = false;
  };

  Carrier CarrierOf(const std::string& cursor, const control::Lane& lane) const;
  void TakeInWhatIsLeft(net::KafkaAdmin& admin, const control::Lane& lane, int64_t turn) const;

  const net::KafkaConnection& connection_;
  const std::string& topic_;
  const deliver::LaneAccess& access_;
  const deliver::Checkpoints& checkpoints_;
};

}  // namespace weir::sinks
