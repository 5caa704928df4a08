#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "control/lanes.h"
#include "flow/options.h"
#include "flow/sinks/remote_sink.h"
#include "net/kafka/producer.h"

namespace weir::flow {

// Turns parcels into messages of one topic. They become visible only with a transaction, which
// flow/kafka/lane_writer.h commits.
class KafkaSink final : public RemoteSink {
 public:
  explicit KafkaSink(const Setting& sink);

  Receipt Write(const Parcel& parcel, FileSystem& files) override;  // Adds to the open transaction.
  std::string Check(const std::vector<std::string>& feeds) const override;
  std::string SharedPlace() const override { return topic_ + " at " + connection_.brokers; }
  void CheckInputs(const Options& options, const ProductOptions& product) const override;

  const net::KafkaConnection& connection() const { return connection_; }
  const std::string& topic() const { return topic_; }
  int32_t partitions() const { return partitions_; }  // As Prepare found them.

  // Creates the topic if it is missing, after the pattern of the topics that it copies.
  void Prepare(net::KafkaAdmin& admin, const std::vector<const TopicOptions*>& sources);
  // After Prepare. It fences any earlier producer with this id, and settles that one's transaction.
  void Open(const std::string& transactional_id);
  bool is_open() const { return producer_ != nullptr; }
  net::KafkaProducer& producer() { return *producer_; }
  void Close();  // Aborts the open transaction if it can.

  // The error with what would mend it, if the broker refused a message of this transaction for its size.
  Error Explain(const Error& error) const;
  void Commit();

  // What delivery keeps from one round to the next. `mutex` is over this and all of the above.
  struct Session {
    std::mutex mutex;
    std::map<control::Lane, int64_t> turns;  // Of the lanes that the open producer has claimed.
    int64_t failures = 0;
    Time retry_at;
  } session;

 private:
  void Create(net::KafkaAdmin& admin, const std::vector<const TopicOptions*>& sources) const;
  int64_t CopyMessages(const Parcel& parcel);
  int64_t WriteRecords(const Parcel& parcel);
  void Send(const Parcel& parcel, net::KafkaMessage& message, std::string_view id);

  Setting setting_;
  net::KafkaConnection connection_;
  std::string topic_;
  std::optional<FieldPath> key_;
  bool by_key_ = false;
  int32_t wanted_partitions_ = 0;

  int32_t partitions_ = 0;
  int64_t size_limit_ = 0;  // The topic's max.message.bytes; zero if the broker would not say.
  std::unique_ptr<net::KafkaProducer> producer_;
  size_t largest_bytes_ = 0;  // Of the open transaction's messages.
  std::string largest_;
};

}  // namespace weir::flow
