#include "cli/reports/gate_output.h"

#include "base/error.h"
#include "cli/output.h"
#include "cli/reports/reports.h"
#include "cli/session.h"

namespace weir::cli {

int FinishGate(const Invocation& call, std::string_view suite, const Json& result, const Json& findings,
               const std::function<void()>& print_text) {
  const Json& chosen = call.arguments["fail_on"];
  const auto fail_on = detect::ParseSeverity(chosen.is_null() ? "breaking" : chosen.text());
  if (!fail_on)
    Fail(ErrorCode::kInvalid, "--fail-on takes breaking, warning or info, not \"{}\"", chosen.text());
  if (call.format == "junit") {
    PrintVerbatim(JunitReport(Json::Object({{"findings", findings}}), *fail_on, suite));
  } else if (call.format == "github") {
    PrintVerbatim(GithubReport(Json::Object({{"findings", findings}})));
  } else {
    PrintResult(call, result, print_text);
  }
  for (const Json& finding : findings.items()) {
    if (detect::ParseSeverity(finding["severity"].text()) >= fail_on) return kExitNo;
  }
  return kExitFine;
}

}  // namespace weir::cli
