#pragma once

#include <functional>

#include "cli/command.h"
#include "detect/finding.h"

namespace weir::cli {

// The least severity that fails the command. Nothing for `--fail-on never`.
std::optional<detect::Severity> FailOn(const Invocation& call);

// Ends a command that gates a build. Prints `result` as JSON or through `print_text`, or `findings` for
// a CI system, and returns the exit status that --fail-on asks for.
int FinishGate(const Invocation& call, std::string_view suite, const Json& result, const Json& findings,
               const std::function<void()>& print_text);

}  // namespace weir::cli
