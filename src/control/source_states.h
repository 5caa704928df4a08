#pragma once

#include <string>

#include "store/database.h"

namespace weir::control {

// What each feed's source remembers between runs.
class SourceStates {
 public:
  explicit SourceStates(store::Database& database) : database_(database) {}

  enum class Part {
    kState,    // The source's own.
    kLanding,  // The state that goes with a batch on its way into the log.
    kSchedule,
  };

  Json Get(const std::string& feed, Part part);  // Null at first.
  void Set(const std::string& feed, Part part, const Json& value);

 private:
  store::Database& database_;
};

}  // namespace weir::control
