#include "store/postgres.h"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "store/format_versions.h"
#include "store/postgres_pool.h"

namespace weir::store {
namespace {

constexpr size_t kReadsAtOnce = 4;

// What ties a thread to one session: its locks and its transaction. Locks are the session's advisory
// locks, and all of the thread's statements go through that session, so none can succeed without them.
class SessionTies {
 public:
  struct Tie {
    std::shared_ptr<PostgresSession> session;
    int uses = 0;
    bool in_transaction = false;
  };

  // Keeps the calling thread on one session while it lives.
  class Scope {
   public:
    explicit Scope(SessionTies& ties) : tie(ties.Bind()), ties_(ties) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { ties_.Release(); }

    Tie& tie;

   private:
    SessionTies& ties_;
  };

  explicit SessionTies(const PostgresOptions& options) : pool_(options) {}

  Tie* Find() {
    const std::scoped_lock lock(mutex_);
    const auto found = ties_.find(std::this_thread::get_id());
    return found == ties_.end() ? nullptr : &found->second;
  }

 private:
  Tie& Bind() {
    Tie* tie = Find();
    if (tie == nullptr) {
      std::shared_ptr<PostgresSession> session = pool_.Take();
      const std::scoped_lock lock(mutex_);
      tie = &(ties_[std::this_thread::get_id()] = {std::move(session)});
    }
    ++tie->uses;
    return *tie;
  }

  void Release() {
    const std::scoped_lock lock(mutex_);
    const auto found = ties_.find(std::this_thread::get_id());
    if (--found->second.uses > 0) return;
    pool_.Return(std::move(found->second.session));
    ties_.erase(found);
  }

  PostgresPool pool_;
  std::mutex mutex_;
  std::map<std::thread::id, Tie> ties_;
};

// The server ends each wait for a lock after a moment, so that silence always means trouble.
void KeepAskingForLock(const std::function<void()>& ask, const std::function<void()>& after_refusal) {
  while (true) {
    try {
      return ask();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kBusy) throw;
      after_refusal();
    }
  }
}

// A session that cannot undo something is closed, which undoes it.
void UndoOrClose(PostgresSession& session, const std::string& statement) {
  try {
    session.RunScript(statement);
  } catch (const Error&) {
    session.Close();
  }
}

// Threads queue in the process, so that only one of them takes up a session to wait.
class AdvisoryLock final : public Lock {
 public:
  AdvisoryLock(SessionTies& ties, std::string name) : ties_(ties), name_(std::move(name)) {}

  void lock() override { Acquire(std::unique_lock(mutex_), true); }
  bool try_lock() override { return Acquire(std::unique_lock(mutex_, std::try_to_lock), false); }

  void unlock() override {
    if (--depth_ == 0) {
      UndoOrClose(*scope_->tie.session, Call("pg_advisory_unlock", *scope_->tie.session));
      scope_.reset();
    }
    mutex_.unlock();
  }

 private:
  std::string Call(std::string_view function, const PostgresSession& session) const {
    return fmt::format("SELECT {}({})", function, session.KeyOf(name_));
  }

  bool Acquire(std::unique_lock<std::recursive_mutex> local, bool wait) {
    if (!local) return false;
    if (depth_ == 0) {
      auto scope = std::make_unique<SessionTies::Scope>(ties_);
      PostgresSession& session = *scope->tie.session;
      if (wait) {
        // A wait may run out at the very moment that the lock is granted.
        KeepAskingForLock([&] { session.RunScript(Call("pg_advisory_lock", session)); },
                          [&] { UndoOrClose(session, Call("pg_advisory_unlock", session)); });
      } else if (const Value key = session.KeyOf(name_);
                 session.Run("SELECT pg_try_advisory_lock(?)", {&key, 1}).rows.at(0)[0].integer() == 0) {
        return false;
      }
      scope_ = std::move(scope);
    }
    ++depth_;
    static_cast<void>(local.release());
    return true;
  }

  SessionTies& ties_;
  const std::string name_;
  std::recursive_mutex mutex_;
  int depth_ = 0;
  std::unique_ptr<SessionTies::Scope> scope_;
};

class Postgres final : public Database {
 public:
  explicit Postgres(const PostgresOptions& options) : ties_(options) {
    if (QueryValue(
            "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'format_versions'")
            .is_null())
      ExecuteScript(kFormatVersionsTable);
  }

