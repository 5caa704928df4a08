#include "record/arrow_groups.h"

#include <arrow/buffer.h>
#include <arrow/ipc/feather.h>  // Defines a Reader, which clang-tidy would take for a misplaced one of ours.
#include <arrow/ipc/reader.h>
#include <arrow/memory_pool.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/text.h"
#include "record/arrow_status.h"
#include "record/columnar.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

// Arrow's memory for one file, so that a false size in it is an error like any other.
struct CappedMemory {
  arrow::ProxyMemoryPool counted{arrow::system_memory_pool()};
  arrow::CappedMemoryPool pool{&counted, int64_t{kMaxColumnarMiB} << 20};
};

void Sound(const arrow::Status& status) {
  if (status.IsOutOfMemory())
    throw BadData(fmt::format("reading it takes more than {} MiB at once, the limit", kMaxColumnarMiB));
  if (!status.ok())
    throw BadData(Printable(Shorten(Trim(status.message().substr(0, status.message().find('\n'))), 160)));
}

template <typename T>
T Sound(arrow::Result<T> result) {
  Sound(result.status());
  return std::move(result).ValueUnsafe();
}

// Parquet's library reports in two ways. This makes BadData of both, after `what`.
template <typename Work>
auto Reading(const std::string& what, Work work) {
  try {
    return work();
  } catch (const BadData& bad) {
    throw BadData(fmt::format("{} cannot be read: {}", what, bad.what()));
  } catch (const parquet::ParquetException& error) {
    throw BadData(fmt::format("{} cannot be read: {}", what, Printable(Shorten(error.what(), 160))));
  }
}

std::string BytesAt(arrow::io::RandomAccessFile& file, int64_t place, int64_t count) {
  return Must(file.ReadAt(std::max<int64_t>(place, 0), count))->ToString();
}

