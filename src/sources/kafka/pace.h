#pragma once

#include <deque>
#include "view/deps.h"

namespace weir::sources {

// Keeps a topic's reader from running so far ahead of delivery that every product has to fetch the
// messages again. Only the fastest product counts, so a slow one delays no other.
class Pace {
 public:
  Pace(const view::Deps& deps, std::string feed) : deps_(deps), feed_(std::move(feed)) {}

  void Landed(const control::Batch& batch);
  void AwaitDelivery();  // For a moment at most, so that inspection goes on whatever the sinks do.

 private:
  struct Waiting {
    Sequence sequence;
    int32_t partition = 0;
    int64_t bytes = 0;
  };

  void ForgetDelivered();

  const view::Deps& deps_;
  std::string feed_;
  std::deque<Waiting> waiting_;
  int64_t bytes_ = 0;
};

}  // namespace weir::sources
