#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/bytes.h"

struct pg_conn;

namespace weir::flow {

// A connection to a user's database. Failures throw Error(kUnavailable) with the server's reason, less
// any value that it quotes. Closing it undoes an open transaction.
class PostgresConnection {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit PostgresConnection(const std::string& connection);
  PostgresConnection(const PostgresConnection&) = delete;
  PostgresConnection& operator=(const PostgresConnection&) = delete;
  ~PostgresConnection();

  Rows Query(const std::string& sql, const std::vector<std::string>& parameters = {});
  // Runs a COPY ... FROM STDIN with whatever `produce` writes.
  void Copy(const std::string& sql, const std::function<void(ByteSink&)>& produce);
  bool IsAlive();

 private:
  pg_conn* connection_ = nullptr;
};

}  // namespace weir::flow
