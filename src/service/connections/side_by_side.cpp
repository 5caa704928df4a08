#include "service/connections/side_by_side.h"

#include <algorithm>
#include <ctime>
#include <exception>
#include <thread>

namespace weir::service {

namespace {

std::chrono::nanoseconds ThreadCpuTime() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// A job that is costly even when idle, such as looking through a large folder, rests for longer.
void RepeatJob(const TaskRun& run, const std::function<void()>& job, const std::atomic<bool>& failed) {
  using Steady = std::chrono::steady_clock;
  constexpr Duration kShortestRest{250};
  constexpr Duration kLongestRest{2000};
  do {
    const auto used_before = ThreadCpuTime();
    job();
    if (run.once) return;

    const Steady::time_point next =
        Steady::now() +
        std::clamp<Steady::duration>(20 * (ThreadCpuTime() - used_before), kShortestRest, kLongestRest);
    while (Steady::now() < next && !run.stop) std::this_thread::sleep_for(Duration(50));
  } while (!run.stop && !failed);
}

}  // namespace

void RunSideBySide(const TaskRun& run, const std::vector<std::function<void()>>& jobs) {
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs.size());
    for (const auto& job : jobs) {
      threads.emplace_back([&] {
        try {
          RepeatJob(run, job, failed);
        } catch (...) {
          if (!failed.exchange(true)) first_error = std::current_exception();
        }
      });
    }
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace weir::service
