#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "record/binary_schema.h"
#include "table/address.h"

namespace weir::table {

// What a column takes, where a record's value needs more than its own type to get there.
enum class Takes { kAny, kText, kBytes, kTimestamp, kTimeOfDay };

struct TargetColumn {
  std::string name;
  Takes takes = Takes::kAny;
};

// Adds records to a table through ADBC. Closing it undoes an open transaction.
class Loader {
 public:
  enum class Mode { kLook, kWrite };

  Loader(const Address& address, Mode mode);
  ~Loader();

  bool Has(const TableName& table);
  void Create(const TableName& table, const record::BinarySchema& records);
  // Makes it the table in hand. Throws if there is none of that name.
  std::vector<TargetColumn> Describe(const TableName& table);

  // Puts rows, each with a value or null for each column, into a temporary table. One that does not fit
  // throws Error(kInvalid): only floats are rounded.
  void Stage(const std::function<bool(std::vector<const Json*>&)>& next_row);
  // Moves these columns of the staged rows into the table. With a key, the last row of each replaces the
  // table's.
  void Insert(const std::vector<std::string>& columns, const std::vector<std::string>& key);

  void Execute(const std::string& sql);
  std::vector<std::vector<std::string>> Ask(const std::string& sql);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace weir::table
