#pragma once

#include <optional>
#include <string_view>

#include "expr/plan.h"

namespace weir::expr {

// How a function wants the fields that are passed to it.
enum class Takes {
  kValues,
  kNumbers,    // Text that is no number is NULL, where SQLite would read 0.
  kText,       // Fields as they are spelt.
  kTextFirst,  // Only the first argument is text.
  kTimes,      // A value that asks for the clock or the local zone is NULL.
};

// Only functions whose result depends on nothing but their arguments are listed. Throws
// Error(kInvalid), with the nearest name, for any other.
Takes LookUpFunction(std::string_view name);

std::optional<Fold> LookUpFold(std::string_view name);

// Whether a date function would read this argument as the present, or as the machine's time zone.
bool DependsOnMachine(std::string_view argument);

}  // namespace weir::expr