class ParquetGroups final : public RowGroups {
 public:
  ParquetGroups(std::shared_ptr<arrow::io::RandomAccessFile> file, Layout& layout) {
    const std::string end = BytesAt(*file, Must(file->GetSize()) - 4, 4);
    if (end == "PARE") throw BadData(std::string(kEncrypted));
    if (end != "PAR1")
      throw BadData("the Parquet file has no footer, so it is cut short or still being written");
    Reading("the Parquet footer", [&] { Open(std::move(file), layout); });
    if (footer_->is_encryption_algorithm_set()) throw BadData(std::string(kEncrypted));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  std::shared_ptr<arrow::RecordBatch> Next() override {
    while (rows_ || ++group_ < footer_->num_row_groups()) {
      const std::string what =
          fmt::format("the rest of row group {} of {}", group_ + 1, footer_->num_row_groups());
      if (auto batch = Reading(what, [&] { return NextInGroup(); })) return batch;
    }
    return nullptr;
  }

 private:
  static constexpr std::string_view kEncrypted = "the Parquet file is encrypted; send it decrypted";

  void Open(std::shared_ptr<arrow::io::RandomAccessFile> file, Layout& layout) {
    parquet::ReaderProperties pages(&memory_.pool);
    pages.enable_buffered_stream();
    pages.set_buffer_size(64 << 10);
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties columns(/*use_threads=*/false);
    columns.set_pre_buffer(false);
    columns.set_arrow_extensions_enabled(true);
    columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // Nanoseconds end in 2262.
    parquet::arrow::FileReaderBuilder builder;
    Sound(builder.Open(std::move(file), pages));
    footer_ = builder.raw_reader()->metadata();
    reader_ = Sound(builder.memory_pool(&memory_.pool)->properties(columns)->Build());
    Sound(reader_->GetSchema(&schema_));
    if (footer_->num_row_groups() == 0 || footer_->num_columns() == 0 ||
        footer_->is_encryption_algorithm_set())
      return;
    layout.parquet_codec =
        arrow::util::Codec::GetCodecAsString(footer_->RowGroup(0)->ColumnChunk(0)->compression());
  }

  void StartGroup() {
    constexpr int64_t kBytesAtOnce = 4 << 20;
    const auto group = footer_->RowGroup(group_);
    left_ = group->num_rows();
    const int64_t row_bytes = std::max<int64_t>(group->total_byte_size() / std::max<int64_t>(left_, 1), 0);
    reader_->set_batch_size(
        std::clamp<int64_t>(kBytesAtOnce / (row_bytes / 2 + 16L * group->num_columns() + 1), 1, 4096));
    rows_ = Sound(reader_->GetRecordBatchReader({group_}));
  }

  // After a failure rows_ is null, which ends the group.
  std::shared_ptr<arrow::RecordBatch> NextInGroup() {
    if (!rows_) StartGroup();
    auto rows = std::move(rows_);
    std::shared_ptr<arrow::RecordBatch> batch = Sound(rows->Next());
    if (!batch && left_ != 0) throw BadData("it does not have as many rows as the footer says");
    if (!batch) return nullptr;
    Sound(batch->Validate());
    left_ -= batch->num_rows();
    rows_ = std::move(rows);
    return batch;
  }

  CappedMemory memory_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<arrow::RecordBatchReader> rows_;
  int group_ = -1;
  int64_t left_ = 0;
};

class IpcGroups final : public RowGroups {
 public:
  IpcGroups(const std::shared_ptr<arrow::io::RandomAccessFile>& file, Layout& layout) {
    arrow::ipc::IpcReadOptions options;
    options.memory_pool = &memory_.pool;
    options.use_threads = false;
    layout.arrow_stream = BytesAt(*file, 0, 6) != "ARROW1";
    Reading("the Arrow file, which may be cut short,", [&] {
      if (layout.arrow_stream) {
        const auto bytes = Must(arrow::io::RandomAccessFile::GetStream(file, 0, Must(file->GetSize())));
        stream_ = Sound(arrow::ipc::RecordBatchStreamReader::Open(bytes, options));
      } else {
        file_ = Sound(arrow::ipc::RecordBatchFileReader::Open(file, options));
      }
    });
    schema_ = stream_ ? stream_->schema() : file_->schema();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  std::shared_ptr<arrow::RecordBatch> Next() override {
    if (file_ ? next_ == file_->num_record_batches() : !stream_) return nullptr;
    ++next_;
    return Reading(fmt::format("record batch {}{}", next_, file_ ? "" : ", and whatever followed it,"), [&] {
      auto stream = std::move(stream_);  // A stream cannot go on after a failure.
      auto batch = Sound(file_ ? file_->ReadRecordBatch(next_ - 1) : stream->Next());
      if (batch) Sound(batch->ValidateFull());
      if (batch) stream_ = std::move(stream);
      return batch;
    });
  }

 private:
  CappedMemory memory_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> file_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  std::shared_ptr<arrow::Schema> schema_;
  int next_ = 0;
};

}  // namespace

std::optional<Format> ColumnarFormatOf(std::string_view start) {
  using std::string_view_literals::operator""sv;
  // A CSV header may start with the same letters, but has no such bytes after them.
  const bool binary_follows = start.size() >= 8 && (start[4] == '\x15' || start[7] == '\0');
  if ((start.starts_with("PAR1") || start.starts_with("PARE")) && binary_follows) return Format::kParquet;
  if (start.starts_with("ARROW1\0\0"sv) || start.starts_with("\xFF\xFF\xFF\xFF")) return Format::kArrow;
  return std::nullopt;
}

std::unique_ptr<RowGroups> OpenRowGroups(std::shared_ptr<arrow::io::RandomAccessFile> file, Layout& layout) {
  if (layout.format == Format::kArrow) return std::make_unique<IpcGroups>(file, layout);
  return std::make_unique<ParquetGroups>(std::move(file), layout);
}

}  // namespace weir::record
