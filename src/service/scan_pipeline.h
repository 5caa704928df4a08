#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "detect/measurement.h"

namespace weir::service {

// Makes measurements on several threads and hands them over in the order in which they were asked for.
// The thread that owns it is one of them.
class ScanPipeline {
 public:
  using Work = std::function<detect::Measurement()>;
  using Then = std::function<void(detect::Measurement)>;

  explicit ScanPipeline(size_t threads);
  ~ScanPipeline();

  // `then` runs on the calling thread, in this or a later call, which also throws what `work` threw.
  void Add(Work work, Then then);
  void Finish();

 private:
  using Task = std::packaged_task<detect::Measurement()>;

  void Serve();
  bool RunOne();
  void HandOverFirst();
  size_t MostAhead() const;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> waiting_;
  bool stopping_ = false;
  std::deque<std::pair<std::future<detect::Measurement>, Then>> results_;
  size_t fields_ = 1;  // Of the last profile.
  std::vector<std::thread> workers_;
};

}  // namespace weir::service
