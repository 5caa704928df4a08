#include "log/kafka/messages.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "log/embedded/format.h"
#include "record/values.h"

namespace weir::log {
namespace {

constexpr std::string_view kRunMagic = "WEIRMSG";
constexpr char kRunVersion = 1;
constexpr uint32_t kNullText = 0xFFFFFFFF;
constexpr size_t kRunReadBytes = 64 << 10;

// Writes a message's fields into room that has been made for them.
struct RunCursor {
  char* at;

  void Number(uint64_t value, int bytes) {
    for (int i = 0; i < bytes; ++i) *at++ = static_cast<char>(value >> (8 * i));
  }
  void Text(std::optional<std::string_view> text) {
    Number(text ? text->size() : kNullText, 4);
    if (text) at += text->copy(at, text->size());
  }
};

size_t StoredTextBytes(std::optional<std::string_view> text) { return 4 + text.value_or("").size(); }

[[noreturn]] void RunIsDamaged() { Fail(ErrorCode::kCorrupt, "a stored run of Kafka messages is damaged"); }

class RunValues final : public record::Values {
 public:
  RunValues(std::unique_ptr<ByteSource> run, const record::ReadOptions& options,
            std::optional<int64_t> first_offset)
      : messages_(std::move(run)),
        confluent_(options.format == record::Format::kConfluent),
        first_offset_(first_offset) {}

  bool Next(std::string_view& value, uint64_t& line) override {
    while (messages_.Next(message_)) {
      ++count_;
      if (!message_.value) continue;
      const std::string_view id = confluent_ ? SchemaIdInHeader(message_) : "";
      value = id.empty() ? *message_.value : prefixed_.assign(id).append(*message_.value);
      line = first_offset_ ? message_.offset - *first_offset_ + 1 : count_;
      return true;
    }
    return false;
  }

 private:
  MessageReader messages_;
  net::KafkaMessage message_;
  std::string prefixed_;
  bool confluent_;
  std::optional<int64_t> first_offset_;
  uint64_t count_ = 0;
};

}  // namespace

void AppendMessage(const net::KafkaMessage& message, std::string& run) {
  if (run.empty()) run.append(kRunMagic).push_back(kRunVersion);
  size_t bytes = 4 + 8 + 8 + StoredTextBytes(message.key) + StoredTextBytes(message.value);
  for (const net::KafkaHeader& header : message.headers)
    bytes += StoredTextBytes(header.name) + StoredTextBytes(header.value);
  const size_t start = run.size();
  run.resize(start + 4 + bytes);
  RunCursor out{run.data() + start};
  out.Number(bytes, 4);
  out.Number(message.partition, 4);
  out.Number(message.offset, 8);
  out.Number(message.timestamp, 8);
  out.Text(message.key);
  out.Text(message.value);
  for (const net::KafkaHeader& header : message.headers) {
    out.Text(header.name);
    out.Text(header.value);
  }
}

std::string_view SchemaIdInHeader(const net::KafkaMessage& message) {
  const auto last =
      std::find_if(message.headers.rbegin(), message.headers.rend(),
                   [](const net::KafkaHeader& header) { return header.name == kSchemaIdHeader; });
  return last == message.headers.rend() ? "" : last->value.value_or("");
}

MessageReader::MessageReader(std::unique_ptr<ByteSource> run) : run_(std::move(run)) {}

// The buffer grows with what has been read, so a damaged length cannot make it huge.
bool MessageReader::Fill(size_t bytes) {
  while (end_ - begin_ < bytes) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    if (end_ == buffer_.size()) buffer_.resize(std::max(kRunReadBytes, 2 * buffer_.size()));
    const size_t got = run_->Read(buffer_.data() + end_, buffer_.size() - end_);
    if (got == 0) return false;
    end_ += got;
  }
  return true;
}

std::string_view MessageReader::Take(size_t bytes) {
  if (bytes > fields_.size()) RunIsDamaged();
  const std::string_view taken = fields_.substr(0, bytes);
  fields_.remove_prefix(bytes);
  return taken;
}

uint64_t MessageReader::TakeNumber(int bytes) { return ReadLittleEndian(Take(bytes), 0, bytes); }

std::optional<std::string_view> MessageReader::TakeText() {
  const uint64_t length = TakeNumber(4);
  return length == kNullText ? std::nullopt : std::optional(Take(length));
}

bool MessageReader::Next(net::KafkaMessage& message) {
  const auto load = [&](size_t bytes) {
    if (!Fill(bytes)) RunIsDamaged();
    fields_ = {buffer_.data() + begin_, bytes};
    begin_ += bytes;
  };
  if (!Fill(1)) return false;
  if (!std::exchange(started_, true)) {
    load(kRunMagic.size() + 1);
    if (Take(kRunMagic.size()) != kRunMagic) RunIsDamaged();
    if (const uint64_t version = TakeNumber(1); version != kRunVersion) {
      Fail(ErrorCode::kCorrupt,
           "stored Kafka messages have format {}, and this Weir reads format {}; use a newer Weir", version,
           int{kRunVersion});
    }
  }
  load(4);
  load(TakeNumber(4));
  message.partition = static_cast<int32_t>(TakeNumber(4));
  message.offset = static_cast<int64_t>(TakeNumber(8));
  message.timestamp = static_cast<int64_t>(TakeNumber(8));
  message.key = TakeText();
  message.value = TakeText();
  message.headers.clear();
  while (!fields_.empty()) {
    const std::string_view name = Take(TakeNumber(4));
    message.headers.push_back({name, TakeText()});
  }
  return true;
}

std::unique_ptr<record::Reader> ReadValues(std::unique_ptr<ByteSource> run,
                                           const record::ReadOptions& options,
                                           std::optional<int64_t> first_offset) {
  return record::OpenValues(std::make_unique<RunValues>(std::move(run), options, first_offset), options);
}

std::string ValuesAsFile(std::unique_ptr<ByteSource> run, const record::ReadOptions& options) {
  RunValues values(std::move(run), options, {});
  return record::JoinValues(values, options);
}

}  // namespace weir::log
