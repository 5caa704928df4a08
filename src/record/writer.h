#pragma once

#include <memory>
#include <string>
#include <unordered_set>

#include "base/bytes.h"
#include "base/json.h"
#include "record/layout.h"

namespace weir::record {

// Writes records so that a reader gives them back. A record that the layout cannot hold throws
// Error(kInvalid), and leaves the output as it was.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual void Write(const Json& record) = 0;
  // A Record::raw that was read with this same layout.
  virtual void WriteRaw(std::string_view raw) = 0;
  virtual void Finish() = 0;
};

std::unique_ptr<Writer> OpenWriter(ByteSink& out, const Layout& layout);

// Finds the CSV columns that hold a run of records, in their order. A nested value gets the column
// of its path, and an array is written as JSON.
class ColumnCollector {
 public:
  void Add(const Json& record);
  const std::vector<std::string>& columns() const { return columns_; }

 private:
  std::vector<std::string> columns_;
  std::unordered_set<std::string> known_;
};

}  // namespace weir::record
