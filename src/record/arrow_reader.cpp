#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "record/arrow_block.h"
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
      pending_problem_ = bad.what();
    }
  }

  const Block* PeekBlock() override {
    if (!groups_ || ended_ || !pending_problem_.empty()) return nullptr;
    try {
      if (!HasRow()) return nullptr;
    } catch (const BadData& bad) {
      pending_problem_ = bad.what();
      return nullptr;
    }
    return HasBlock() && given_bytes_ + block_bytes_ <= allowed_bytes_ ? &block_ : nullptr;
  }

  Stretch TakeRows(uint64_t most) override {
    const Stretch rows{row_, static_cast<uint32_t>(row_ + std::min<uint64_t>(most, rows_ - row_))};
    given_bytes_ += block_bytes_ * rows.size() / rows_;
    row_ = rows.to;
    line_ += rows.size();
    count_ += rows.size();
    return rows;
  }

  const Fingerprint* LastFingerprint() override {
    return HasBlock() ? &block_.fingerprints[row_ - 1] : nullptr;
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
    if (!pending_problem_.empty()) {
      ++line_;
      return Unreadable(start_, std::exchange(pending_problem_, {}));
    }
    if (layout_.empty) return ReportDamage();
    if (!groups_ || ended_) return false;
    try {
      ended_ = !HasRow();
      if (!ended_) cells_.Read(row_++, record_);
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

  // Takes the file's rows in slices that a processor's cache can hold.
  bool HasRow() {
    constexpr int64_t kValuesInSlice = 32 << 10;
    constexpr int64_t kFewestRowsInSlice = 256;
    while (row_ == rows_) {
      if (!batch_ || sliced_ == batch_->num_rows()) {
        batch_.reset();
        batch_ = groups_->Next();
        sliced_ = 0;
      }
      if (!batch_) return false;
      const auto slice = batch_->Slice(
          sliced_, std::max(kValuesInSlice / std::max(batch_->num_columns(), 16), kFewestRowsInSlice));
      cells_.SetBatch(*slice);
      sliced_ += rows_ = static_cast<uint32_t>(slice->num_rows());
      row_ = 0;
      has_block_.reset();
      block_.first_line = line_;
    }
    return true;
  }

  bool HasBlock() {
    if (has_block_) return *has_block_;
    has_block_ = block_.Build(rows_);
    block_bytes_ = 0;
    for (const Fingerprint& row : block_.fingerprints) block_bytes_ += row.bytes;
    return *has_block_;
  }

  std::string start_;  // Stands for the bytes of what cannot be read.
  std::string pending_problem_;
  std::unique_ptr<RowGroups> groups_;
  ArrowCells cells_{fields_};
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t sliced_ = 0;  // Of its rows.
  uint32_t row_ = 0;    // In the slice.
  uint32_t rows_ = 0;
  ArrowBlock block_{fields_, cells_};
  std::optional<bool> has_block_;
  uint64_t block_bytes_ = 0;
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
