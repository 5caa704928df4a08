#include "cli/reference/reference.h"

#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

int PrintReference(const Invocation& invocation, const std::string& text) {
  PrintResult(invocation, Json::Object({{"text", text}}), [&] { PrintVerbatim(text); });
  return kExitFine;
}

const CommandRegistration kManualCommand({
    .words = "manual",
    .help = "Print the manual page, for `man -l -`",
    .run = [](const Invocation& invocation) { return PrintReference(invocation, ManualPage()); },
});

const CommandRegistration kCompletionsCommand({
    .words = "completions",
    .help = "Print a script that makes a shell complete Weir's commands and options",
    .arguments = {{"SHELL", "bash, zsh or fish", Argument::Type::kText, true}},
    .run =
        [](const Invocation& invocation) {
          return PrintReference(invocation, Completions(invocation.arguments["shell"].text()));
        },
});

}  // namespace
}  // namespace weir::cli
