#pragma once

#include <cstddef>
#include <vector>

namespace weir::profile {

// Keeps `size` of the items: one from each stretch, at a scattered place, so that no rhythm of the
// records is favoured.
template <typename T>
void KeepEvenly(std::vector<T>& items, size_t size) {
  const size_t old_size = items.size();
  if (size >= old_size) return;
  for (size_t i = 0, from = 0; i < size; ++i) {
    const size_t to = (i + 1) * old_size / size;
    items[i] = items[from + ((i + old_size) * 0x9E3779B97F4A7C15ULL >> 40) % (to - from)];
    from = to;
  }
  items.resize(size);
}

}  // namespace weir::profile
