#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/setting.h"

namespace weir::schema {

struct Contract;

struct Deprecation {
  FieldPath field;
  std::string note;  // What to use instead, say.
};

// What the configuration declares about a feed, as opposed to what Weir learns.
struct Declared {
  std::shared_ptr<const Contract> contract;  // Null without one.
  std::vector<Deprecation> deprecated;
  std::string subject;  // The feed's subject in the schema registry.

  std::vector<std::string> Owners() const;  // The contract's.
};

// The keys of a feed that ParseDeclared reads.
std::vector<std::string> DeclaredKeys();
Declared ParseDeclared(const Setting& feed);  // Reads the contract's file.

}  // namespace weir::schema
