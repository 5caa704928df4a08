#pragma once

#include <cstddef>
#include <functional>

namespace weir {

// Calls `work` with each index below `count`, on up to `threads` threads. The caller's is one of them. What a
// call throws is thrown once all have ended.
void ForEachInParallel(size_t count, size_t threads, const std::function<void(size_t)>& work);

}  // namespace weir
