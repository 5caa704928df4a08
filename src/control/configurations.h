#pragma once

#include <string>

#include "store/database.h"

namespace weir::control {

// The digests of the configurations that workers have run, of which at most one is in force.
class Configurations {
 public:
  explicit Configurations(store::Database& database) : database_(database) {}

  bool IsAnotherInForce(const std::string& digest);
  bool WasEverInForce(const std::string& digest);
  bool PutInForce(
      const std::string& digest);  // Call it in a transaction. Returns whether it replaced another.

 private:
  store::Database& database_;
};

}  // namespace weir::control
