#include "store/postgres_pool.h"

#include "base/error.h"
#include "base/hash.h"

namespace weir::store {
namespace {

constexpr Duration kStatementPatience = std::chrono::seconds(30);
constexpr Duration kUnusedSessionLife = std::chrono::seconds(20);
constexpr Duration kReconnectPause(200);
constexpr int64_t kOldestPostgres = 14;  // It brought idle_session_timeout.

PostgresSession::Instant SteadyNow() { return std::chrono::steady_clock::now(); }

std::unique_ptr<PostgresConnection> ConnectForControl(const PostgresOptions& options) {
  try {
    return std::make_unique<PostgresConnection>(options.connection);
  } catch (const Error& error) {
    Fail(error.code(), "cannot reach the control state; check the server that `control` names. {}",
         error.what());
  }
}

// A pooler in transaction mode lends a server's session to whoever asks next, and Weir's locks with it.
void RequireSessionMode(PostgresConnection& connection, const PostgresOptions& options) {
  const auto backend = [](PostgresConnection& of) { return of.Query("SELECT pg_backend_pid()").at(0).at(0); };
  const std::string first = backend(connection);
  if (first == std::to_string(connection.AnnouncedProcess())) return;  // A pooler makes one up.
  const std::unique_ptr<PostgresConnection> other = ConnectForControl(options);
  other->Query("BEGIN");
  if (backend(*other) != first && backend(connection) == first) return;
  Fail(ErrorCode::kInvalid,
       "`control` names a pooler that shares sessions among its clients, so locks would not hold. Put it in "
       "session mode, or name PostgreSQL itself");
}

}  // namespace

PostgresSession::PostgresSession(const PostgresOptions& options, bool first)
    : connection_(ConnectForControl(options)) {
  if (first) RequireSessionMode(*connection_, options);
  const Row server =
      Run("SELECT current_setting('server_version_num')::int / 10000, current_schema(), "
          "current_setting('server_encoding'), current_setting('synchronous_commit'), pg_is_in_recovery()")
          .rows.at(0);
  if (server[0].integer() < kOldestPostgres) {
    Fail(ErrorCode::kInvalid, "`control` names PostgreSQL {}, and Weir needs {} or later",
         server[0].integer(), kOldestPostgres);
  }
  if (server[1].is_null())
    Fail(ErrorCode::kInvalid, "the search_path of `control` names no schema that exists; create it first");
  if (server[2].text() != "UTF8" && server[2].text() != "SQL_ASCII") {
    Fail(ErrorCode::kInvalid, "the database of `control` is in {}; create one with ENCODING 'UTF8'",
         server[2].text());
  }
  if (server[4].integer() != 0)
    Fail(ErrorCode::kUnavailable, "PostgreSQL: this server is a standby; `control` must name the primary");
  schema_ = server[1].text();
  // Statements are planned once, perhaps while their tables are still empty, so plans must use indexes.
  RunScript(
      fmt::format("SET idle_session_timeout = {0}; SET idle_in_transaction_session_timeout = {0}; SET "
                  "tcp_user_timeout = {0}; "
                  "SET lock_timeout = 2000; SET statement_timeout = {1}; SET default_transaction_isolation = "
                  "'read committed'; "
                  "SET enable_seqscan = off; SET jit = off; {2}",
                  options.takeover.count(), kStatementPatience.count(),
                  server[3].text() == "off" ? "SET synchronous_commit = on" : ""));
}

void PostgresSession::Use(const std::function<void(PostgresConnection&)>& work) {
  if (!connection_) {
    Fail(ErrorCode::kUnavailable, "PostgreSQL: the connection was lost, and with it this worker's locks");
  }
  try {
    work(*connection_);
    heard_ = SteadyNow();
  } catch (const Error&) {
    if (connection_->state() == PostgresConnection::State::kBroken) connection_.reset();
    throw;
  }
}

Answer PostgresSession::Run(std::string_view sql, std::span<const Value> parameters) {
  const std::scoped_lock lock(mutex_);
  Answer answer;
  Use([&](PostgresConnection& connection) { answer = connection.Run(sql, parameters, kStatementPatience); });
  return answer;
}

void PostgresSession::RunScript(const std::string& statements) {
  const std::scoped_lock lock(mutex_);
  Use([&](PostgresConnection& connection) { connection.RunScript(statements, kStatementPatience); });
}

PostgresConnection::State PostgresSession::state() {
  const std::scoped_lock lock(mutex_);
  if (connection_ && connection_->WasDismissed()) connection_.reset();
  return connection_ ? connection_->state() : PostgresConnection::State::kBroken;
}

void PostgresSession::Close() {
  const std::scoped_lock lock(mutex_);
  connection_.reset();
}

int64_t PostgresSession::KeyOf(std::string_view lock) const {
  return static_cast<int64_t>(Hash64(fmt::format("weir {} {}", schema_, lock)));
}

void PostgresSession::KeepAlive(Duration takeover) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !connection_ || SteadyNow() - heard_ < takeover / 5) return;
  try {
    Use([&](PostgresConnection& connection) { connection.RunScript("", takeover); });
  } catch (const Error&) {
    connection_.reset();  // Its user learns of it with the next statement.
  }
}

PostgresPool::PostgresPool(PostgresOptions options)
    : options_(std::move(options)), keeper_([this] { Keep(); }) {}

PostgresPool::~PostgresPool() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  closing_.notify_all();
  keeper_.join();
}

std::shared_ptr<PostgresSession> PostgresPool::Take() {
  std::unique_lock lock(mutex_);
  while (!idle_.empty()) {
    std::shared_ptr<PostgresSession> session = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (session->state() == PostgresConnection::State::kIdle) return session;
    lock.lock();
  }
  if (!refusal_.empty() && SteadyNow() - refused_at_ < kReconnectPause)
    throw Error(ErrorCode::kUnavailable, refusal_);
  const bool first = all_.empty();
  lock.unlock();
  try {
    auto session = std::make_shared<PostgresSession>(options_, first);
    lock.lock();
    all_.push_back(session);
    return session;
  } catch (const Error& error) {
    lock.lock();
    refusal_ = error.code() == ErrorCode::kUnavailable ? error.what() : "";
    refused_at_ = SteadyNow();
    throw;
  }
}

void PostgresPool::Return(std::shared_ptr<PostgresSession> session) {
  const std::scoped_lock lock(mutex_);
  session->returned_ = SteadyNow();
  idle_.push_back(std::move(session));
}

void PostgresPool::Keep() {
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, options_.takeover / 10, [this] { return closed_; })) {
    std::erase_if(idle_,
                  [](const auto& session) { return SteadyNow() - session->returned_ > kUnusedSessionLife; });
    std::erase_if(all_, [](const auto& session) { return session.expired(); });
    const std::vector<std::weak_ptr<PostgresSession>> sessions = all_;
    lock.unlock();
    for (const std::weak_ptr<PostgresSession>& weak : sessions) {
      if (const std::shared_ptr<PostgresSession> session = weak.lock()) session->KeepAlive(options_.takeover);
    }
    lock.lock();
  }
}

}  // namespace weir::store
