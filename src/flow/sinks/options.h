#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"
#include "net/endpoint.h"
#include "record/layout.h"

namespace weir::flow {

struct PostgresSinkOptions {
  struct Table {
    std::string feed;              // Empty: the product's only input.
    std::string name;              // TABLE or SCHEMA.TABLE, spelt as in SQL.
    std::vector<std::string> key;  // Columns. With none, rows are only inserted.
    // A column that is not listed takes the field of its own name.
    std::vector<std::pair<std::string, FieldPath>> columns;
    std::string record_column;  // Takes the whole record as JSON.
  };

  std::string connection;  // A libpq URL or keyword string, and so a secret.
  std::vector<Table> tables;
  Duration timeout = std::chrono::minutes(5);  // Of each statement.
};

struct SinkOptions {
  enum class Kind { kNone, kDirectory, kWebhook, kPull, kPostgres };

  Kind kind = Kind::kNone;               // With none, the product is only a gate.
  std::optional<record::Format> format;  // Directory and webhook.
  std::string directory;
  net::Endpoint webhook;
  int64_t max_records = 1000;  // In one webhook request.
  PostgresSinkOptions postgres;
};

// From a product's `sink:` key.
SinkOptions ParseSinkOptions(const Setting& sink);

// What a product gets while it is held.
struct FallbackOptions {
  struct Default {
    std::string feed;
    FieldPath field;
    Json value;
  };

  std::vector<Default> defaults;
  std::string marker = "_degraded";  // The field that lists what was filled in.
  SinkOptions sink;
};

// From a product's `fallback:` key.
std::optional<FallbackOptions> ParseFallbackOptions(const Setting& fallback);

}  // namespace weir::flow
