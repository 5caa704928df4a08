#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

void PrintSelectors(const std::vector<std::string>& selectors) {
  if (!selectors.empty()) PrintLine(Join(selectors, " "));
}

void PrintExcluded(const Json& result, const Session& /*session*/) {
  std::vector<std::string> selectors = result["models"].AsStrings();
  for (const Json& other : result["others"].items()) selectors.push_back(other.text());
  PrintSelectors(selectors);
}

void PrintToRebuild(const Json& result, const Session& session) {
  for (const std::string& line : RebuildLines(result, session)) PrintNote(line);
  PrintSelectors(result["select"].AsStrings());
}

// A loader that fails has shut its models' gates, so the answer stands.
int FineDespiteTrouble(const Json& result) {
  ReportTrouble(result);
  return kExitFine;
}

const CommandRegistration kDbtExcludeCommand({
    .words = "dbt exclude",
    .help = "Print the models that must not run, for `dbt build --exclude`",
    .run = CallAndPrint("dbt.exclude", PrintExcluded, FineDespiteTrouble),
});

const CommandRegistration kDbtRebuildCommand({
    .words = "dbt rebuild",
    .help = "Print the models to build anew after an incident, for `dbt run --full-refresh --select`",
    .run = CallAndPrint("dbt.rebuild", PrintToRebuild, FineDespiteTrouble),
});

}  // namespace
}  // namespace weir::cli
