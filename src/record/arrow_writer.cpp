#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "record/arrow_rows.h"
#include "record/arrow_status.h"
#include "record/columnar.h"
#include "record/compression.h"

namespace weir::record {
namespace {

constexpr int64_t kGroupRows = 128 << 10;
constexpr size_t kGroupBytes = 16 << 20;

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

class ColumnarWriter final : public Writer {
 public:
  ColumnarWriter(ByteSink& out, const Layout& layout) : out_(Compress(out, layout)), target_(layout.schema) {
    // As with Avro, columns that the producer added are left out for readers of the schema before.
    const bool translates =
        layout.expected_schema && !(target_ && target_->columns->Equals(*layout.expected_schema->columns));
    if (translates) target_ = layout.expected_schema;
    if (!target_) return;
    rows_.emplace(*target_, translates);
    layout.format == Format::kParquet ? OpenParquet(layout.parquet_codec) : OpenIpc(layout.arrow_stream);
  }

  void Write(const Json& record) override {
    if (!target_) Fail(ErrorCode::kInvalid, "the batch has no schema to write records under");
    try {
      rows_->Add(record);
    } catch (const Error& error) {
      Fail(ErrorCode::kInvalid, "the record does not fit {}: {}", target_->view.label, error.what());
    }
    if (rows_->rows() == kGroupRows || rows_->bytes() >= kGroupBytes) WriteGroup();
  }

  // The bytes of an unreadable record are no row, and cannot be kept.
  void WriteRaw(std::string_view raw) override {
    if (!ColumnarFormatOf(raw) && target_) Write(Json::Parse(raw));
  }

  void Finish() override {
    if (target_) {
      if (rows_->rows() > 0) WriteGroup();
      if (!kept_.empty()) Must(ipc_->WriteTable(*Must(arrow::Table::FromRecordBatches(kept_))));
      Must(parquet_ ? parquet_->Close() : ipc_->Close());
      pending_->MoveTo(*out_);
    }
    out_->Finish();
  }

 private:
  void OpenParquet(const std::string& codec) {
    parquet::WriterProperties::Builder pages;
    pages.memory_pool(arrow::system_memory_pool())->enable_page_checksum();
    pages.compression(arrow::util::Codec::GetCompressionType(codec).ValueOr(arrow::Compression::SNAPPY));
    parquet::ArrowWriterProperties::Builder columns;
    columns.store_schema()->set_use_threads(false);
    parquet_ = Must(parquet::arrow::FileWriter::Open(*target_->columns, arrow::system_memory_pool(), pending_,
                                                     pages.build(), columns.build()));
  }

  void OpenIpc(bool stream) {
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = arrow::system_memory_pool();
    options.use_threads = false;
    options.unify_dictionaries = writes_at_end_ = !stream && HasDictionary(target_->columns->fields());
    ipc_ = Must(stream ? arrow::ipc::MakeStreamWriter(pending_, target_->columns, options)
                       : arrow::ipc::MakeFileWriter(pending_, target_->columns, options));
  }

  void WriteGroup() {
    std::shared_ptr<arrow::RecordBatch> batch = rows_->Take();
    if (writes_at_end_) return kept_.push_back(std::move(batch));
    Must(parquet_ ? parquet_->WriteTable(*Must(arrow::Table::FromRecordBatches({batch})), kGroupRows)
                  : ipc_->WriteRecordBatch(*batch));
    pending_->MoveTo(*out_);
  }

  std::unique_ptr<FinishingSink> out_;
  std::shared_ptr<const BinarySchema> target_;
  std::optional<ArrowRows> rows_;
  std::shared_ptr<PendingBytes> pending_ = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
  bool writes_at_end_ = false;  // An IPC file has one dictionary for all of a column's rows.
  arrow::RecordBatchVector kept_;
};

}  // namespace

std::unique_ptr<Writer> OpenColumnarWriter(ByteSink& out, const Layout& layout) {
  return std::make_unique<ColumnarWriter>(out, layout);
}

}  // namespace weir::record
