#include "base/text.h"
#include "cli/output.h"
#include "cli/repair_file.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

void PrintExpectation(const Json& expectation, const Session& session) {
  PrintLine(ExpectationInWords(expectation));
  for (const Json& step : expectation["steps"].items()) Say("  step: {}", step.text());
  Say("  sha256 {}", expectation["sha256"].text());
  if (!expectation["note"].is_null()) Say("Note: {}.", expectation["note"].text());
  PrintDelivered(expectation);
  if (!expectation["next"].is_null() && !expectation["latest_deliveries"].is_null()) {
    Say("For the budget: the latest batch made up to {}.",
        Count(expectation["latest_deliveries"].AsInt(), "delivery", "deliveries"));
  }
  PrintNext(expectation["next"], session);
}

int RunExpect(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  Json arguments = Json::Object({{"feed", given["feed"]}, {"reason", given["reason"]}});
  AddRepairFile(arguments, given["file"].text());
  Session session(invocation);
  const Json expectation = session.Call("expect", arguments);
  PrintResult(invocation, expectation, [&] { PrintExpectation(expectation, session); });
  return kExitFine;
}

void PrintExpectations(const Json& result, const Session& session) {
  for (const Json& expectation : result["expectations"].items()) PrintExpectation(expectation, session);
  if (result["expectations"].items().empty()) Say("No change is expected.");
}

// Its bytes go to stdout alone, so that they can be saved and hashed.
void PrintExpectedRepair(const Json& expectation, const Session& /*session*/) {
  PrintVerbatim(expectation["text"].text());
  PrintNote(ExpectationInWords(expectation));
}

const Argument kExpectationArgument{"ID", "The expectation", Argument::Type::kText, true};

const CommandRegistration kExpectCommand({
    .words = "expect",
    .help = "Register the repair for an announced change, to be approved beforehand",
    .arguments = {kFeedArgument, {"FILE", "The repair", Argument::Type::kText, true}, kReasonArgument},
    .run = RunExpect,
});

const CommandRegistration kExpectationApproveCommand({
    .words = "expectation approve",
    .help = "Let an expected change's repair apply by itself, once it passes shadow",
    .arguments = {kExpectationArgument,
                  {"--sha256", "The whole digest of its repair", Argument::Type::kText, true},
                  {"--budget", "The most deliveries that the replay may make", Argument::Type::kInteger,
                   true}},
    .run = CallAndPrint("expectation.approve", PrintExpectation, ReportTrouble),
});

const CommandRegistration kExpectationWithdrawCommand({
    .words = "expectation withdraw",
    .help = "Stop expecting a change",
    .arguments = {kExpectationArgument, kReasonArgument},
    .run = CallAndPrint("expectation.withdraw", PrintExpectation),
});

const CommandRegistration kExpectationListCommand({
    .words = "expectation list",
    .help = "List expected changes",
    .arguments = {{"FEED", "Only this feed's"}},
    .run = CallAndPrint("expectation.list", PrintExpectations),
});

const CommandRegistration kExpectationShowCommand({
    .words = "expectation show",
    .help = "Print an expected change's repair file",
    .arguments = {kExpectationArgument},
    .run = CallAndPrint("expectation.show", PrintExpectedRepair),
});

}  // namespace
}  // namespace weir::cli
