#include "schema/obstacle.h"

#include <algorithm>

#include "base/error.h"

namespace weir::schema {

bool PairWalk::Enter(const void* reader, const void* writer) {
  constexpr size_t kGenerousSteps = 5000;
  constexpr size_t kMaxDepth = 500;
  const Pair pair(reader, writer);
  const bool first = seen_.insert(pair).second;
  if (!first && (++steps_ > kGenerousSteps || std::ranges::count(open_, pair) > 0)) return false;
  if (open_.size() >= kMaxDepth)
    Fail(ErrorCode::kInvalid, "the schemas nest deeper than {} types", kMaxDepth);
  open_.push_back(pair);
  return true;
}

void PairWalk::Leave() { open_.pop_back(); }

}  // namespace weir::schema
