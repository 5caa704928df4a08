#include "store/postgres_connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <cerrno>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "store/postgres_dialect.h"

namespace weir::store {
namespace {

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

// The server quotes the offending value after a colon, and it may be personal data.
std::string WithoutValue(const char* message) {
  const std::string_view text = message == nullptr ? "" : message;
  return Shorten(Trim(text.substr(0, std::min(text.find(": \""), text.find('\n')))), 300);
}

// A complaint about a value may quote it anywhere.
std::string WithoutQuotes(const std::string& text) {
  const size_t first = text.find('"');
  const size_t last = text.rfind('"');
  return first == std::string::npos
             ? text
             : text.substr(0, first) + "..." + (last > first ? text.substr(last + 1) : "");
}

// "3, column amount". The context's other lines may quote the record.
std::string PlaceInCopy(const char* context) {
  for (const std::string& line : Split(context == nullptr ? "" : context, '\n')) {
    const size_t at = line.find(", line ");
    if (line.starts_with("COPY ") && at != std::string::npos) return WithoutValue(line.c_str() + at + 7);
  }
  return "";
}

PostgresResult Checked(PGconn* connection, PGresult* raw) {
  PostgresResult result(raw, PQclear);
  const ExecStatusType status = PQresultStatus(raw);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN ||
      status == PGRES_EMPTY_QUERY)
    return result;
  const char* reason = PQresultErrorField(raw, PG_DIAG_MESSAGE_PRIMARY);
  const std::string place = PlaceInCopy(PQresultErrorField(raw, PG_DIAG_CONTEXT));
  const char* given_state = PQresultErrorField(raw, PG_DIAG_SQLSTATE);
  const std::string_view state = given_state == nullptr ? "" : given_state;
  const bool lock_timed_out = state == "55P03";
  const bool about_a_value = state.starts_with("22");
  const std::string message = WithoutValue(reason == nullptr ? PQerrorMessage(connection) : reason);
  Fail(lock_timed_out ? ErrorCode::kBusy : ErrorCode::kUnavailable, "PostgreSQL: {}{}",
       about_a_value ? WithoutQuotes(message) : message,
       place.empty() ? "" : fmt::format(" (record {})", place));
}

// libpq would take a piece of such a password for the host or the port, and quote it.
bool HasBarePasswordDelimiter(std::string_view connection) {
  if (!connection.starts_with("postgres://") && !connection.starts_with("postgresql://")) return false;
  const std::string_view rest = connection.substr(connection.find("://") + 3);
  const size_t last = rest.substr(0, rest.find('?')).rfind('@');
  return last != std::string_view::npos && rest.find_first_of("@/") < last;
}

class CopyStream final : public ByteSink {
 public:
  explicit CopyStream(PGconn* connection) : connection_(connection) {}
  void Write(std::string_view bytes) override {
    if (PQputCopyData(connection_, bytes.data(), static_cast<int>(bytes.size())) != 1)
      Checked(connection_, nullptr);
  }

