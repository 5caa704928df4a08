#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "record/avro_container.h"
#include "record/avro_datum.h"
#include "record/batch_reader.h"
#include "record/binary_schema.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

class AvroContainerReader final : public BatchReader {
 public:
  AvroContainerReader(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options)
      : BatchReader(std::move(input), std::move(layout)),
        read_as_(options.resolve ? options.schema : nullptr) {
    if (layout_.empty) return;
    try {
      ReadHeader();
    } catch (const BadData& bad) {
      header_problem_ = input_->damage().empty() ? bad.what() : input_->TakeDamage();
    }
  }

  const WriterSchema* schema() const override {
    return layout_.schema ? &(read_as_ ? read_as_ : layout_.schema)->view : nullptr;
  }

 private:
  void ReadHeader() {
    if (!input_->view().starts_with(kAvroMagic)) {
      throw BadData(
          "the batch does not start with the magic bytes of an Avro container file; for messages with a "
          "schema id, set `read: {format: confluent}`");
    }
    std::string schema_text;
    while (!TakeHeader(schema_text)) {
      if (input_->view().size() > kMaxRecordBytes || !input_->More()) {
        throw BadData("the Avro header is cut short or damaged");
      }
    }
    if (!IsKnownAvroCodec(layout_.avro_codec)) {
      throw BadData(fmt::format(
          "the Avro codec is `{}`; write the file with null, deflate, snappy, zstandard, bzip2 or xz",
          Printable(Shorten(layout_.avro_codec, 40))));
    }
    try {
      const std::string name = "the file's schema " + Sha256Hex(schema_text).substr(0, 8);
      layout_.schema = CompileSchema({.name = name, .text = schema_text}, "");
    } catch (const Error& error) {
      throw BadData(fmt::format("the schema in the Avro header cannot be used: {}", error.what()));
    }
  }

  // False if it is not all in view.
  bool TakeHeader(std::string& schema_text) {
    BinaryCursor in(input_->view().substr(kAvroMagic.size()));
    layout_.avro_metadata.clear();
    try {
      uint64_t allowance = 0;
      while (uint64_t count = ReadAvroBlockCount(in, allowance)) {
        for (; count > 0; --count) {
          const std::string_view key = ReadAvroBytes(in);
          const std::string_view value = ReadAvroBytes(in);
          if (key == "avro.schema") schema_text = value;
          if (key == "avro.codec") layout_.avro_codec = value;
          if (!key.starts_with("avro.")) layout_.avro_metadata.emplace_back(key, value);
          if (layout_.avro_metadata.size() > kMaxFields) return false;
        }
      }
      sync_ = in.Take(kAvroSyncBytes);
    } catch (const BadData&) {
      return false;
    }
    input_->Consume(input_->view().size() - in.rest().size());
    return true;
  }

  bool Advance() override {
    record_.line = line_;
    if (!header_problem_.empty()) {
      return Unreadable(input_->view().substr(0, kExcerptBytes), std::exchange(header_problem_, {}));
    }
    if (layout_.empty) return ReportDamage();
    if (!layout_.schema) return false;
    while (left_ == 0) {
      if (!rest_.empty()) {
        return GiveUpBlock(
            fmt::format("an Avro block has {} after its last record", Count(std::ssize(rest_), "byte")));
      }
      if (input_->Want(1).empty()) return ReportDamage();
      if (!ReadBlock()) return true;
    }
    return ReadDatum();
  }

  // False if it leaves an unreadable record instead.
  bool ReadBlock() {
    constexpr size_t kTwoVarints = 20;
    int64_t count = 0;
    try {
      BinaryCursor in(input_->Want(kTwoVarints));
      count = in.ZigZag();
      const int64_t size = in.ZigZag();
      if (count < 0 || static_cast<uint64_t>(size) > kMaxAvroBlockMiB << 20) {
        throw BadData(fmt::format("it declares {} records in {} bytes, and the limit is {} MiB", count, size,
                                  kMaxAvroBlockMiB));
      }
      const size_t start = input_->view().size() - in.rest().size();
      const size_t end = start + size + kAvroSyncBytes;
      const std::string_view bytes = input_->Want(end);
      if (bytes.size() < end) throw BadData("it is cut short");
      if (bytes.substr(start + size, kAvroSyncBytes) != sync_)
        throw BadData("it does not end in the file's sync marker");
      block_ = UnpackAvroBlock(bytes.substr(start, size), layout_.avro_codec);
      if (static_cast<uint64_t>(count) > block_.size() + kAvroFreeItems) {
        throw BadData(fmt::format("it declares {} records in {} bytes", count, block_.size()));
      }
      input_->Consume(end);
      rest_ = block_;
      left_ = count;
      return true;
    } catch (const BadData& bad) {
      const bool credible = count > 0 && count <= static_cast<int64_t>(kMaxAvroBlockMiB << 20);
      line_ += credible ? count : 1;
      SkipToNextBlock();
      Unreadable(block_, fmt::format("an Avro block{} cannot be read: {}",
                                     credible ? " of " + Count(count, "record") : "", bad.what()));
      return false;
    }
  }

  // Keeps the start of what it skips in block_.
  void SkipToNextBlock() {
    block_.clear();
    do {
      const std::string_view bytes = input_->view();
      const size_t sync = bytes.find(sync_);
      const size_t skipped = sync != std::string_view::npos
                                 ? sync + kAvroSyncBytes
                                 : bytes.size() - std::min(bytes.size(), kAvroSyncBytes);
      block_ += bytes.substr(0, std::min(skipped, kMaxRecordBytes - block_.size()));
      input_->Consume(skipped);
      if (sync != std::string_view::npos) return;
    } while (input_->More());
    block_ += input_->view();
    input_->Consume(input_->view().size());
    input_->TakeDamage();
  }

  bool ReadDatum() {
    BinaryCursor in(rest_);
    const size_t known_fields = fields_.size();
    try {
      cells_.Start();
      DecodeAvro(*layout_.schema->view.avro, in, cells_);
    } catch (const BadData& bad) {
      const std::string place = cells_.LastPath();
      fields_.Truncate(known_fields);
      const std::string lost =
          left_ > 1 ? fmt::format("; nor can the {} after it in its block", left_ - 1) : "";
      return GiveUpBlock(fmt::format("the Avro record cannot be read{}: {}{}", place, bad.what(), lost));
    }
    record_.raw = rest_.substr(0, rest_.size() - in.rest().size());
    rest_ = in.rest();
    --left_;
    ++line_;
    if (record_.raw.size() > kMaxRecordBytes) return TooLarge(record_.raw);
    if (read_as_) DecodeAvroAs(*layout_.schema->view.avro, *read_as_->view.avro, record_.raw, cells_);
    cells_.Finish(record_);
    return true;
  }

  // Records have no length, so nothing in a block can be found after a bad one.
  bool GiveUpBlock(std::string problem) {
    line_ += std::exchange(left_, 0);
    return Unreadable(std::exchange(rest_, {}), std::move(problem));
  }

  std::shared_ptr<const BinarySchema> read_as_;
  CellBuilder cells_{fields_};
  std::string header_problem_;
  std::string sync_;
  std::string block_;
  std::string_view rest_;
  int64_t left_ = 0;
};

}  // namespace

std::unique_ptr<Reader> OpenAvroContainer(std::unique_ptr<Input> input, Layout layout,
                                          const ReadOptions& options) {
  return std::make_unique<AvroContainerReader>(std::move(input), std::move(layout), options);
}

}  // namespace weir::record
