#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "net/subprocess.h"

namespace weir::net {

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { Reset(); }

  void Reset(int number = -1);
  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// A started program, in a process group of its own, with a pipe to each standard stream. Destroying
// it kills the group unless the program has been waited for. Private to this folder.
class Process {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  static Deadline After(Duration duration) { return std::chrono::steady_clock::now() + duration; }

  explicit Process(const ProcessOptions& options);
  ~Process() { Kill(); }

  // Waits briefly for any stream, then writes from the front of `input`, appends to `output` and
  // collects standard error. Input that the program no longer reads is dropped.
  void Pump(std::string_view& input, std::string& output, Deadline deadline);
  bool Expired(Deadline deadline) const;

  void CloseInput() { input_.Reset(); }
  bool input_open() const { return input_.is_open(); }
  bool output_open() const { return output_.is_open(); }

  bool WaitForExit(Deadline deadline);  // Discards further output.
  void Terminate();                     // Asks, with SIGTERM.
  void Kill();

  int exit_code() const { return exit_code_.value_or(-1); }
  const std::string& errors() const { return errors_; }

 private:
  bool Reap(int flags);
  bool CollectErrors();

  pid_t id_ = 0;
  const std::atomic<bool>* cancel_;
  Descriptor input_;
  Descriptor output_;
  Descriptor error_output_;
  std::string errors_;
  std::optional<int> exit_code_;
};

}  // namespace weir::net
