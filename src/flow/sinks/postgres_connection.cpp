#include "flow/sinks/postgres_connection.h"

#include <libpq-fe.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace weir::flow {
namespace {

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

// The server quotes the offending value after a colon, and it may be personal data.
std::string WithoutValue(const char* message) {
  const std::string_view text = message == nullptr ? "" : message;
  return Shorten(Trim(text.substr(0, std::min(text.find(": \""), text.find('\n')))), 300);
}

PostgresResult Checked(PGconn* connection, PGresult* raw) {
  PostgresResult result(raw, PQclear);
  const ExecStatusType status = PQresultStatus(raw);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN) return result;
  const char* reason = PQresultErrorField(raw, PG_DIAG_MESSAGE_PRIMARY);
  const std::string context = WithoutValue(PQresultErrorField(raw, PG_DIAG_CONTEXT));
  const size_t line = context.find(", line ");
  Fail(ErrorCode::kUnavailable, "PostgreSQL: {}{}",
       WithoutValue(reason == nullptr ? PQerrorMessage(connection) : reason),
       line == std::string::npos ? "" : fmt::format(" (record {})", context.substr(line + 7)));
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

}  // namespace

PostgresConnection::PostgresConnection(const std::string& connection) {
  // Checked apart, because libpq's complaint about a malformed string quotes it.
  PQconninfoOption* parsed = PQconninfoParse(connection.c_str(), nullptr);
  if (parsed == nullptr) {
    Fail(ErrorCode::kInvalid,
         "the sink's `postgres` is neither a URL (postgresql://USER@HOST/DATABASE) nor key=value pairs");
  }
  PQconninfoFree(parsed);
  if (HasBarePasswordDelimiter(connection)) {
    Fail(ErrorCode::kInvalid,
         "in the sink's `postgres` URL, write an @ of the password as %40 and a / as %2F");
  }

  // What the user's string says overrides the settings before it.
  const std::array<const char*, 7> keys = {"connect_timeout",
                                           "tcp_user_timeout",
                                           "keepalives_idle",
                                           "fallback_application_name",
                                           "dbname",
                                           "client_encoding",
                                           nullptr};
  const std::array<const char*, 7> values = {"10",   "60000", "30", "weir", connection.c_str(),
                                             "UTF8", nullptr};
  connection_ = PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1);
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

bool PostgresConnection::IsAlive() {
  const PostgresResult result(PQexec(connection_, ""), PQclear);
  return PQresultStatus(result.get()) == PGRES_EMPTY_QUERY;
}

}  // namespace weir::flow
