#include "table/connection.h"

#include <arrow-adbc/adbc_driver_manager.h>
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "base/libraries.h"
#include "base/text.h"
#include "net/secrets.h"
#include "record/arrow_status.h"
#include "store/postgres_connection.h"

namespace weir::table {
namespace {

using record::Must;
using Options = std::map<std::string, std::string>;

// DuckDB lets one process have a file at a time, so a short job of another's is waited for.
constexpr int kTriesAtLockedFile = 40;
constexpr auto kPauseAtLockedFile = std::chrono::milliseconds(250);

// A lock on a file does not keep out its own process, and a second DuckDB in it would corrupt the file.
std::mutex& TurnAt(const std::string& file) {
  static std::mutex mutex;
  static std::map<std::string, std::mutex> turns;
  const std::scoped_lock lock(mutex);
  std::error_code ignored;
  return turns[std::filesystem::weakly_canonical(file, ignored)];
}

// The driver has a libpq of its own, which would look for the server's socket only in /tmp.
std::string WithSocketFolders(const std::string& settings) {
  const bool named = std::ranges::any_of(std::array{"PGHOST", "PGHOSTADDR", "PGSERVICE"}, std::getenv) ||
                     std::ranges::any_of(std::array{" hostaddr='", " service='"}, [&](const char* key) {
                       return settings.find(key) != std::string::npos;
                     });
  return named ? settings : "host=/var/run/postgresql,/tmp " + settings;  // A later `host` wins.
}

Options DriverOptions(const Address& address, Connection::Access access) {
  const bool reads = access == Connection::Access::kRead;
  switch (address.kind) {
    case Address::Kind::kPostgres:
      return {{"driver", LibraryPath("libadbc_driver_postgresql.so")},
              {"uri", WithSocketFolders(store::PostgresSettings(address.location))}};
    case Address::Kind::kDuckDb:
      return {{"driver", LibraryPath("libduckdb.so")},
              {"entrypoint", "duckdb_adbc_init"},
              {"path", AbsolutePath(address.location)},
              {"access_mode", reads ? "READ_ONLY" : "READ_WRITE"},
              {"autoinstall_known_extensions", "false"}};
    case Address::Kind::kSqlite: {
      const std::string path = ReplaceAll(AbsolutePath(address.location), "%", "%25");
      return {{"driver", LibraryPath("libadbc_driver_sqlite.so")},
              {"uri", fmt::format("file:{}?mode={}", ReplaceAll(ReplaceAll(path, "?", "%3F"), "#", "%23"),
                                  reads ? "ro" : "rwc")}};
    }
    case Address::Kind::kOther:
      break;
  }
  Options options = address.options;
  // In the wheel, its extras' packages lie beside Weir's own.
  const std::string packaged =
      LibraryPath(fmt::format("../../../../adbc_driver_{0}/libadbc_driver_{0}.so", BaseName(address.driver)));
  options["driver"] = address.driver.find('/') == std::string::npos && SystemFiles().Stat(packaged)
                          ? packaged
                          : address.driver;
  if (!address.location.empty()) options["uri"] = address.location;
  return options;
}

// A complaint about data quotes the value, which may be personal.
std::string WithoutValues(std::string_view message) {
  message = message.substr(0, std::min(message.find("\nLINE "), message.find("\nQuery was")));
  const std::string lower = ToLower(message);
  const bool about_data = std::ranges::any_of(
      std::array{"conver", "constraint error", "invalid input", "not recognized", "out of range"},
      [&](const char* word) { return lower.find(word) != std::string::npos; });
  const size_t first = message.find_first_of("'\"");
  std::string text(message);
  if (about_data && first != std::string::npos)
    text.replace(first, text.find_last_of("'\"") + 1 - first, "(a value)");
  return Shorten(Trim(text.substr(0, text.find('\n'))), 400);
}

}  // namespace

struct Connection::Handles {
  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    if (connection.private_data != nullptr) AdbcConnectionRelease(&connection, &error);
    if (database.private_data != nullptr) AdbcDatabaseRelease(&database, &error);
    if (error.release != nullptr) error.release(&error);
  }

  std::unique_lock<std::mutex> turn;
  AdbcError error{};
  AdbcDatabase database{};
  AdbcConnection connection{};
};

