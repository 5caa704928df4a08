#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "base/json.h"

namespace weir::record {

// Awkward values from a seed, the same on every machine.
class RandomData {
 public:
  explicit RandomData(uint64_t seed) : state_(seed) {}

  size_t Below(size_t limit);
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  std::string Text();
  Json Value(int depth);
  Json Object(int depth);
  // Changes, adds, removes or cuts off a few bytes.
  std::string Mutate(std::string bytes);

 private:
  uint64_t state_;
};

}  // namespace weir::record
