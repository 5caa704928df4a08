#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "net/kafka/message.h"
#include "record/reader.h"

// Kafka messages as one run of bytes, with their offsets, timestamps, keys and headers. The same messages
// always give the same bytes. docs/log-format.md has the layout.
namespace weir::log {

// Adds a message to `run`, which starts empty.
void AppendMessage(const net::KafkaMessage& message, std::string& run);

// Where Confluent's serializers may put what otherwise comes before a value: the id of its schema.
inline constexpr std::string_view kSchemaIdHeader = "__value_schema_id";
std::string_view SchemaIdInHeader(const net::KafkaMessage& message);  // Empty if there is none.

class MessageReader {
 public:
  explicit MessageReader(std::unique_ptr<ByteSource> run);

  // The message's text lasts until the next call. Damage or a newer format throws Error(kCorrupt).
  bool Next(net::KafkaMessage& message);

 private:
  bool Fill(size_t bytes);
  std::string_view Take(size_t bytes);
  uint64_t TakeNumber(int bytes);
  std::optional<std::string_view> TakeText();

  std::unique_ptr<ByteSource> run_;
  std::string buffer_;
  size_t begin_ = 0;  // What is left of the buffer.
  size_t end_ = 0;
  std::string_view fields_;  // What is left of the message in hand.
  bool started_ = false;
};

// One record for each message that has a value, readable or not, and none for a tombstone. Values are
// JSON objects unless `options` name a binary format. With `first_offset` a record's line is 1 plus its
// distance from that offset, and otherwise its message's number in the run.
std::unique_ptr<record::Reader> ReadValues(std::unique_ptr<ByteSource> run,
                                           const record::ReadOptions& options,
                                           std::optional<int64_t> first_offset = {});

// The values alone, as a file that OpenReader reads with `options`: JSON Lines, or framed messages.
std::string ValuesAsFile(std::unique_ptr<ByteSource> run, const record::ReadOptions& options);

}  // namespace weir::log
