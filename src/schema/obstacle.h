#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "schema/avro.h"
#include "schema/change.h"
#include "schema/protobuf.h"

namespace weir::schema {

// One place in both schemas. The two paths differ below a renamed field.
struct PathPair {
  FieldPath reader;
  FieldPath writer;

  PathPair Key(std::string_view in_reader, std::string_view in_writer) const {
    return {reader.Key(in_reader), writer.Key(in_writer)};
  }
  PathPair Key(std::string_view key) const { return Key(key, key); }
  PathPair Items() const { return {reader.Items(), writer.Items()}; }
  PathPair Values() const { return {reader.Values(), writer.Values()}; }
};

// Why a reader can't read what a writer wrote. It knows nothing of old and new: kFieldAdded stands for
// a field that only the reader has, and kFieldRemoved for one that only the writer has.
struct Obstacle {
  Change::Kind kind = Change::Kind::kTypeChanged;
  PathPair place;
  std::string reader;  // What each side has there.
  std::string writer;
  std::string detail;
  int32_t number = 0;
  bool certain = true;
  std::optional<Json> example;
  bool open = false;  // The writer's object allows the field undeclared, with any value.
};

// Keeps explanations short and quick. A type that is used in several places is explained in each of
// them, until that has taken many steps; from then on each pair of types is explained once.
class PairWalk {
 public:
  bool Enter(const void* reader, const void* writer);
  void Leave();

 private:
  using Pair = std::pair<const void*, const void*>;
  std::vector<Pair> open_;
  std::set<Pair> seen_;
  size_t steps_ = 0;
};

// Each is empty exactly when the reader reads all that the writer can write.
std::vector<Obstacle> AvroObstacles(const AvroType& reader, const AvroType& writer);
std::vector<Obstacle> ProtoObstacles(const ProtoSchema& reader_file, const ProtoMessage& reader,
                                     const ProtoSchema& writer_file, const ProtoMessage& writer);

// The messages that are records by themselves: those that no other message of the file uses.
std::vector<const ProtoMessage*> RootMessages(const ProtoSchema& file);
std::string LocalName(const ProtoSchema& file, const std::string& full_name);  // Without the file's package.

}  // namespace weir::schema
