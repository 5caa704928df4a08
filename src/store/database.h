#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/ids.h"
#include "base/json.h"
#include "time/time.h"

namespace weir::store {

struct Blob {
  std::string_view bytes;
};

// A statement's parameter, or a column of a result.
class Value {
 public:
  enum class Type { kNull, kInteger, kText, kBlob };

  Value() = default;
  Value(std::nullptr_t) {}
  template <std::integral T>
  Value(T number) : type_(Type::kInteger), integer_(static_cast<int64_t>(number)) {}
  template <typename Tag>
  Value(Id<Tag> id) : Value(id.value) {}
  Value(Time time) : Value(ToMillis(time)) {}
  Value(std::string text) : type_(Type::kText), text_(std::move(text)) {}
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(Blob blob) : type_(Type::kBlob), text_(blob.bytes) {}

  Type type() const { return type_; }
  bool is_null() const { return type_ == Type::kNull; }
  int64_t integer() const { return integer_; }  // Null reads as 0, and as empty text.
  const std::string& text() const { return text_; }
  std::string TakeText() { return std::move(text_); }
  Time time() const { return FromMillis(integer_); }
  std::optional<int64_t> IntegerIfAny() const { return is_null() ? std::nullopt : std::optional(integer_); }
  std::optional<Time> TimeIfAny() const { return is_null() ? std::nullopt : std::optional(time()); }
  std::optional<std::string> TextIfAny() const { return is_null() ? std::nullopt : std::optional(text_); }
  Json json() const { return text_.empty() ? Json() : Json::Parse(text_); }

 private:
  Type type_ = Type::kNull;
  int64_t integer_ = 0;
  std::string text_;
};

using Row = std::vector<Value>;

// Lasts only as long as the call that it is made for.
struct Parameters : std::span<const Value> {
  Parameters() = default;
  Parameters(std::initializer_list<Value> values) : span(values.begin(), values.size()) {}
  Parameters(const std::vector<Value>& values) : span(values) {}
};

// Keeps out the other threads, and where workers share the database, the other workers. The thread that
// holds it may take it again. If a stalled worker loses it, that thread's statements fail until it unlocks.
class Lock {
 public:
  virtual ~Lock() = default;
  virtual void lock() = 0;  // Throws Error(kUnavailable) while the database cannot be reached.
  virtual bool try_lock() = 0;
  virtual void unlock() = 0;
};

// The control state. Statements take `?` parameters and keep to the SQL that SQLite and PostgreSQL
// share. Any thread may call it: a transaction keeps the other threads out until it ends.
class Database {
 public:
  virtual ~Database() = default;

  virtual std::vector<Row> Query(std::string_view sql, Parameters parameters = {}) = 0;
  virtual int64_t Execute(std::string_view sql, Parameters parameters = {}) = 0;  // Rows changed.
  virtual void ExecuteScript(const std::string& statements) = 0;
  // Durable once it returns; undone if `work` throws. An inner one joins the outer.
  virtual void Transaction(const std::function<void()>& work) = 0;

  // The same name gives the same lock, for as long as the database is open.
  virtual Lock& NamedLock(const std::string& name) = 0;
  virtual bool shared() const = 0;  // Whether other workers may be writing to it.

  // The first column of the first row; null if there is none.
  Value QueryValue(std::string_view sql, Parameters parameters = {});
};

// SQL statements, or a function for what SQL cannot do.
using Migration = std::variant<std::string, void (*)(Database&)>;

// Brings the tables up to date in one transaction. `steps[N]` takes them from version N to N + 1, so
// released steps never change. A newer version than `steps` knows is refused with Error(kCorrupt).
void Migrate(Database& database, std::string_view component, const std::vector<Migration>& steps);

struct SqliteOptions {
  std::string path;
  std::string vfs;  // Empty for the operating system's files. Tests name one that can lose power.
};

std::unique_ptr<Database> OpenSqlite(const SqliteOptions& options);

// Copies into the database file what it can of the write-ahead log, without waiting for readers.
void CheckpointSqlite(Database& sqlite);
bool EmptyWriteAheadLog(Database& sqlite);                     // False if another process is reading.
void CopySqliteTo(Database& sqlite, const std::string& path);  // A consistent copy, not yet synced.

}  // namespace weir::store
