#include "record/arrow_output.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "record/arrow_status.h"

namespace weir::record {
namespace {

// Keeps what Arrow writes, so that no exception of the sink passes through Arrow.
class PendingBytes final : public arrow::io::OutputStream {
 public:
  using arrow::io::OutputStream::Write;

  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.append(static_cast<const char*>(data), size);
    written_ += size;
    return {};
  }
  arrow::Result<int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }

  void MoveTo(ByteSink& sink) {
    sink.Write(bytes_);
    bytes_.clear();
  }

 private:
  std::string bytes_;
  int64_t written_ = 0;
};

bool HasDictionary(const arrow::FieldVector& fields) {
  return std::ranges::any_of(fields, [](const auto& field) {
    return field->type()->id() == arrow::Type::DICTIONARY || HasDictionary(field->type()->fields());
  });
}

class ParquetOutput final : public ArrowOutput {
 public:
  ParquetOutput(ByteSink& out, const std::string& codec, const arrow::Schema& schema) : out_(out) {
    parquet::WriterProperties::Builder pages;
    pages.memory_pool(arrow::system_memory_pool())->enable_page_checksum();
    pages.compression(arrow::util::Codec::GetCompressionType(codec).ValueOr(arrow::Compression::SNAPPY));
    parquet::ArrowWriterProperties::Builder columns;
    columns.store_schema()->set_use_threads(false);
    file_ = Must(parquet::arrow::FileWriter::Open(schema, arrow::system_memory_pool(), pending_,
                                                  pages.build(), columns.build()));
  }

  void Write(std::shared_ptr<arrow::RecordBatch> batch) override {
    rows_ += batch->num_rows();
    bytes_ += arrow::util::TotalBufferSize(*batch);
    group_.push_back(std::move(batch));
    if (rows_ >= kGroupRows || bytes_ >= kGroupBytes) WriteGroup();
  }

  void Finish() override {
    if (rows_ > 0) WriteGroup();
    Must(file_->Close());
    pending_->MoveTo(out_);
  }

 private:
  void WriteGroup() {
    Must(
        file_->WriteTable(*Must(arrow::Table::FromRecordBatches(std::exchange(group_, {}))), 2 * kGroupRows));
    rows_ = bytes_ = 0;
    pending_->MoveTo(out_);
  }

  ByteSink& out_;
  std::shared_ptr<PendingBytes> pending_ = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::arrow::FileWriter> file_;
  arrow::RecordBatchVector group_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

class IpcOutput final : public ArrowOutput {
 public:
  IpcOutput(ByteSink& out, bool stream, const std::shared_ptr<arrow::Schema>& schema)
      : out_(out), writes_at_end_(!stream && HasDictionary(schema->fields())) {
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = arrow::system_memory_pool();
    options.use_threads = false;
    options.unify_dictionaries = writes_at_end_;
    file_ = Must(stream ? arrow::ipc::MakeStreamWriter(pending_, schema, options)
                        : arrow::ipc::MakeFileWriter(pending_, schema, options));
  }

  void Write(std::shared_ptr<arrow::RecordBatch> batch) override {
    if (writes_at_end_) return kept_.push_back(std::move(batch));
    Must(file_->WriteRecordBatch(*batch));
    pending_->MoveTo(out_);
  }

  void Finish() override {
    if (!kept_.empty()) Must(file_->WriteTable(*Must(arrow::Table::FromRecordBatches(kept_))));
    Must(file_->Close());
    pending_->MoveTo(out_);
  }

 private:
  ByteSink& out_;
  bool writes_at_end_;  // An IPC file has one dictionary for all of a column's rows.
  std::shared_ptr<PendingBytes> pending_ = std::make_shared<PendingBytes>();
  std::shared_ptr<arrow::ipc::RecordBatchWriter> file_;
  arrow::RecordBatchVector kept_;
};

}  // namespace

std::unique_ptr<ArrowOutput> OpenArrowOutput(ByteSink& out, const Layout& layout,
                                             const std::shared_ptr<arrow::Schema>& schema) {
  if (layout.format == Format::kArrow) return std::make_unique<IpcOutput>(out, layout.arrow_stream, schema);
  return std::make_unique<ParquetOutput>(out, layout.parquet_codec, *schema);
}

}  // namespace weir::record
