#pragma once

#include <map>

#include "schema/protobuf.h"

namespace weir::schema {

struct ProtoSchema::Content {
  std::string package;
  std::vector<const ProtoMessage*> top_level;
  std::map<std::string, ProtoMessage, std::less<>> messages;  // By full name.
  std::map<std::string, ProtoEnum> enums;
};

// The text of a file that registries resolve without a reference. Empty for any other.
std::string BuiltInProto(std::string_view path);

}  // namespace weir::schema
