#include "service/scan_pipeline.h"

#include <algorithm>

namespace weir::service {

ScanPipeline::ScanPipeline(size_t threads) {
  for (size_t i = 1; i < threads; ++i) workers_.emplace_back([this] { Serve(); });
}

ScanPipeline::~ScanPipeline() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ScanPipeline::Add(Work work, Then then) {
  Task task(std::move(work));
  results_.emplace_back(task.get_future(), std::move(then));
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(task));
  }
  wake_.notify_one();
  while (results_.size() > MostAhead()) HandOverFirst();
}

// Each field of a profile takes kilobytes, so fewer wide ones may wait.
size_t ScanPipeline::MostAhead() const {
  constexpr size_t kFieldsAhead = 2000;
  return std::min(4 * workers_.size(), std::max<size_t>(kFieldsAhead / fields_, 1));
}

void ScanPipeline::Finish() {
  while (!results_.empty()) HandOverFirst();
}

void ScanPipeline::HandOverFirst() {
  auto [result, then] = std::move(results_.front());
  results_.pop_front();
  while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready && RunOne()) {
  }
  detect::Measurement measurement = result.get();
  fields_ = std::max<size_t>(measurement.profile.fields.size(), 1);
  then(std::move(measurement));
}

bool ScanPipeline::RunOne() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return false;
  Task task = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  task();
  return true;
}

void ScanPipeline::Serve() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
      if (stopping_) return;
    }
    RunOne();
  }
}

}  // namespace weir::service
