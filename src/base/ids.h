#pragma once

#include <compare>
#include <cstdint>

namespace weir {

// An integer that does not mix with integers of another meaning. Zero means "none".
template <typename Tag>
struct Id {
  int64_t value = 0;

  explicit operator bool() const { return value != 0; }
  auto operator<=>(const Id&) const = default;
};

// A batch's place in the one landing order that all feeds share, from 1.
using Sequence = Id<struct SequenceTag>;
using IncidentId = Id<struct IncidentTag>;

}  // namespace weir
