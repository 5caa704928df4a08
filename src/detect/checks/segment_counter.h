#pragma once

#include <map>
#include <string>
#include <vector>

#include "expr/expression.h"

namespace weir::detect {

// Counts one batch's records, and the values of each field, by segment.
class SegmentCounter {
 public:
  static constexpr size_t kMaxSegments = 2000;
  static constexpr size_t kMaxColumns = 500;

  struct Counts {
    int64_t rows = 0;
    std::vector<int64_t> filled;  // By column.

    int64_t Filled(size_t column) const { return column < filled.size() ? filled[column] : 0; }
  };

  // With `hashed`, a segment's name is a digest of its value.
  SegmentCounter(const FieldPath& field, bool hashed);

  // `columns` numbers the fields, and gets those that are new. It must outlast the pass.
  void Begin(record::Reader& reader, std::vector<FieldPath>& columns);
  void Add(const record::Record& record);

  std::map<std::string, Counts>& counts() { return counts_; }
  const std::map<std::string, Counts>& counts() const { return counts_; }
  bool overflowed() const { return overflowed_; }

 private:
  void NumberNewPaths();
  void AddTo(const std::string& segment, const record::Record& record);

  expr::Expression segment_;
  bool hashed_;
  record::Reader* reader_ = nullptr;
  std::vector<FieldPath>* columns_ = nullptr;
  std::vector<size_t> column_of_;  // By FieldId; kMaxColumns for one that is not followed.
  std::map<std::string, Counts> counts_;
  bool overflowed_ = false;
};

}  // namespace weir::detect
