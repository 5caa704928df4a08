#include "service/backtest.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

void PrintBacktestIncident(const Json& incident) {
  const std::vector<std::string> held = incident["held"].AsStrings();
  Say("{}: an incident, {}", incident["batch"].text(),
      held.empty() ? "holding nothing" : "holding " + ListInWords(held));
  for (const Json& finding : incident["findings"].items()) Say("  {}", finding["message"].text());
  for (const Json& metric : incident["metrics"].items()) {
    if (metric["distortion_percent"].DoubleOr(0) != 0) Say("  {}", metric["message"].text());
  }
}

void PrintBacktest(const Json& result) {
  for (const Json& incident : result["incidents"].items()) PrintBacktestIncident(incident);
  for (const Json& warning : result["warnings"].items()) {
    Say("{}: a warning: {}", warning["batch"].text(), warning["message"].text());
  }
  if (result["alerts"].AsInt() > 0) PrintLine();
  Say("Over {} of {}, this configuration would have raised {} and {}.",
      Count(result["batches"].AsInt(), "batch", "batches"), result["feed"].text(),
      Count(result["incidents"].items().size(), "incident"),
      Count(result["warnings"].items().size(), "warning"));
  std::vector<std::vector<std::string>> rows = {{"PRODUCT", "HOLDS"}};
  for (const Json& product : result["products"].items())
    rows.push_back({product["name"].text(), product["holds"].text()});
  if (rows.size() > 1) PrintTable(rows);
  Say("Holds are counted as in enforce mode. Nothing was stored, delivered or sent.");
}

int RunBacktest(const Invocation& invocation) {
  if (!invocation.server.empty()) {
    Fail(ErrorCode::kInvalid,
         "backtest tries a configuration on this machine's files; name it with -c, not --server");
  }
  const service::Config config = service::LoadConfig(SystemFiles(), invocation.config_path);
  const Json result = service::Backtest(SystemFiles(), config, invocation.arguments["feed"].text(),
                                        invocation.arguments["path"].AsStrings());
  PrintResult(invocation, result, [&] { PrintBacktest(result); });
  return kExitFine;
}

const CommandRegistration kBacktestCommand({
    .words = "backtest",
    .help = "Show the holds and alerts that this weir.yaml would have caused over past files",
    .arguments = {{"FEED", "The feed", Argument::Type::kText, true},
                  {"PATH", "Past files or folders", Argument::Type::kList, true}},
    .run = RunBacktest,
});

}  // namespace
}  // namespace weir::cli
