#include "sources/kafka/batcher.h"

#include <algorithm>
#include <utility>

#include "log/kafka/continuity.h"
#include "log/kafka/messages.h"

namespace weir::sources {
namespace {

constexpr size_t kTopicBatchBytes = 1 << 20;
constexpr size_t kGatheredBytes = 8 << 20;
constexpr int64_t kFirstBatchMessages = 100;

}  // namespace

void Batcher::Open(const control::Partition& partition) {
  tails_[partition.number] = {.epoch = partition.epoch,
                              .cursor = partition.next,
                              .offsets = {partition.number, partition.next, partition.next}};
}

void Batcher::Close(int32_t partition) {
  tails_.erase(partition);
  std::erase_if(sealed_, [&](const Gathered& one) { return one.piece.offsets.partition == partition; });
}

void Batcher::Add(const net::KafkaMessage& message) {
  Tail& tail = tails_.at(message.partition);
  if (!since_) since_ = Steady::now();
  if (tail.offsets.messages++ == 0) {
    tail.offsets.first = message.offset;
    tail.timestamp = std::max(tail.timestamp, message.timestamp);
    tail.fingerprint = log::FingerprintOf(message);
  }
  tail.offsets.end = message.offset + 1;
  const size_t before = tail.run.size();
  log::AppendMessage(message, tail.run);
  bytes_ += tail.run.size() - before;
  const bool full = tail.run.size() >= kTopicBatchBytes;
  if (full || tail.offsets.messages >= kFirstBatchMessages * (1 + batches_ / std::ssize(tails_))) Seal(tail);
}

void Batcher::CaughtUp(int32_t partition, int64_t offset) {
  Tail& tail = tails_.at(partition);
  if (offset <= tail.offsets.end) return;
  if (!since_) since_ = Steady::now();
  tail.offsets.end = offset;
}

void Batcher::Seal(Tail& tail) {
  const log::Offsets offsets = tail.offsets;
  if (offsets.end == tail.cursor) return;
  sealed_.push_back({{.epoch = tail.epoch,
                      .cursor = tail.cursor,
                      .offsets = offsets,
                      .run = std::make_shared<const std::string>(tail.run),
                      .fingerprint = tail.fingerprint},
                     tail.timestamp});
  tail.run.clear();
  tail.cursor = offsets.end;
  tail.offsets = {offsets.partition, offsets.end, offsets.end};
  batches_ += offsets.messages > 0 ? 1 : 0;
}

std::optional<Duration> Batcher::Patience(Duration linger) const {
  if (!since_) return {};
  if (bytes_ >= kGatheredBytes) return Duration(0);
  return std::max(Duration(0), std::chrono::ceil<Duration>(*since_ + linger - Steady::now()));
}

std::vector<ingest::TopicBatch> Batcher::Take() {
  for (auto& [number, tail] : tails_) {
    Seal(tail);
    if (tail.run.capacity() * tails_.size() > 2 * kGatheredBytes) tail.run.shrink_to_fit();
  }
  std::stable_sort(sealed_.begin(), sealed_.end(),
                   [](const Gathered& a, const Gathered& b) { return a.timestamp < b.timestamp; });
  std::vector<ingest::TopicBatch> pieces;
  for (Gathered& one : std::exchange(sealed_, {})) pieces.push_back(std::move(one.piece));
  since_.reset();
  bytes_ = 0;
  return pieces;
}

cluster::Ownership::Epochs Batcher::Epochs() const {
  cluster::Ownership::Epochs epochs;
  for (const auto& [number, tail] : tails_) epochs[number] = tail.epoch;
  return epochs;
}

}  // namespace weir::sources
