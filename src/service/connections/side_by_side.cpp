#include "service/connections/side_by_side.h"

#include <exception>
#include <thread>

namespace weir::service {

void RunSideBySide(const TaskRun& run, const std::vector<std::function<void()>>& jobs) {
  constexpr Duration kPauseBetweenRuns{250};
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  {
    std::vector<std::jthread> threads;
    threads.reserve(jobs.size());
    for (const auto& job : jobs) {
      threads.emplace_back([&] {
        try {
          for (job(); !run.once && !run.stop && !failed; job())
            std::this_thread::sleep_for(kPauseBetweenRuns);
        } catch (...) {
          if (!failed.exchange(true)) first_error = std::current_exception();
        }
      });
    }
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace weir::service
