#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "time/time.h"

namespace weir::net {

struct ProcessOptions {
  std::vector<std::string> arguments;              // The first is looked up on PATH. No shell reads them.
  std::string directory;                           // Empty: Weir's own.
  std::map<std::string, std::string> environment;  // Added to what is inherited.
  bool inherit_environment = true;                 // If false, only PATH, HOME and the locale pass.
  Duration timeout = std::chrono::seconds(60);     // Then its whole process group is killed.
  const std::atomic<bool>* cancel = nullptr;       // Once it is true, as if the time were up.
};

inline constexpr size_t kErrorBytesKept = 4096;

struct ProcessResult {
  int exit_code = 0;  // 128 + N after signal N.
  bool timed_out = false;
  std::string errors;  // The last few KB of its standard error.

  bool ok() const { return exit_code == 0 && !timed_out; }
};

// Streams `input` (null for none) to the program and its output to `output`, in bounded memory.
// Throws Error(kUnavailable) if the program cannot be started.
ProcessResult RunProcess(const ProcessOptions& options, ByteSource* input, ByteSink& output);

}  // namespace weir::net
