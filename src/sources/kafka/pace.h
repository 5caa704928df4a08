#pragma once

#include <deque>

#include "config/options.h"
#include "control/tables.h"

namespace weir::sources {

// Keeps a topic's reader from running so far ahead of delivery that every product has to fetch the
// messages again. Only the fastest product counts, so a slow one delays no other.
class Pace {
 public:
  Pace(const config::Options& options, control::Tables& tables, std::string feed)
      : options_(options), tables_(tables), feed_(std::move(feed)) {}

  void Landed(const control::Batch& batch);
  void AwaitDelivery();  // For a moment at most, so that inspection goes on whatever the sinks do.

 private:
  struct Waiting {
    Sequence sequence;
    int32_t partition = 0;
    int64_t bytes = 0;
  };

  void ForgetDelivered();

  const config::Options& options_;
  control::Tables& tables_;
  std::string feed_;
  std::deque<Waiting> waiting_;
  int64_t bytes_ = 0;
};

}  // namespace weir::sources
