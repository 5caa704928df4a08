#include "profile/row_sample.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "record/read_limits.h"

namespace weir::profile {
namespace {

constexpr size_t kMostShapes = 256;
constexpr size_t kMostSampleBytes = 3 << 20;
constexpr size_t kLargestSampledRow = kMostSampleBytes / 16;

}  // namespace

bool RowSample::IsNewShape(uint64_t shape) {
  last_shape_ = shape;
  if (shape_count_ == kMostShapes || Bytes() > kMostSampleBytes / 2) return false;
  shapes_.resize(4 * kMostShapes);
  size_t slot = shape % shapes_.size();
  for (; shapes_[slot] != 0; slot = (slot + 1) % shapes_.size()) {
    if (shapes_[slot] == shape) return false;
  }
  shapes_[slot] = shape;
  ++shape_count_;
  return true;
}

void RowSample::Keep(const record::Record& record, uint64_t hash, bool first_of_shape) {
  size_t bytes = 0;
  for (const record::Cell& cell : record.cells) bytes += cell.text.size();
  if (bytes + record.cells.size() * sizeof(Cell) > kLargestSampledRow) return;
  if (used_ + bytes + record::kCellPadding > texts_.size())
    texts_.resize(2 * (used_ + bytes + record::kCellPadding));
  rows_.push_back({hash, record.line, static_cast<uint32_t>(cells_.size()),
                   static_cast<uint32_t>(record.cells.size()), first_of_shape});
  for (const record::Cell& cell : record.cells) {
    cells_.push_back({cell.field, cell.type, cell.size, static_cast<uint32_t>(used_),
                      static_cast<uint32_t>(cell.text.size())});
    if (cell.text.size() > record::kCellPadding) {
      std::memcpy(&texts_[used_], cell.text.data(), cell.text.size());
    } else if (!cell.text.empty()) {
      std::memcpy(&texts_[used_], cell.text.data(), record::kCellPadding);  // A fixed size needs no call.
    }
    used_ += cell.text.size();
  }
  drawn_ += hash <= limit_ ? 1 : 0;
  if (drawn_ > most_rows_ || Bytes() > kMostSampleBytes) Halve();
}

void RowSample::MakeRoomFor(std::span<const record::Fingerprint> rows) {
  const auto is_drawn = [&](const record::Fingerprint& row) { return row.hash <= limit_; };
  while (limit_ != 0 && drawn_ + std::ranges::count_if(rows, is_drawn) > most_rows_) Halve();
}

// Rows move down over those that go, and a row's texts lie together.
void RowSample::Halve() {
  limit_ /= 2;
  std::erase_if(rows_, [&](const Row& row) { return row.hash > limit_ && !row.first_of_shape; });
  uint32_t cells = 0;
  used_ = drawn_ = 0;
  for (Row& row : rows_) {
    drawn_ += row.hash <= limit_ ? 1 : 0;
    const uint32_t first = std::exchange(row.first, cells);
    if (row.size == 0) continue;
    const uint32_t from = cells_[first].offset;
    const uint32_t bytes = cells_[first + row.size - 1].offset + cells_[first + row.size - 1].size - from;
    std::memmove(&texts_[used_], &texts_[from], bytes);
    for (uint32_t i = 0; i < row.size; ++i, ++cells) {
      cells_[cells] = cells_[first + i];
      cells_[cells].offset -= from - used_;
    }
    used_ += bytes;
  }
  cells_.resize(cells);
}

void RowSample::Finish(const record::FieldTable& fields) {
  paths_.reserve(fields.size());
  for (record::FieldId id = 0; id < fields.size(); ++id) paths_.push_back(fields.path(id));
  shapes_ = {};
}

}  // namespace weir::profile
