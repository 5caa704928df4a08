#include "net/child_process.h"

#include "base/error.h"
#include "base/text.h"
#include "net/process.h"

namespace weir::net {
namespace {

constexpr Duration kExitGrace{500};

}  // namespace

ChildProcess::ChildProcess(const ProcessOptions& options, size_t max_line_bytes)
    : process_(std::make_unique<Process>(options)),
      name_(options.arguments.front()),
      write_timeout_(options.timeout),
      max_line_bytes_(max_line_bytes) {}

ChildProcess::~ChildProcess() {
  process_->CloseInput();
  if (process_->WaitForExit(Process::After(kExitGrace))) return;
  process_->Terminate();
  process_->WaitForExit(Process::After(kExitGrace));
}

void ChildProcess::WriteLine(std::string_view line) {
  const std::string whole = std::string(line) + "\n";
  const Process::Deadline deadline = Process::After(write_timeout_);
  for (std::string_view unsent = whole; !unsent.empty();) {
    if (process_->Expired(deadline)) {
      process_->CloseInput();  // Half a line must not run into the next.
      Fail(ErrorCode::kUnavailable, "'{}' did not read its input within {}", name_,
           FormatDuration(write_timeout_));
    }
    process_->Pump(unsent, received_, deadline);
    CheckBacklog();
  }
  if (!process_->input_open()) FailAsEnded();
}

std::optional<std::string> ChildProcess::ReadLine(Duration timeout) {
  const Process::Deadline deadline = Process::After(timeout);
  size_t end = received_.find('\n');
  for (bool polled = false; end == std::string::npos; polled = true) {
    CheckBacklog();
    if (!process_->output_open()) {
      if (received_.empty()) FailAsEnded();
      end = received_.size();
      break;
    }
    if (polled && process_->Expired(deadline)) return std::nullopt;
    const size_t searched = received_.size();
    std::string_view no_input;
    process_->Pump(no_input, received_, deadline);
    end = received_.find('\n', searched);
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

const std::string& ChildProcess::errors() const { return process_->errors(); }

void ChildProcess::CheckBacklog() {
  if (received_.size() <= max_line_bytes_) return;
  Fail(ErrorCode::kUnavailable, "'{}' wrote more than {} at once", name_,
       Count(static_cast<int64_t>(max_line_bytes_), "byte"));
}

void ChildProcess::FailAsEnded() {
  if (!process_->WaitForExit(Process::After(kExitGrace))) process_->Kill();
  Fail(ErrorCode::kUnavailable, "'{}' ended with status {}", name_, process_->exit_code());
}

}  // namespace weir::net
