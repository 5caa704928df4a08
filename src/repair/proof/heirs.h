#pragma once

#include <map>
#include <string>

#include "detect/history.h"

namespace weir::repair {

// The old category that a new one most likely stands for.
struct Heir {
  const profile::Value* old = nullptr;  // In the history.
  bool clear = false;                   // Every other pairing fits clearly worse.
};
using Heirs = std::map<std::string, Heir>;  // By the new value.

// Pairs a field's new values with its old ones, by spelling and then by their shares. Empty for a field of
// many values.
Heirs FindHeirs(const detect::FieldHistory& history, const profile::FieldProfile& now);

}  // namespace weir::repair
