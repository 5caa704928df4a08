#pragma once

#include <vector>

#include "detect/measurement.h"
#include "detect/statistics.h"

namespace weir::detect {

// How much of a feed may be set aside. A file is judged by itself, and a stream by its latest records.
struct Tolerance {
  double share = 0;
  Rate lately;

  bool Allows(uint64_t bad, uint64_t total, bool stream);
};

// Whether the batch's strays and unreadable records are few enough. If not, its strays become records like
// any other.
bool Tolerate(Measurement& measurement, bool stream, Tolerance& tolerance);

// The info that says what was set aside.
Finding StraysSetAside(const std::vector<Stray>& strays);

}  // namespace weir::detect