  std::vector<Row> Query(std::string_view sql, Parameters parameters) override {
    return Run(sql, parameters).rows;
  }
  int64_t Execute(std::string_view sql, Parameters parameters) override {
    return Run(sql, parameters).changed;
  }

  void ExecuteScript(const std::string& statements) override {
    Transaction([&] { ties_.Find()->session->RunScript(statements); });
  }

  void Transaction(const std::function<void()>& work) override {
    if (const SessionTies::Tie* tie = ties_.Find(); tie != nullptr && tie->in_transaction) return work();
    const std::scoped_lock turn(writing_);
    const SessionTies::Scope scope(ties_);
    PostgresSession& session = *scope.tie.session;
    scope.tie.in_transaction = true;
    try {
      const std::string begin = fmt::format("BEGIN; SELECT pg_advisory_xact_lock({})", session.KeyOf(""));
      KeepAskingForLock([&] { session.RunScript(begin); }, [&] { UndoOrClose(session, "ROLLBACK"); });
      work();
      Commit(session);
      scope.tie.in_transaction = false;
    } catch (...) {
      scope.tie.in_transaction = false;
      UndoOrClose(session, "ROLLBACK");
      throw;
    }
  }

  Lock& NamedLock(const std::string& name) override {
    const std::scoped_lock lock(locks_mutex_);
    return locks_.try_emplace(name, ties_, name).first->second;
  }

  bool shared() const override { return true; }

 private:
  static void Commit(PostgresSession& session) {
    // COMMIT would roll it back and report success.
    if (session.state() == PostgresConnection::State::kInFailedTransaction)
      Fail(ErrorCode::kUnavailable, "PostgreSQL: a transaction was undone by an earlier failure");
    try {
      session.RunScript("COMMIT");
    } catch (const Error& error) {
      Fail(ErrorCode::kUnavailable, "{}. The last change may or may not have been stored", error.what());
    }
  }

  Answer Run(std::string_view sql, std::span<const Value> parameters) {
    Answer answer;
    if (!sql.starts_with("SELECT")) {
      Transaction([&] { answer = ties_.Find()->session->Run(sql, parameters); });
    } else if (const SessionTies::Tie* tie = ties_.Find()) {
      answer = tie->session->Run(sql, parameters);
    } else {
      const std::scoped_lock turn(reading_[reads_++ % kReadsAtOnce]);
      answer = SessionTies::Scope(ties_).tie.session->Run(sql, parameters);
    }
    return answer;
  }

  SessionTies ties_;
  std::mutex writing_;
  std::array<std::mutex, kReadsAtOnce> reading_;  // However many threads read, few sessions do.
  std::atomic<size_t> reads_ = 0;
  std::mutex locks_mutex_;
  std::map<std::string, AdvisoryLock> locks_;
};

}  // namespace

std::optional<PostgresOptions> ParsePostgresOptions(const Setting& control) {
  if (!control) return std::nullopt;
  control.AllowKeys({"postgres", "takeover"});
  PostgresOptions options{.connection = control.Require("postgres").AsString()};
  try {
    CheckPostgresAddress(options.connection);
  } catch (const Error& error) {
    control.Refuse(error.what());
  }
  if (const Setting takeover = control["takeover"]) {
    options.takeover = AsDuration(takeover);
    if (options.takeover < std::chrono::seconds(1) || options.takeover > std::chrono::minutes(10))
      takeover.Refuse("expected a time from 1s to 10m");
  }
  return options;
}

std::unique_ptr<Database> OpenPostgres(const PostgresOptions& options) {
  return std::make_unique<Postgres>(options);
}

int64_t PostgresSessionId(Database& postgres) {
  return postgres.QueryValue("SELECT pg_backend_pid()").integer();
}

PostgresServer DescribePostgres(Database& postgres) {
  const Row server =
      postgres
          .Query(
              "SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('fsync'), "
              "count(*), "
              "current_setting('max_connections') FROM pg_stat_activity WHERE datname IS NOT NULL")
          .at(0);
  return {server[0].text(), server[1].text() == "on", server[2].integer(), server[3].text()};
}

}  // namespace weir::store
