#include "base/background_sink.h"

namespace weir {
namespace {

constexpr size_t kHandOverBytes = 1 << 20;

}  // namespace

BackgroundSink::~BackgroundSink() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundSink::Write(std::string_view bytes) {
  if (passed_directly_ < kHandOverBytes) {
    passed_directly_ += bytes.size();
    return next_.Write(bytes);
  }
  filling_.append(bytes);
  if (filling_.size() >= kHandOverBytes) HandOver();
}

// The second call waits for what the first handed over.
void BackgroundSink::Finish() {
  if (!thread_.joinable() && filling_.empty()) return;
  HandOver();
  HandOver();
}

void BackgroundSink::HandOver() {
  if (!thread_.joinable()) thread_ = std::thread([this] { Work(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return handed_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
  handed_.swap(filling_);
  changed_.notify_all();
}

void BackgroundSink::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return ending_ || !handed_.empty(); });
    if (ending_) return;
    std::exception_ptr failure;
    lock.unlock();
    try {
      next_.Write(handed_);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    handed_.clear();
    changed_.notify_all();
  }
}

}  // namespace weir