 private:
  PGconn* connection_;
};

// A server that has stopped may keep its socket open, and libpq alone would wait for ever.
PostgresResult AwaitResult(PGconn* connection, int sent, Duration patience) {
  if (sent != 1) Checked(connection, nullptr);
  PostgresResult last(nullptr, PQclear);
  while (true) {
    const int unsent = PQflush(connection);
    if (unsent == 0 && PQisBusy(connection) == 0) {
      PostgresResult next(PQgetResult(connection), PQclear);
      if (!next) break;
      if (!last || PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last = std::move(next);
      continue;
    }
    if (unsent < 0 || PQstatus(connection) != CONNECTION_OK) break;
    pollfd socket{PQsocket(connection), static_cast<short>(unsent == 0 ? POLLIN : POLLIN | POLLOUT), 0};
    const int ready = poll(&socket, 1, static_cast<int>(patience.count()));
    if (ready == 0) Fail(ErrorCode::kUnavailable, "PostgreSQL: no answer in {}", FormatDuration(patience));
    if ((ready < 0 && errno != EINTR) || PQconsumeInput(connection) != 1) break;
  }
  return Checked(connection, last.release());
}

}  // namespace

void CheckPostgresAddress(const std::string& connection) {
  // libpq would take it for whatever database the account's defaults lead to.
  if (Trim(connection).empty())
    Fail(ErrorCode::kInvalid, "`postgres` is empty; give a URL, or set the variable that it names");
  // Checked apart, because libpq's complaint about a malformed string quotes it.
  PQconninfoOption* parsed = PQconninfoParse(connection.c_str(), nullptr);
  if (parsed == nullptr) {
    Fail(ErrorCode::kInvalid,
         "`postgres` is neither a URL (postgresql://USER@HOST/DATABASE) nor key=value pairs");
  }
  PQconninfoFree(parsed);
  if (HasBarePasswordDelimiter(connection)) {
    Fail(ErrorCode::kInvalid, "in the `postgres` URL, write an @ of the password as %40 and a / as %2F");
  }
}

std::string PostgresSettings(const std::string& connection) {
  CheckPostgresAddress(connection);
  // What the user's string says overrides the settings before it.
  std::string settings =
      "connect_timeout=10 tcp_user_timeout=60000 keepalives_idle=30 fallback_application_name=weir";
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> given(
      PQconninfoParse(connection.c_str(), nullptr), PQconninfoFree);
  for (const PQconninfoOption* option = given.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    settings += fmt::format(" {}='{}'", option->keyword,
                            ReplaceAll(ReplaceAll(option->val, "\\", "\\\\"), "'", "\\'"));
  }
  return settings + " client_encoding=UTF8";
}

PostgresConnection::PostgresConnection(const std::string& connection)
    : connection_(PQconnectdb(PostgresSettings(connection).c_str())) {
  if (PQstatus(connection_) != CONNECTION_OK) {
    const std::string reason = WithoutValue(PQerrorMessage(connection_));
    PQfinish(connection_);
    Fail(ErrorCode::kUnavailable, "PostgreSQL: {}", reason);
  }
  PQsetNoticeProcessor(connection_, [](void*, const char*) {}, nullptr);
}

PostgresConnection::~PostgresConnection() { PQfinish(connection_); }

PostgresConnection::Rows PostgresConnection::Query(const std::string& sql,
                                                   const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) values[i] = parameters[i].c_str();
  const PostgresResult result =
      Checked(connection_, PQexecParams(connection_, sql.c_str(), static_cast<int>(values.size()), nullptr,
                                        values.data(), nullptr, nullptr, 0));
  Rows rows(PQntuples(result.get()));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

void PostgresConnection::Copy(const std::string& sql, const std::function<void(ByteSink&)>& produce) {
  Checked(connection_, PQexec(connection_, sql.c_str()));
  CopyStream stream(connection_);
  produce(stream);
  if (PQputCopyEnd(connection_, nullptr) != 1) Checked(connection_, nullptr);
  while (PGresult* result = PQgetResult(connection_)) Checked(connection_, result);
}

Answer PostgresConnection::Run(std::string_view sql, std::span<const Value> parameters, Duration patience) {
  std::vector<Oid> types;
  std::vector<std::string> encoded(parameters.size());
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::string key(sql);
  for (size_t i = 0; i < parameters.size(); ++i) {
    types.push_back(EncodeForPostgres(parameters[i], encoded[i]));
    values.push_back(parameters[i].is_null() ? nullptr : encoded[i].data());
    lengths.push_back(static_cast<int>(encoded[i].size()));
    key += static_cast<char>(parameters[i].type());
  }
  const int count = static_cast<int>(parameters.size());
  PQsetnonblocking(connection_, 1);
  auto prepared = prepared_.find(key);
  if (prepared == prepared_.end()) {
    const std::string name = fmt::format("s{}", prepared_.size());
    AwaitResult(connection_,
                PQsendPrepare(connection_, name.c_str(), InPostgresDialect(sql).c_str(), count, types.data()),
                patience);
    prepared = prepared_.emplace(std::move(key), name).first;
  }
  const std::vector<int> binary(parameters.size(), 1);
  const PostgresResult result =
      AwaitResult(connection_,
                  PQsendQueryPrepared(connection_, prepared->second.c_str(), count, values.data(),
                                      lengths.data(), binary.data(), 1),
                  patience);

  Answer answer{.changed = ParseInt(PQcmdTuples(result.get())).value_or(0)};
  answer.rows.resize(PQntuples(result.get()), Row(PQnfields(result.get())));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      if (PQgetisnull(result.get(), row, column) != 0) continue;
      const std::string_view bytes(PQgetvalue(result.get(), row, column),
                                   PQgetlength(result.get(), row, column));
      answer.rows[row][column] = DecodeFromPostgres(PQftype(result.get(), column), bytes);
    }
  }
  return answer;
}

void PostgresConnection::RunScript(const std::string& statements, Duration patience) {
  PQsetnonblocking(connection_, 1);
  AwaitResult(connection_, PQsendQuery(connection_, InPostgresDialect(statements).c_str()), patience);
}

PostgresConnection::State PostgresConnection::state() const {
  switch (PQtransactionStatus(connection_)) {
    case PQTRANS_IDLE:
      return State::kIdle;
    case PQTRANS_INTRANS:
      return State::kInTransaction;
    case PQTRANS_INERROR:
      return State::kInFailedTransaction;
    default:
      return State::kBroken;
  }
}

bool PostgresConnection::WasDismissed() const {
  pollfd socket{PQsocket(connection_), POLLIN, 0};
  return poll(&socket, 1, 0) != 0;
}

int PostgresConnection::AnnouncedProcess() const { return PQbackendPID(connection_); }

bool PostgresConnection::IsAlive() {
  const PostgresResult result(PQexec(connection_, ""), PQclear);
  return PQresultStatus(result.get()) == PGRES_EMPTY_QUERY;
}

}  // namespace weir::store
