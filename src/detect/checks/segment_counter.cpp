#include "detect/checks/segment_counter.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"

namespace weir::detect {

SegmentCounter::SegmentCounter(const FieldPath& field, bool hashed)
    : segment_(expr::Expression::Compile(expr::SqlName(field))), hashed_(hashed) {}

void SegmentCounter::Begin(record::Reader& reader, std::vector<FieldPath>& columns) {
  segment_.Attach(reader);
  reader_ = &reader;
  columns_ = &columns;
  column_of_.clear();
  counts_.clear();
  overflowed_ = false;
}

void SegmentCounter::NumberNewPaths() {
  while (column_of_.size() < reader_->fields().size()) {
    const FieldPath& path = reader_->fields().path(static_cast<record::FieldId>(column_of_.size()));
    size_t column = kMaxColumns;
    if (!path.is_root() && expr::ScopeOf(path).is_root()) {
      column = std::find(columns_->begin(), columns_->end(), path) - columns_->begin();
      if (column == columns_->size() && column < kMaxColumns) columns_->push_back(path);
    }
    column_of_.push_back(column);
  }
}

void SegmentCounter::AddTo(const std::string& segment, const record::Record& record) {
  if (counts_.size() >= kMaxSegments && !counts_.contains(segment)) {
    overflowed_ = true;
    return;
  }
  Counts& counts = counts_[segment];
  ++counts.rows;
  NumberNewPaths();
  counts.filled.resize(columns_->size());
  for (const record::Cell& cell : record.cells) {
    const size_t column = column_of_[cell.field];
    if (column < kMaxColumns && cell.type != Json::Type::kNull && !cell.text.empty()) ++counts.filled[column];
  }
}

void SegmentCounter::Add(const record::Record& record) {
  segment_.Visit(record, [this, &record](const expr::Value& value) {
    if (value.is_null()) return;
    constexpr size_t kMaxNameBytes = 200;
    const Json name = value.ToJson();  // So that 1 and 1.0 are one segment.
    AddTo(hashed_ ? std::to_string(Hash64(name.text())) : Shorten(name.text(), kMaxNameBytes), record);
  });
}

}  // namespace weir::detect
