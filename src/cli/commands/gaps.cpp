#include "cli/output.h"
#include "cli/sentences.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

void PrintGaps(const Json& result, const Session& session) {
  for (const Json& gap : result["gaps"].items()) Say("{}.", gap["message"].text());
  const std::string& feed = result["feed"].text();
  if (result["dry_run"].AsBool())
    return PrintNext(fmt::format("weir skip-gap {} --reason TEXT", feed), session);
  Say("{} goes on with all that Kafka still has. The audit trail names what was skipped.", feed);
  PrintDelivered(result);
}

const CommandRegistration kSkipGapCommand({
    .words = "skip-gap",
    .help = "Go on without the messages that a feed's Kafka topic has lost",
    .arguments = {{"FEED", "The feed", Argument::Type::kText, true},
                  {"--reason", "For the audit trail"},
                  {"--dry-run", "Only say what is lost", Argument::Type::kFlag}},
    .run = CallAndPrint("skip_gap", PrintGaps, ReportTrouble),
});

}  // namespace
}  // namespace weir::cli
