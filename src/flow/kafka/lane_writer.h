#pragma once

#include <set>

#include "flow/delivery.h"
#include "flow/sinks/kafka.h"

namespace weir::flow {

// Writes parcels to a topic exactly once.
//
// A transaction carries, for each lane in it, a consumer group's offset whose metadata lists the parcels.
// The checkpoint takes that list in after the commit. Whoever claims a lane first fences its last writer,
// and then takes in a list that this one left behind.
//
// Hold the sink's session mutex. After any Error, close the sink.
class LaneWriter {
 public:
  struct Route {
    // The cursors that move together. The first one's is the truth.
    std::vector<std::string> products;
    std::vector<std::string> feeds;
    std::string lock;           // Whose delivery lock keeps claims apart.
    bool by_partition = false;  // Otherwise everything takes the one lane.
  };

  LaneWriter(Engine& engine, KafkaSink& sink, Route route)
      : engine_(engine), sink_(sink), route_(std::move(route)), lanes_(engine.ledger.database) {}

  control::Lane LaneOf(const control::Batch& batch) const;

  // Returns whether it had to claim any. The checkpoints may then have moved.
  bool Claim(const std::set<control::Lane>& wanted);
  // Lets the next writer of the other partitions start without fencing this one.
  void KeepOnly(const std::set<control::Lane>& kept);

  // Sends parcels of claimed lanes in one transaction and moves the checkpoints. They must be the next
  // that those lanes lack, in landing order. `still_due` is asked at the last moment, and may call it off.
  // The lanes in `passing` move along with the others: they lack nothing before the last parcel.
  std::vector<Receipt> Send(const std::vector<Parcel>& parcels, const std::function<bool()>& still_due,
                            const std::set<control::Lane>& passing);

 private:
  struct Carrier {  // Where a lane's offset is kept.
    std::string group;
    std::string topic;
    int32_t partition = 0;
    bool is_source = false;
  };
  using Lists = std::map<control::Lane, Json>;

  std::string WriterId() const;
  Carrier CarrierOf(const std::string& product, const control::Lane& lane) const;
  Lists ListsLeftBehind(net::KafkaAdmin& admin, const std::map<control::Lane, control::LaneClaim>& claims);
  bool TakeIn(const Lists& lists, const std::set<control::Lane>& passing);
  void Apply(const control::Lane& lane, const Json& list, control::Product& position,
             std::map<std::string, Sequence>& reached);
  void Mirror(const control::Product& position);

  Engine& engine_;
  KafkaSink& sink_;
  Route route_;
  control::Lanes lanes_;
};

}  // namespace weir::flow
