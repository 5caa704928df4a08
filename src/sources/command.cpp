#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "net/endpoint.h"
#include "net/secrets.h"
#include "net/subprocess.h"
#include "sources/cursor.h"
#include "sources/increment.h"

namespace weir::sources {
namespace {

net::ProcessOptions ParseCommandSource(const Setting& source) {
  source.AllowKeys({"command", "every", "env", "timeout", "cursor"});
  const Setting command = source.Require("command");
  net::ProcessOptions options{.arguments = command.AsStrings(), .timeout = std::chrono::minutes(10)};
  if (options.arguments.empty()) command.Refuse("needs a program to run");
  if (command.is_scalar()) options.arguments.insert(options.arguments.begin(), {"sh", "-c"});
  for (const Setting& entry : source["env"].Entries()) options.environment[entry.key()] = entry.AsString();
  if (source["timeout"]) options.timeout = net::ParseInterval(source["timeout"]);
  const auto has_placeholder = [](const std::string& word) {
    return word.find(kCursorPlaceholder) != std::string::npos;
  };
  if (!source["cursor"] && std::any_of(options.arguments.begin(), options.arguments.end(), has_placeholder)) {
    command.Refuse("has {cursor}, so the source needs `cursor: {field: NAME, start: VALUE}`");
  }
  return options;
}

std::string LastWords(const net::ProcessOptions& command, const std::string& errors) {
  std::vector<std::string> lines = Split(Trim(net::HideSecrets(errors, command)), '\n');
  // The first line of a full buffer may start inside a secret, which would then not be recognised.
  if (errors.size() >= net::kErrorBytesKept && !lines.empty()) lines.erase(lines.begin());
  if (lines.size() > 4) lines.erase(lines.begin(), lines.end() - 4);
  const std::string text = Join(lines, " | ");
  return text.empty() ? "" : ": " + Shorten(text, 500);
}

class CommandSource final : public Source {
 public:
  explicit CommandSource(const Setting& source)
      : command_(ParseCommandSource(source)), cursor_(ParseCursor(source["cursor"])) {}

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    Increment increment(cursor_, context, intake);
    net::ProcessOptions command = command_;
    command.directory = AbsolutePath(context.folder);
    command.cancel = context.cancel;
    if (cursor_) {
      const std::string from = increment.From();
      for (std::string& argument : command.arguments)
        argument = ReplaceAll(argument, kCursorPlaceholder, from);
      command.environment["WEIR_CURSOR"] = from;
    }
    const net::ProcessResult result = net::RunProcess(command, nullptr, increment.output());
    if (!result.ok()) {
      const std::string how = result.timed_out ? "was stopped after " + FormatDuration(command.timeout)
                                               : fmt::format("exited with status {}", result.exit_code);
      Fail(ErrorCode::kUnavailable, "{} {}{}", command.arguments[0], how, LastWords(command_, result.errors));
    }
    return increment.Land("run");
  }

  std::optional<std::string> Check(const SourceContext& context) const override {
    const std::string& program = command_.arguments.at(0);
    const char* search_path = std::getenv("PATH");
    std::vector<std::string> folders = Split(search_path == nullptr ? "/usr/bin:/bin" : search_path, ':');
    if (program.find('/') != std::string::npos) folders = {AbsolutePath(context.folder)};
    for (const std::string& folder : folders) {
      const std::string path = JoinPath(folder.empty() ? "." : folder, program);
      if (access(path.c_str(), X_OK) == 0) return fmt::format("{} exists; the command was not run", path);
    }
    Fail(ErrorCode::kNotFound, "there is no program '{}' that Weir may run", program);
  }

  Duration default_every() const override { return std::chrono::hours(1); }

 private:
  const net::ProcessOptions command_;
  const std::optional<CursorOptions> cursor_;
};

const SourceRegistration kCommandSource(
    {.key = "command", .example = "[PROGRAM, ...]", .rank = 3, .make = [](const Setting& source) {
       return std::make_unique<CommandSource>(source);
     }});

}  // namespace
}  // namespace weir::sources
