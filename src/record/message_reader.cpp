#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "record/batch_reader.h"
#include "record/confluent.h"
#include "record/json_flattener.h"
#include "record/proto_message.h"
#include "record/read_limits.h"
#include "record/values.h"
#include "record/writer.h"

namespace weir::record {
namespace {

constexpr uint32_t kTombstoneLength = 0xFFFFFFFF;
constexpr size_t kLongestLengthBytes = 10;

// A lone message starts with a zero and its id, which can look like a length too. It is one if a
// message follows it that ends where the batch does, or where another length stands.
Framing GuessConfluentFraming(Input& input) {
  constexpr size_t kPrefixBytes = 5;
  if (input.Want(4 + kPrefixBytes).size() < 4 + kPrefixBytes) return Framing::kNone;
  const uint32_t length = BinaryCursor(input.view()).BigEndian32();
  if (length == kTombstoneLength) return Framing::kLength;
  if (length < kPrefixBytes || length > kMaxRecordBytes) return Framing::kNone;
  const std::string_view bytes = input.Want(4 + length + 1);
  const bool fits = bytes.size() == 4 + length ||
                    (bytes.size() > 4 + length && (bytes[4 + length] == '\0' || bytes[4 + length] == '\xFF'));
  const bool starts_message = bytes[4] == 0 && bytes[5] == 0;
  return starts_message && (fits || bytes[6] == 0) ? Framing::kLength : Framing::kNone;
}

// Line ends in JSON that can be read are only spacing.
void JoinLines(std::string& json, size_t size) {
  const std::string_view text(json.data(), size);
  if (text.find('\n') == std::string_view::npos && !text.ends_with('\r')) return;
  std::replace_if(json.data(), json.data() + size, [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

// Takes its messages from `values` if that is set, and otherwise cuts them from `input`.
class MessageReader final : public BatchReader {
 public:
  MessageReader(std::unique_ptr<Input> input, std::unique_ptr<Values> values, Layout layout,
                const ReadOptions& options)
      : BatchReader(std::move(input), std::move(layout)), values_(std::move(values)) {
    if (values_) layout_.empty = done_ = !values_->Next(value_, line_);
    if (layout_.format == Format::kJsonLines) return;
    if (layout_.format == Format::kProtobuf) {
      layout_.framing = options.framing.value_or(Framing::kVarint);
      layout_.schema = options.schema;
      return;
    }
    layout_.framing = options.framing ? *options.framing : GuessConfluentFraming(*input_);
    schemas_.emplace(options.registry);
    if (options.resolve) read_as_ = schemas_->Named(options.schema_id, "");
    PeekAtFirstSchema();
  }

  const WriterSchema* schema() const override { return schema_; }

 private:
  void PeekAtFirstSchema() {
    try {
      BinaryCursor in(values_ ? value_ : input_->Want(kExcerptBytes));
      if (!values_ && layout_.framing != Framing::kNone) ReadLength(in);
      layout_.schema = schemas_->TakePrefix(in);
    } catch (const BadData&) {
      layout_.schema = nullptr;  // Reading that message will say why.
    }
  }

  uint64_t ReadLength(BinaryCursor& in) const {
    return layout_.framing == Framing::kLength ? in.BigEndian32() : in.Varint();
  }

  bool Advance() override {
    schema_ = nullptr;
    if (values_) return NextValue();
    record_.line = line_++;
    if (done_ || input_->Want(1).empty()) return !done_ && ReportDamage();
    if (layout_.framing == Framing::kNone) {
      done_ = true;
      const std::string_view message = input_->Want(kMaxRecordBytes + 1);
      return message.size() > kMaxRecordBytes ? TooLarge(message) : ReportDamage() || Decode(message);
    }
    uint64_t length = 0;
    try {
      BinaryCursor in(input_->Want(kLongestLengthBytes));
      length = ReadLength(in);
      input_->Consume(input_->view().size() - in.rest().size());
    } catch (const BadData& bad) {
      return GiveUp(fmt::format("a message's length cannot be read: {}", bad.what()));
    }
    if (length == kTombstoneLength) return Unreadable({}, "the message is a tombstone, which has no value");
    if (length > kMaxRecordBytes) return SkipLarge(length);
    const std::string_view message = input_->Want(length).substr(0, length);
    if (message.size() < length) {
      return GiveUp(fmt::format("the message is cut short: it declares {} bytes, and {} are left", length,
                                message.size()));
    }
    input_->Consume(length);
    return Decode(message);
  }

  bool NextValue() {
    if (std::exchange(taken_, true) && !done_) done_ = !values_->Next(value_, line_);
    if (done_) return false;
    record_.line = line_;
    if (value_.size() > kMaxRecordBytes) return TooLarge(value_);
    if (layout_.binary()) return Decode(value_);
    if (value_.empty()) return Unreadable(value_, "the message is empty");
    if (value_[0] == '\0') {
      return Unreadable(value_,
                        "the message is binary; if a schema registry has its schema, set `read: {format: "
                        "confluent}` on the feed");
    }
    scratch_.assign(value_).append(Input::kPadding, '\0');
    record_.raw = {scratch_.data(), value_.size()};
    flattener_.Flatten(record_.raw, /*alone=*/true, record_);
    if (record_.readable()) JoinLines(scratch_, value_.size());
    return true;
  }

  bool GiveUp(std::string problem) {
    done_ = true;
    return Unreadable(input_->view(), input_->damage().empty() ? std::move(problem) : input_->TakeDamage());
  }

  bool SkipLarge(uint64_t length) {
    scratch_ = input_->view().substr(0, kExcerptBytes);
    uint64_t left = length;
    while (left > 0 && !input_->Want(1).empty()) {
      const size_t skipped = std::min<uint64_t>(left, input_->view().size());
      input_->Consume(skipped);
      left -= skipped;
    }
    const char* rest = left == 0 ? "" : "; the batch ends before it does, so check `read: {framing: ...}`";
    return Unreadable(scratch_, fmt::format("the message declares {} bytes, and the limit is {} MiB{}",
                                            length, kMaxRecordMiB, rest));
  }

  bool Decode(std::string_view message) {
    record_.raw = message;
    const size_t known_fields = fields_.size();
    cells_.Start();
    try {
      BinaryCursor in(message);
      if (schemas_) layout_.schema = schemas_->TakePrefix(in);
      schema_ = &layout_.schema->view;
      DecodePayload(*layout_.schema, in.rest());
      return true;
    } catch (const BadData& bad) {
      const std::string under = schema_ != nullptr ? " under " + schema_->label + cells_.LastPath() : "";
      fields_.Truncate(known_fields);
      return Unreadable(message, fmt::format("the message cannot be read{}: {}", under, bad.what()));
    }
  }

  void DecodePayload(const BinarySchema& schema, std::string_view payload) {
    if (schema.proto) {
      DecodeProto(*schema.view.proto, payload, cells_);
    } else if (schema.avro) {
      DecodeAvroPayload(schema, payload);
    } else {
      scratch_.assign(payload).append(Input::kPadding, '\0');
      flattener_.Flatten({scratch_.data(), payload.size()}, /*alone=*/true, record_);
      return;
    }
    cells_.Finish(record_);
  }

  void DecodeAvroPayload(const BinarySchema& schema, std::string_view payload) {
    if (PayloadIsBareBytes(schema)) {
      scratch_.clear();
      AppendAvroBytes(payload, scratch_);
      payload = scratch_;
    }
    BinaryCursor in(payload);
    DecodeAvro(*schema.view.avro, in, cells_);
    if (!in.done())
      throw BadData(fmt::format("it has {} after the record", Count(std::ssize(in.rest()), "byte")));
    if (!read_as_ || !read_as_->avro) return;
    DecodeAvroAs(*schema.view.avro, *read_as_->view.avro, payload, cells_);
    schema_ = &read_as_->view;
  }

  std::unique_ptr<Values> values_;
  std::string_view value_;
  bool taken_ = false;  // The first value is fetched early, for the layout.
  std::optional<ConfluentSchemas> schemas_;
  ConfluentSchemas::Schema read_as_;
  const WriterSchema* schema_ = nullptr;
  CellBuilder cells_{fields_};
  JsonFlattener flattener_{fields_};
  std::string scratch_;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Reader> OpenMessages(std::unique_ptr<Input> input, Layout layout,
                                     const ReadOptions& options) {
  if (layout.format == Format::kProtobuf && !(options.schema && options.schema->proto)) {
    return OpenUnreadable(
        {std::string(input->view().substr(0, kExcerptBytes)), 1,
         "Protobuf cannot be read without its schema; set `read: {schema: FILE.proto}` on the feed"},
        std::move(layout));
  }
  return std::make_unique<MessageReader>(std::move(input), nullptr, std::move(layout), options);
}

ReadOptions AsValues(ReadOptions options) {
  if (options.format != Format::kConfluent && options.format != Format::kProtobuf)
    options.format = Format::kJsonLines;
  if (options.framing.value_or(Framing::kNone) == Framing::kNone)
    options.framing = options.format == Format::kProtobuf ? Framing::kVarint : Framing::kLength;
  return options;
}

std::unique_ptr<Reader> OpenValues(std::unique_ptr<Values> values, const ReadOptions& options) {
  const ReadOptions settled = AsValues(options);
  if (settled.format == Format::kProtobuf && !(settled.schema && settled.schema->proto))
    Fail(ErrorCode::kInvalid,
         "Protobuf cannot be read without its schema; set `read: {{schema: FILE.proto}}`");
  auto reader =
      std::make_unique<MessageReader>(nullptr, std::move(values), Layout{.format = *settled.format}, settled);
  for (const FieldPath& map : options.maps) reader->fields().TreatAsMap(map);
  return reader;
}

std::string JoinValues(Values& values, const ReadOptions& options) {
  const ReadOptions settled = AsValues(options);
  const Layout layout{.format = *settled.format, .framing = *settled.framing};
  StringSink file;
  const std::unique_ptr<Writer> writer = OpenWriter(file, layout);
  std::string_view value;
  std::string json;
  for (uint64_t line = 0; values.Next(value, line);) {
    if (!layout.binary()) JoinLines(json.assign(value), value.size());
    writer->WriteRaw(layout.binary() ? value : json);
  }
  writer->Finish();
  return std::move(file.text);
}

}  // namespace weir::record