class Connection::Statement {
 public:
  explicit Statement(Connection& owner) : error(&owner.handles_->error) {
    owner.Check(AdbcStatementNew(&owner.handles_->connection, &handle, error));
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { AdbcStatementRelease(&handle, error); }

  AdbcStatement handle{};
  AdbcError* error;
};

Connection::Connection(Address address, Access access) : address_(std::move(address)) {
  if (address_.is_file() && access == Access::kRead && !SystemFiles().Stat(address_.location))
    Fail(ErrorCode::kNotFound, "{}: no such file", address_.location);
  for (int tries = 1;; ++tries) {
    try {
      Open(access);
      break;
    } catch (const Error& error) {
      const bool locked = std::string_view(error.what()).find("Could not set lock") != std::string_view::npos;
      if (!locked || tries == kTriesAtLockedFile) throw;
      std::this_thread::sleep_for(kPauseAtLockedFile);
    }
  }
  if (address_.kind == Address::Kind::kSqlite) Ask("PRAGMA busy_timeout = 10000");
  if (address_.kind == Address::Kind::kPostgres || address_.kind == Address::Kind::kDuckDb)
    Execute("SET TimeZone = 'UTC'");
}

Connection::~Connection() = default;

void Connection::Open(Access access) {
  handles_ = std::make_unique<Handles>();
  if (address_.is_file()) handles_->turn = std::unique_lock(TurnAt(address_.location));
  AdbcError* const error = &handles_->error;
  Check(AdbcDatabaseNew(&handles_->database, error));
  Check(AdbcDriverManagerDatabaseSetLoadFlags(&handles_->database, ADBC_LOAD_FLAG_DEFAULT, error));
  const Options options = DriverOptions(address_, access);
  for (const auto& [key, value] : options)
    Check(AdbcDatabaseSetOption(&handles_->database, key.c_str(), value.c_str(), error));
  const int status = AdbcDatabaseInit(&handles_->database, error);
  if (status == ADBC_STATUS_NOT_FOUND && error->message != nullptr &&
      std::string_view(error->message).find("[Driver Manager]") != std::string_view::npos) {
    Fail(ErrorCode::kNotFound,
         "there is no ADBC driver '{}'; install it, or give the path of its library (docs/tables.md)",
         Printable(options.at("driver")));
  }
  Check(status);
  Check(AdbcConnectionNew(&handles_->connection, error));
  Check(AdbcConnectionInit(&handles_->connection, &handles_->database, error));
}

void Connection::Check(int status) {
  if (status == ADBC_STATUS_OK) return;
  AdbcError& error = handles_->error;
  const std::string message = error.message == nullptr ? "the driver failed without a reason" : error.message;
  if (error.release != nullptr) error.release(&error);
  error = {};
  FailWith(message);
}

void Connection::FailWith(std::string_view message) const {
  const size_t said = message.find("ERROR:  ");  // What PostgreSQL said, after the driver's preface.
  if (said != std::string_view::npos) message.remove_prefix(said + 8);
  Fail(ErrorCode::kUnavailable, "{}: {}", address_.label(),
       WithoutValues(net::HideSecrets(std::string(message),
                                      {.arguments = {address_.location}, .environment = address_.options})));
}

void Connection::Execute(const std::string& sql) {
  Statement statement(*this);
  Check(AdbcStatementSetSqlQuery(&statement.handle, sql.c_str(), statement.error));
  Check(AdbcStatementExecuteQuery(&statement.handle, nullptr, nullptr, statement.error));
}

Connection::Rows Connection::Ask(const std::string& sql) {
  Rows rows;
  Stream(
      sql, [](const auto&) {},
      [&](const Batch& batch) {
        for (int64_t row = 0; row < batch->num_rows(); ++row) {
          rows.emplace_back();
          for (const auto& column : batch->columns())
            rows.back().push_back(column->IsNull(row) ? "" : Must(column->GetScalar(row))->ToString());
        }
      });
  return rows;
}

void Connection::Stream(const std::string& sql,
                        const std::function<void(std::shared_ptr<arrow::Schema>)>& begin,
                        const std::function<void(Batch)>& take) {
  Statement statement(*this);
  ArrowArrayStream stream{};
  Check(AdbcStatementSetSqlQuery(&statement.handle, sql.c_str(), statement.error));
  Check(AdbcStatementExecuteQuery(&statement.handle, &stream, nullptr, statement.error));
  const auto reader = arrow::ImportRecordBatchReader(&stream);
  if (!reader.ok()) FailWith(reader.status().message());
  begin((*reader)->schema());
  for (arrow::Result<Batch> batch : **reader) {
    if (!batch.ok()) FailWith(batch.status().message());
    take(*std::move(batch));
  }
}

std::shared_ptr<arrow::Schema> Connection::SchemaOf(const TableName& table) {
  std::shared_ptr<arrow::Schema> schema;
  Stream(
      fmt::format("SELECT * FROM {} WHERE 1 = 0", table.sql()),
      [&](auto given) { schema = std::move(given); }, [](const Batch&) {});
  return schema;
}

void Connection::Stage(const std::string& name, const Batch& first) {
  Ingest(name, ADBC_INGEST_OPTION_MODE_REPLACE, first);
}

void Connection::Append(const std::string& name, const Batch& batch) {
  Ingest(name, ADBC_INGEST_OPTION_MODE_APPEND, batch);
}

void Connection::Ingest(const std::string& name, const char* mode, const Batch& batch) {
  Statement statement(*this);
  for (const auto& [key, value] : {std::pair{ADBC_INGEST_OPTION_TEMPORARY, ADBC_OPTION_VALUE_ENABLED},
                                   {ADBC_INGEST_OPTION_TARGET_TABLE, name.c_str()},
                                   {ADBC_INGEST_OPTION_MODE, mode}})
    Check(AdbcStatementSetOption(&statement.handle, key, value, statement.error));
  ArrowArrayStream stream{};
  Must(arrow::ExportRecordBatchReader(Must(arrow::RecordBatchReader::Make({batch})), &stream));
  Check(AdbcStatementBindStream(&statement.handle, &stream, statement.error));
  Check(AdbcStatementExecuteQuery(&statement.handle, nullptr, nullptr, statement.error));
}

}  // namespace weir::table
