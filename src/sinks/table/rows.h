#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "deliver/record_stream.h"
#include "table/loader.h"

namespace weir::sinks {

using TableOptions = lineage::Table;

// How records become the rows of a user's table.
class TableRows {
 public:
  struct Column : table::TargetColumn {
    bool is_key = false;
    std::optional<FieldPath> field;  // The root, for the whole record.
    bool seen = false;               // A record had its field.
    bool withheld = false;           // All of it is.
  };

  // Throws if a column that the options name does not exist. The database cuts names to `longest_name` bytes.
  TableRows(const TableOptions& options, const std::vector<table::TargetColumn>& columns,
            size_t longest_name);

  const std::vector<Column>& columns() const { return columns_; }

  // Throws if a field that the product lists would reach no column.
  void Begin(const deliver::OutgoingBatch& outgoing);
  // One value for each column: null for SQL's NULL, and Base64 for bytes. They last until the next
  // call.
  bool Next(std::vector<const Json*>& values);
  void SetAside(size_t place);              // The last row, for what it has in that column.
  int64_t count() const { return count_; }  // Without those.
  const deliver::Unfit& unfit() const { return unfit_; }

 private:
  void RequireColumnsFor(std::span<const FieldPath> fields) const;
  Column& Named(const std::string& name);
  bool IsNameOf(const Column& column, const std::string& key) const;
  const Json* Find(const Column& column, const std::string*& key) const;
  const Json* ValueFor(size_t place);

  std::string table_;
  std::vector<Column> columns_;
  size_t longest_name_;
  std::optional<deliver::RecordStream> records_;
  std::vector<FieldPath> withheld_;
  Json record_;
  std::vector<Json> converted_;
  int64_t count_ = 0;
  deliver::Unfit unfit_;
};

}  // namespace weir::sinks
