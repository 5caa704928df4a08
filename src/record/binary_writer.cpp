#include "base/error.h"
#include "base/hash.h"
#include "record/avro_container.h"
#include "record/compression.h"
#include "record/confluent.h"
#include "record/proto_message.h"

namespace weir::record {
namespace {

class BinaryWriter : public Writer {
 protected:
  BinaryWriter(ByteSink& out, const Layout& layout)
      : out_(Compress(out, layout)),
        layout_(layout),
        target_(layout.expected_schema ? layout.expected_schema : layout.schema),
        // As in schema resolution, fields that a newer schema added are left out for readers of the older.
        extra_(layout.expected_schema && (layout.format == Format::kConfluent || Translates())
                   ? ExtraFields::kDrop
                   : ExtraFields::kRefuse) {}

  bool Translates() const { return layout_.schema && layout_.schema->avro_text != target_->avro_text; }

  const std::string& Encode(const Json& record) {
    if (!target_) Fail(ErrorCode::kInvalid, "the batch has no schema to write records under");
    bytes_.clear();
    try {
      if (target_->avro) {
        EncodeAvro(*target_->view.avro, record, extra_, bytes_);
      } else if (target_->proto) {
        EncodeProto(*target_->view.proto, record, extra_, bytes_);
      } else {
        record.AppendTo(bytes_);
      }
    } catch (const Error& error) {
      RefuseRecord(error.what());
    }
    return bytes_;
  }

  [[noreturn]] void RefuseRecord(std::string_view cause) const {
    Fail(ErrorCode::kInvalid, "the record does not fit {}: {}", target_->view.label, cause);
  }

  std::unique_ptr<FinishingSink> out_;
  Layout layout_;
  std::shared_ptr<const BinarySchema> target_;
  ExtraFields extra_;
  std::string bytes_;
};

class AvroContainerWriter final : public BinaryWriter {
 public:
  AvroContainerWriter(ByteSink& out, const Layout& layout) : BinaryWriter(out, layout) {
    if (!target_) return;
    if (!IsKnownAvroCodec(layout_.avro_codec)) layout_.avro_codec = "null";
    translates_ = Translates();
    // Not random, so that the same records always give the same bytes.
    sync_ = HmacSha256("avro sync marker", target_->avro_text).substr(0, kAvroSyncBytes);
    auto metadata = layout_.avro_metadata;
    metadata.emplace_back("avro.codec", layout_.avro_codec);
    metadata.emplace_back("avro.schema", target_->avro_text);
    std::string header(kAvroMagic);
    AppendZigZag(std::ssize(metadata), header);
    for (const auto& [key, value] : metadata) {
      AppendAvroBytes(key, header);
      AppendAvroBytes(value, header);
    }
    out_->Write(header + '\0' + sync_);
  }

  void Write(const Json& record) override { Add(Encode(record)); }

  void WriteRaw(std::string_view raw) override {
    if (!translates_) return Add(raw);
    bytes_.clear();
    try {
      BinaryCursor in(raw);
      ResolveAvro(*layout_.schema->view.avro, *target_->view.avro, in, bytes_);
    } catch (const BadData& bad) {
      RefuseRecord(bad.what());
    }
    Add(bytes_);
  }

  void Finish() override {
    WriteBlock();
    out_->Finish();
  }

 private:
  void Add(std::string_view datum) {
    constexpr size_t kBlockBytes = 64 << 10;
    block_ += datum;
    if (++count_ == kAvroFreeItems || block_.size() >= kBlockBytes) WriteBlock();
  }

  void WriteBlock() {
    if (count_ == 0) return;
    std::string framed;
    AppendZigZag(count_, framed);
    AppendAvroBytes(PackAvroBlock(block_, layout_.avro_codec), framed);
    out_->Write(framed + sync_);
    block_.clear();
    count_ = 0;
  }

  bool translates_ = false;
  std::string sync_;
  std::string block_;
  int64_t count_ = 0;
};

class MessageWriter final : public BinaryWriter {
 public:
  MessageWriter(ByteSink& out, const Layout& layout) : BinaryWriter(out, layout) {}

  void Write(const Json& record) override {
    BinaryCursor payload(Encode(record));
    if (PayloadIsBareBytes(*target_)) payload.ZigZag();
    WriteRaw(target_->prefix + std::string(payload.rest()));
  }

  void WriteRaw(std::string_view raw) override {
    if (layout_.framing == Framing::kNone && written_) {
      Fail(ErrorCode::kInvalid, "a batch with `framing: none` holds one message only");
    }
    written_ = true;
    std::string framed;
    if (layout_.framing == Framing::kVarint) AppendVarint(raw.size(), framed);
    if (layout_.framing == Framing::kLength)
      AppendFixed(__builtin_bswap32(static_cast<uint32_t>(raw.size())), framed);
    out_->Write(framed.append(raw));
  }

  void Finish() override { out_->Finish(); }

 private:
  bool written_ = false;
};

}  // namespace

std::unique_ptr<Writer> OpenBinaryWriter(ByteSink& out, const Layout& layout) {
  if (layout.format == Format::kAvro) return std::make_unique<AvroContainerWriter>(out, layout);
  return std::make_unique<MessageWriter>(out, layout);
}

}  // namespace weir::record
