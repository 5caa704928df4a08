#include "detect/checks/segment_observer.h"

#include "base/hash.h"
#include "base/text.h"
#include "expr/expression.h"

namespace weir::detect {
namespace {

class SegmentObserver final : public Observer {
 public:
  SegmentObserver(const FieldPath& field, bool hashed)
      : segment_(expr::Expression::Compile(expr::SqlName(field))), hashed_(hashed) {}

  void Begin(record::Reader& reader) override {
    segment_.Attach(reader);
    reader_ = &reader;
    column_of_.clear();
    counts_ = {};
  }

  void Observe(const record::Record& record) override {
    segment_.Visit(record, [this, &record](const expr::Value& value) {
      if (value.is_null()) return;
      constexpr size_t kMaxNameBytes = 200;
      const Json name = value.ToJson();  // So that 1 and 1.0 are one segment.
      AddTo(hashed_ ? std::to_string(Hash64(name.text())) : Shorten(name.text(), kMaxNameBytes), record);
    });
  }

  std::unique_ptr<Observation> Finish() override {
    return std::make_unique<SegmentCounts>(std::move(counts_));
  }

 private:
  static constexpr size_t kNoColumn = SIZE_MAX;

  void NumberNewPaths() {
    while (column_of_.size() < reader_->fields().size()) {
      const FieldPath& path = reader_->fields().path(static_cast<record::FieldId>(column_of_.size()));
      const bool is_column = !path.is_root() && expr::ScopeOf(path).is_root();
      column_of_.push_back(is_column ? counts_.columns.size() : kNoColumn);
      if (is_column) counts_.columns.push_back(path);
    }
  }

  void AddTo(const std::string& name, const record::Record& record) {
    if (counts_.segments.size() >= kMaxSegments && !counts_.segments.contains(name)) {
      counts_.overflowed = true;
      return;
    }
    SegmentRows& segment = counts_.segments[name];
    ++segment.rows;
    NumberNewPaths();
    segment.filled.resize(counts_.columns.size());
    for (const record::Cell& cell : record.cells) {
      const size_t column = column_of_[cell.field];
      if (column != kNoColumn && cell.type != Json::Type::kNull && !cell.text.empty())
        ++segment.filled[column];
    }
  }

  expr::Expression segment_;
  bool hashed_;
  record::Reader* reader_ = nullptr;
  std::vector<size_t> column_of_;  // By FieldId.
  SegmentCounts counts_;
};

}  // namespace

size_t SegmentCounts::Bytes() const {
  constexpr size_t kBytesPerName = 200;
  return (segments.size() + columns.size()) * kBytesPerName +
         segments.size() * columns.size() * sizeof(int64_t);
}

std::unique_ptr<Observer> MakeSegmentObserver(const FieldPath& field, bool hashed) {
  return std::make_unique<SegmentObserver>(field, hashed);
}

}  // namespace weir::detect
