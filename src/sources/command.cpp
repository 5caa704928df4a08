#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "net/secrets.h"
#include "sources/cursor.h"
#include "sources/increment.h"

namespace weir::sources {
namespace {

std::string LastWords(const net::ProcessOptions& command, const std::string& errors) {
  std::vector<std::string> lines = Split(Trim(net::HideSecrets(errors, command)), '\n');
  // The first line of a full buffer may start inside a secret, which would then not be recognised.
  if (errors.size() >= net::kErrorBytesKept && !lines.empty()) lines.erase(lines.begin());
  if (lines.size() > 4) lines.erase(lines.begin(), lines.end() - 4);
  const std::string text = Join(lines, " | ");
  return text.empty() ? "" : ": " + Shorten(text, 500);
}

}  // namespace

std::vector<SourceNotice> FetchCommand(const SourceOptions& options, const SourceContext& context,
                                       SourceIntake& intake) {
  Increment increment(options, context, intake);
  net::ProcessOptions command = options.command;
  command.cancel = context.cancel;
  if (options.cursor) {
    const std::string from = increment.From();
    for (std::string& argument : command.arguments) argument = ReplaceAll(argument, kCursorPlaceholder, from);
    command.environment["WEIR_CURSOR"] = from;
  }
  const net::ProcessResult result = net::RunProcess(command, nullptr, increment.output());
  if (!result.ok()) {
    const std::string how = result.timed_out ? "was stopped after " + FormatDuration(command.timeout)
                                             : fmt::format("exited with status {}", result.exit_code);
    Fail(ErrorCode::kUnavailable, "{} {}{}", command.arguments[0], how,
         LastWords(options.command, result.errors));
  }
  return increment.Land("run");
}

std::string CheckCommand(const SourceOptions& options) {
  const std::string& program = options.command.arguments.at(0);
  const char* search_path = std::getenv("PATH");
  std::vector<std::string> folders = Split(search_path == nullptr ? "/usr/bin:/bin" : search_path, ':');
  if (program.find('/') != std::string::npos) folders = {options.command.directory};
  for (const std::string& folder : folders) {
    const std::string path = JoinPath(folder.empty() ? "." : folder, program);
    if (access(path.c_str(), X_OK) == 0) return fmt::format("{} exists; the command was not run", path);
  }
  Fail(ErrorCode::kNotFound, "there is no program '{}' that Weir may run", program);
}

}  // namespace weir::sources
