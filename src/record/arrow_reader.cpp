#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "record/arrow_cells.h"
#include "record/arrow_file.h"
#include "record/arrow_groups.h"
#include "record/arrow_status.h"
#include "record/batch_reader.h"
#include "record/columnar.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

void RequireUsableNames(const arrow::FieldVector& fields, int depth = 0) {
  if (depth > 2 * kMaxDepth)
    throw BadData(fmt::format("the schema is nested more than {} deep, the limit", kMaxDepth));
  std::unordered_set<std::string_view> names;
  for (const auto& field : fields) {
    if (!names.insert(field->name()).second)
      throw BadData(fmt::format("two columns are named `{}`", Printable(Shorten(field->name(), 80))));
    RequireUsableNames(field->type()->fields(), depth + 1);
  }
}

class ColumnarReader final : public BatchReader {
 public:
  ColumnarReader(std::unique_ptr<Input> input, Layout layout, const ReadOptions& options)
      : BatchReader(std::move(input), std::move(layout)), start_(input_->view().substr(0, kExcerptBytes)) {
    try {
      if (!layout_.empty) Open(options);
    } catch (const BadData& bad) {
      groups_.reset();
      file_problem_ = bad.what();
    }
  }

 private:
  void Open(const ReadOptions& options) {
    if (ColumnarFormatOf(start_) != layout_.format) {
      throw BadData(fmt::format("the batch does not start as {} file does",
                                layout_.format == Format::kParquet ? "a Parquet" : "an Arrow IPC"));
    }
    auto file = AsFile(*input_, layout_, options);
    allowed_bytes_ = (kFreeUnpackedMiB << 20) + kMaxColumnarRatio * Must(file->GetSize());
    groups_ = OpenRowGroups(std::move(file), layout_);
    RequireUsableNames(groups_->schema()->fields());
    layout_.schema = std::make_shared<BinarySchema>(
        BinarySchema{.view = {"the file's schema"}, .columns = groups_->schema()});
  }

  bool Advance() override {
    record_.line = line_;
    if (!file_problem_.empty()) return Unreadable(start_, std::exchange(file_problem_, {}));
    if (layout_.empty) return ReportDamage();
    if (!groups_ || ended_) return false;
    try {
      ended_ = !ReadRow();
    } catch (const BadData& bad) {
      Unreadable(start_, bad.what());
      given_bytes_ += cells_.TakeWork();
    }
    if (ended_) return false;
    ++line_;
    given_bytes_ += record_.raw.size();
    if (given_bytes_ > allowed_bytes_) {
      ended_ = true;
      return Unreadable(
          start_,
          fmt::format("the rows come to more than {} times the file's size, the limit; the rest is not read",
                      kMaxColumnarRatio));
    }
    return record_.raw.size() <= kMaxRecordBytes || TooLarge(record_.raw);
  }

  bool ReadRow() {
    while (row_ == rows_) {
      const std::shared_ptr<arrow::RecordBatch> batch = groups_->Next();
      if (!batch) return false;
      cells_.SetBatch(*batch);
      rows_ = batch->num_rows();
      row_ = 0;
    }
    cells_.Read(row_++, record_);
    return true;
  }

  std::string start_;  // Stands for the bytes of what cannot be read.
  std::string file_problem_;
  std::unique_ptr<RowGroups> groups_;
  ArrowCells cells_{fields_};
  int64_t row_ = 0;
  int64_t rows_ = 0;
  uint64_t given_bytes_ = 0;
  uint64_t allowed_bytes_ = 0;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Reader> OpenColumnar(std::unique_ptr<Input> input, Layout layout,
                                     const ReadOptions& options) {
  return std::make_unique<ColumnarReader>(std::move(input), std::move(layout), options);
}

}  // namespace weir::record
