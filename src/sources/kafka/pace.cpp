#include "sources/kafka/pace.h"

#include <algorithm>
#include <thread>

namespace weir::sources {
namespace {

constexpr int64_t kLeadBytes = 32 << 20;  // Half of what Originals keeps at hand.
constexpr size_t kLeadBatches = 10'000;
constexpr Duration kPaceStep(20);
constexpr int kPaceSteps = 12;

}  // namespace

void Pace::Landed(const control::Batch& batch) {
  waiting_.push_back({batch.sequence, batch.offsets.value().partition, batch.bytes});
  bytes_ += batch.bytes;
  for (; waiting_.size() > kLeadBatches; waiting_.pop_front()) bytes_ -= waiting_.front().bytes;
}

void Pace::ForgetDelivered() {
  std::vector<control::Checkpoint> running;
  for (const config::ProductOptions* product : options_.Readers(feed_)) {
    if (!product->sink || product->sink->pulled) continue;
    const control::Product position = tables_.products.Get(product->name);
    if (position.sink_error.empty() && tables_.incidents.EnforcedHolds(product->name).empty())
      running.push_back(position.On(feed_));
  }
  std::erase_if(waiting_, [&](const Waiting& batch) {
    const auto has_it = [&](const control::Checkpoint& at) {
      return at.At(batch.partition) >= batch.sequence;
    };
    const bool done = running.empty() || std::any_of(running.begin(), running.end(), has_it);
    bytes_ -= done ? batch.bytes : 0;
    return done;
  });
}

void Pace::AwaitDelivery() {
  for (int step = 0; step < kPaceSteps && bytes_ > kLeadBytes; ++step) {
    if (step > 0) std::this_thread::sleep_for(kPaceStep);
    ForgetDelivered();
  }
  // Past this they are no longer at hand, and waiting saves nothing.
  if (bytes_ <= 2 * kLeadBytes) return;
  waiting_.clear();
  bytes_ = 0;
}

}  // namespace weir::sources
