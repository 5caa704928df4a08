#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.h"

namespace weir::schema {

// A subschema, with what is needed to read it.
struct JsonLocation {
  const Json* json = nullptr;
  const Json* resource = nullptr;  // Where `#` points: the document, or the nearest schema with an `$id`.
  std::string document;            // The name of the reference that it stands in.
  int draft = 2020;                // 4, 6, 7, 2019 or 2020.

  JsonLocation Inside(const Json& child) const;
};

// Finds what a `$ref` points to among a schema's documents. It fetches nothing.
class JsonResources {
 public:
  explicit JsonResources(const std::map<std::string, Json>& documents);

  const JsonLocation& Main() const { return by_name_.at(""); }
  // Nothing for a URL that is not at hand. Any other reference that leads nowhere throws Error(kInvalid).
  std::optional<JsonLocation> Resolve(const JsonLocation& from, const std::string& reference) const;

 private:
  void Index(const JsonLocation& at);

  std::map<std::string, JsonLocation> by_name_;  // Documents by name, and resources by `$id`.
  std::map<std::pair<const Json*, std::string>, JsonLocation> anchors_;
};

}  // namespace weir::schema
