#pragma once

#include <map>
#include <memory>
#include <string>

#include "record/binary_cursor.h"
#include "record/binary_schema.h"

namespace weir::record {

// The schemas that one batch's messages name. A registry that is down throws Error(kUnavailable).
class ConfluentSchemas {
 public:
  using Schema = std::shared_ptr<const BinarySchema>;

  explicit ConfluentSchemas(std::shared_ptr<schema::Registry> registry);

  // Takes the prefix off a message: magic byte, id and, for Protobuf, the message indexes. Throws
  // BadData if it is malformed or names no usable schema.
  const Schema& TakePrefix(BinaryCursor& message);

  // For schemas that the configuration or the state names. These throw Error(kInvalid) instead.
  Schema Named(int64_t id, const std::string& message);
  Schema OfPrefix(std::string_view prefix);

 private:
  struct Known {
    Schema schema;
    std::string problem;
  };

  const Schema& ById(std::string_view magic_and_id);
  Known Fetch(std::string_view magic_and_id);

  std::shared_ptr<schema::Registry> registry_;
  std::map<std::string, Known, std::less<>> ids_;
  std::map<std::string, Schema, std::less<>> messages_;
  size_t unusable_ = 0;
};

// Under the Avro schema "bytes" a payload is the bytes alone, without their length.
bool PayloadIsBareBytes(const BinarySchema& schema);

}  // namespace weir::record
