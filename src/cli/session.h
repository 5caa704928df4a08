#pragma once

#include <memory>

#include "base/bytes.h"
#include "cli/command.h"

namespace weir::service {
class Workspace;
}

namespace weir::http {
class Remote;
}

namespace weir::cli {

// A command's way to the operations: through --server, through the `weir serve` that owns the state
// folder, or on that folder directly, which it opens at the first call. There a writer waits for another to
// finish; a reader never waits.
class Session {
 public:
  explicit Session(const Invocation& invocation);
  // Runs the follow-up tasks, such as alerts, if a call wrote anything.
  ~Session();

  Json Call(std::string_view operation, const Json& arguments, ByteSource* body = nullptr);
  Json Call(std::string_view operation) { return Call(operation, invocation_.arguments); }
  Json Reload();  // Has the server read its configuration again.

  // A `weir ...` command from a result, with the options that reach this same state.
  std::string Command(std::string_view command) const;
  // Whether it can name files of this machine to the operations.
  bool local() const { return invocation_.server.empty(); }

 private:
  void Open(bool writes, bool only_gate = false);

  const Invocation& invocation_;
  std::unique_ptr<service::Workspace> workspace_;
  std::unique_ptr<http::Remote> remote_;
  bool wrote_ = false;
};

// Prints the result as JSON if that was asked for, or else through `print_text`.
void PrintResult(const Invocation& invocation, const Json& result, const std::function<void()>& print_text);

// The usual command: calls one operation with the command's own arguments, and prints the result.
std::function<int(const Invocation&)> CallAndPrint(
    std::string operation, std::function<void(const Json&, const Session&)> print_text,
    std::function<int(const Json&)> status = nullptr);

}  // namespace weir::cli
