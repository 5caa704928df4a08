#include "cli/reports/gate_output.h"

#include "base/error.h"
#include "cli/output.h"
#include "cli/reports/reports.h"
#include "cli/session.h"

namespace weir::cli {

std::optional<detect::Severity> FailOn(const Invocation& call) {
  const std::string name =
      call.arguments["fail_on"].is_null() ? "breaking" : call.arguments["fail_on"].text();
  const std::optional<detect::Severity> fail_on = detect::ParseSeverity(name);
  if (!fail_on && name != "never") {
    Fail(ErrorCode::kInvalid, "--fail-on must be breaking, warning, info or never, not '{}'", name);
  }
  return fail_on;
}

int FinishGate(const Invocation& call, std::string_view suite, const Json& result, const Json& findings,
               const std::function<void()>& print_text) {
  const std::optional<detect::Severity> fail_on = FailOn(call);
  if (call.format == "junit") {
    PrintDocument(JunitReport(Json::Object({{"findings", findings}}),
                              fail_on.value_or(detect::Severity::kBreaking), suite));
  } else if (call.format == "github") {
    PrintDocument(GithubReport(Json::Object({{"findings", findings}})));
  } else {
    PrintResult(call, result, print_text);
  }
  for (const Json& finding : findings.items()) {
    if (fail_on && detect::ParseSeverity(finding["severity"].text()) >= fail_on) return kExitNo;
  }
  return kExitFine;
}

}  // namespace weir::cli
