#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/subprocess.h"

namespace weir::net {

class Process;

// A program that stays up and is spoken to a line at a time, such as an MCP server on stdio. Its
// standard error is drained during every call. For one thread at a time.
class ChildProcess {
 public:
  // `options.timeout` bounds each WriteLine. Throws Error(kUnavailable) if it cannot be started.
  explicit ChildProcess(const ProcessOptions& options, size_t max_line_bytes = 64 << 20);
  // Closes its input, then sends its group SIGTERM and at last SIGKILL, with a moment's grace for each.
  ~ChildProcess();

  // Adds the line break. Throws Error(kUnavailable) if the program has ended or does not read.
  void WriteLine(std::string_view line);
  // Without its line break; nothing if none came in time. Throws Error(kUnavailable) once the program
  // has ended and every line has been read, or if a line is too long.
  std::optional<std::string> ReadLine(Duration timeout);

  const std::string& errors() const;  // The last few KB of its standard error.

 private:
  [[noreturn]] void FailAsEnded();
  void CheckBacklog();

  std::unique_ptr<Process> process_;
  std::string name_;
  Duration write_timeout_;
  size_t max_line_bytes_;
  std::string received_;
};

}  // namespace weir::net
