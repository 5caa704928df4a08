#pragma once

#include <arrow/record_batch.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "table/address.h"

namespace weir::table {

using Batch = std::shared_ptr<arrow::RecordBatch>;

// One connection through ADBC, for one thread. Failures throw Error(kUnavailable), without passwords and
// without the values that the database quotes. Closing it undoes an open transaction.
class Connection {
 public:
  enum class Access { kRead, kWrite };
  using Rows = std::vector<std::vector<std::string>>;

  // A file is open to one Connection of this process at a time; the others wait.
  Connection(Address address, Access access);
  ~Connection();

  const Address& address() const { return address_; }

  void Execute(const std::string& sql);
  Rows Ask(const std::string& sql);  // For a short answer. Null is empty.
  // Gives the answer's schema to `begin`, and then its rows to `take`.
  void Stream(const std::string& sql, const std::function<void(std::shared_ptr<arrow::Schema>)>& begin,
              const std::function<void(Batch)>& take);
  std::shared_ptr<arrow::Schema> SchemaOf(const TableName& table);
  // Makes a temporary table, in place of any of that name, and adds to it.
  void Stage(const std::string& name, const Batch& first);
  void Append(const std::string& name, const Batch& batch);

 private:
  struct Handles;
  class Statement;

  void Open(Access access);
  void Ingest(const std::string& name, const char* mode, const Batch& batch);
  void Check(int status);
  [[noreturn]] void FailWith(std::string_view message) const;

  Address address_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace weir::table
