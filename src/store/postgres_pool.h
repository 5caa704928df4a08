#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "store/postgres.h"
#include "store/postgres_connection.h"

namespace weir::store {

// A session with the server. Once broken it stays so, because its locks have gone with it.
class PostgresSession {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  // The `first` of a pool also tries whether a pooler shares sessions.
  PostgresSession(const PostgresOptions& options, bool first);

  Answer Run(std::string_view sql, std::span<const Value> parameters = {});
  void RunScript(const std::string& statements);
  PostgresConnection::State state();
  void Close();
  int64_t KeyOf(std::string_view lock) const;  // Installations in other schemas have other keys.

 private:
  friend class PostgresPool;

  void Use(const std::function<void(PostgresConnection&)>& work);
  void KeepAlive(Duration takeover);

  std::mutex mutex_;  // Its user and the pool's keeper take turns.
  std::unique_ptr<PostgresConnection> connection_;
  std::string schema_;
  Instant heard_;
  Instant returned_;
};

// Opens sessions as they are needed, and closes those that are not. The server ends a session that is
// silent for `takeover`; a thread here keeps them talking for as long as the process runs.
class PostgresPool {
 public:
  explicit PostgresPool(PostgresOptions options);
  ~PostgresPool();

  std::shared_ptr<PostgresSession> Take();
  void Return(std::shared_ptr<PostgresSession> session);  // It must hold no lock.

 private:
  void Keep();

  const PostgresOptions options_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  std::vector<std::weak_ptr<PostgresSession>> all_;
  std::vector<std::shared_ptr<PostgresSession>> idle_;  // The longest unused first.
  std::string refusal_;  // Why the last connection failed. Others do not try for a moment.
  PostgresSession::Instant refused_at_;
  std::thread keeper_;
};

}  // namespace weir::store
