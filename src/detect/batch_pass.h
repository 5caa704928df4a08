#pragma once

#include <memory>
#include <vector>

#include "detect/check.h"
#include "detect/memory.h"

namespace weir::detect {

// How much of a feed may be set aside. A file is judged by itself, and a stream by its latest records.
struct Tolerance {
  double share = 0;
  Rate lately;

  bool Allows(uint64_t bad, uint64_t total, bool stream);
};

// What one pass over a batch gives.
struct BatchPass {
  profile::Profile profile;   // Without the strays.
  std::vector<Stray> strays;  // Only if they are within the tolerance.
  bool tolerated = false;     // And so are the unreadable records.
  uint64_t last_line = 0;
};

// Reads the batch once, for the profile and the checks. `lines_before` is added to the profile's lines.
BatchPass ReadBatch(const BatchRef& batch, record::Reader& reader, const Memory& memory,
                    const std::vector<std::unique_ptr<Check>>& checks, Tolerance& tolerance,
                    uint64_t lines_before);

// The info that says what was set aside.
Finding StraysSetAside(const BatchPass& pass);

}  // namespace weir::detect
