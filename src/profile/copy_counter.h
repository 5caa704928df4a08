#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profile/field_profile.h"

namespace weir::profile {

// Counts the values that repeat an earlier one, among those with the smallest hashes: a fair sample in which
// copies stay together, however far apart they lie.
class CopyCounter {
 public:
  [[gnu::always_inline]] void Add(uint64_t hash, uint64_t count = 1) {
    if (hash <= limit_) Insert(hash, count);
  }

  Tally Copies() const {
    Tally copies;
    for (const uint64_t entry : slots_) copies.of += entry & kCount;
    copies.hits = copies.of - size_;
    return copies;
  }

  // The top halves of the smallest hashes, in rising order.
  std::vector<uint32_t> Smallest(size_t most) const {
    std::vector<uint32_t> hashes;
    for (const uint64_t entry : slots_) {
      if (entry != 0) hashes.push_back(entry >> 32);
    }
    std::ranges::sort(hashes);
    hashes.resize(std::min(hashes.size(), most));
    return hashes;
  }

 private:
  static constexpr size_t kSlots = 1024;
  static constexpr uint64_t kCount = 0xFFF;  // An entry is a hash with a count in these bits.

  void Insert(uint64_t hash, uint64_t count) {
    if (slots_.empty()) slots_.resize(kSlots);
    size_t slot = hash / (kCount + 1) % kSlots;
    while (slots_[slot] != 0 && (slots_[slot] ^ hash) > kCount) slot = (slot + 1) % kSlots;
    size_ += slots_[slot] == 0 ? 1 : 0;
    slots_[slot] = (hash & ~kCount) | std::min((slots_[slot] & kCount) + count, kCount);
    if (size_ > kSlots / 2) Halve();
  }

  void Halve() {
    limit_ /= 2;
    size_ = 0;
    for (const uint64_t entry : std::exchange(slots_, {})) {
      if (entry != 0 && entry <= limit_) Insert(entry, entry & kCount);
    }
  }

  std::vector<uint64_t> slots_;
  size_t size_ = 0;
  uint64_t limit_ = UINT64_MAX;
};

}  // namespace weir::profile
