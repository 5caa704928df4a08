#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "config/options.h"
#include "control/lanes.h"
#include "deliver/sink.h"
#include "net/kafka/producer.h"

namespace weir::sinks {

// Turns batches into messages of one topic, exactly once; sinks/kafka/lanes.h says how.
class KafkaSink final : public deliver::Sink {
 public:
  explicit KafkaSink(const Setting& sink);

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing,
                         FileSystem& files) override;  // Adds to the open transaction.
  std::optional<std::string> Check(const std::vector<std::string>& feeds, FileSystem& files) const override;
  config::SinkTraits traits() const override {
    return {.transactional = true, .shared_place = topic_ + " at " + connection_.brokers};
  }
  deliver::CommitLimits limits() const override;
  bool HasWorkIn(const deliver::OutgoingBatch& outgoing) const override;
  void CheckInputs(const config::Options& options, const config::ProductOptions& product) const override;

  bool Claim(const std::set<control::Lane>& lanes, const deliver::LaneAccess& access) override;
  void KeepOnly(const std::set<control::Lane>& lanes, const deliver::LaneAccess& access) override;
  void Prepare(std::span<const deliver::OutgoingBatch> outgoing_batches, deliver::Progress& progress,
               const deliver::LaneAccess& access) override;
  void Commit(const deliver::Progress& progress) override;
  void Abort() override;

 private:
  // Creates the topic if it is missing, after the pattern of the topics that it copies.
  void FindTopic(net::KafkaAdmin& admin, const std::vector<const config::TopicOptions*>& sources);
  // After FindTopic. It fences any earlier producer with this id, and settles that one's transaction.
  void Open(const std::string& transactional_id);
  // The error with what would mend it, if the broker refused a message of this transaction for its size.
  Error Explain(const Error& error) const;
  void Create(net::KafkaAdmin& admin, const std::vector<const config::TopicOptions*>& sources) const;
  int64_t CopyMessages(const deliver::OutgoingBatch& outgoing);
  int64_t WriteRecords(const deliver::OutgoingBatch& outgoing);
  void Send(const deliver::OutgoingBatch& outgoing, net::KafkaMessage& message, std::string_view id);

  Setting setting_;
  net::KafkaConnection connection_;
  std::string topic_;
  std::optional<FieldPath> key_;
  bool by_key_ = false;
  int32_t wanted_partitions_ = 0;

  int32_t partitions_ = 0;
  int64_t size_limit_ = 0;  // The topic's max.message.bytes; zero if the broker would not say.
  std::unique_ptr<net::KafkaProducer> producer_;
  std::map<control::Lane, int64_t> turns_;  // Of the lanes that the open producer has claimed.
  size_t largest_bytes_ = 0;                // Of the open transaction's messages.
  std::string largest_;
};

}  // namespace weir::sinks
