#include "net/subprocess.h"

#include "net/process.h"

namespace weir::net {

ProcessResult RunProcess(const ProcessOptions& options, ByteSource* input, ByteSink& output) {
  Process process(options);
  const Process::Deadline deadline = Process::After(options.timeout);
  std::string buffer(65536, '\0');
  std::string_view unsent;
  std::string received;

  while ((process.input_open() || process.output_open()) && !process.Expired(deadline)) {
    if (unsent.empty() && process.input_open()) {
      unsent = {buffer.data(), input == nullptr ? 0 : input->Read(buffer.data(), buffer.size())};
      if (unsent.empty()) {
        process.CloseInput();
        continue;
      }
    }
    process.Pump(unsent, received, deadline);
    if (!received.empty()) output.Write(received);
    received.clear();
  }

  const bool finished = !process.input_open() && !process.output_open() && process.WaitForExit(deadline);
  process.Kill();
  return {.exit_code = process.exit_code(), .timed_out = !finished, .errors = process.errors()};
}

}  // namespace weir::net
