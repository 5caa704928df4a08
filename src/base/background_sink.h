#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <thread>

#include "base/bytes.h"

namespace weir {

// Passes bytes on, in order. After the first megabyte another thread does so, and the work of `next` overlaps
// with the writer's. What `next` throws comes out of a later Write, or of Finish.
class BackgroundSink final : public ByteSink {
 public:
  explicit BackgroundSink(ByteSink& next) : next_(next) {}
  ~BackgroundSink() override;

  void Write(std::string_view bytes) override;
  void Finish();  // Once it returns, `next` has had everything.

 private:
  void HandOver();
  void Work();

  ByteSink& next_;
  uint64_t passed_directly_ = 0;
  std::string filling_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string handed_;  // The thread's, until it empties it.
  std::exception_ptr failure_;
  bool ending_ = false;
  std::thread thread_;
};

// Gives the same bytes to two sinks.
class TeeSink final : public ByteSink {
 public:
  TeeSink(ByteSink& first, ByteSink& second) : first_(first), second_(second) {}

  void Write(std::string_view bytes) override {
    first_.Write(bytes);
    second_.Write(bytes);
  }

 private:
  ByteSink& first_;
  ByteSink& second_;
};

}  // namespace weir
