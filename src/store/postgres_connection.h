#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "store/database.h"

struct pg_conn;

namespace weir::store {

// Throws Error(kInvalid), without quoting it, unless it is a URL or key=value pairs that libpq takes.
void CheckPostgresAddress(const std::string& connection);

// The same as key=value pairs, with Weir's timeouts where it has none.
std::string PostgresSettings(const std::string& connection);

struct Answer {
  std::vector<Row> rows;
  int64_t changed = 0;
};

// One connection, for one thread at a time. Failures throw Error(kUnavailable) with the server's reason, less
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
  int AnnouncedProcess() const;  // The id that the server gave at the login.

  // For the control state: these take Database's SQL and values, and give up after `patience` of
  // silence. A wait for a lock that runs out throws Error(kBusy).
  Answer Run(std::string_view sql, std::span<const Value> parameters, Duration patience);
  void RunScript(const std::string& statements, Duration patience);
  enum class State { kIdle, kInTransaction, kInFailedTransaction, kBroken };
  State state() const;
  bool WasDismissed() const;  // A server speaks unasked only to say goodbye. Costs no round trip.

 private:
  std::map<std::string, std::string> prepared_;  // Names, by SQL and parameter types.
  pg_conn* connection_ = nullptr;
};

}  // namespace weir::store
