#include "service/scan_pipeline.h"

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
  while (results_.size() > 4 * workers_.size()) HandOverFirst();
}

void ScanPipeline::Finish() {
  while (!results_.empty()) HandOverFirst();
}

void ScanPipeline::HandOverFirst() {
  auto [result, then] = std::move(results_.front());
  results_.pop_front();
  while (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready && RunOne()) {
  }
  then(result.get());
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
