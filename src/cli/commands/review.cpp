#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

void PrintMarked(const Json& finding, const Session& session) {
  Say("Finding {} is marked as {}: {}", finding["id"].text(), finding["mark"].text(),
      finding["message"].text());
  if (finding["mark"].text() != "noise" || !finding["incident"].is_null()) return;
  Say("A mark changes no check. To hear less of this for a while: {}",
      session.Command(
          fmt::format("weir snooze {}{} --for 14d --reason TEXT", finding["feed"].text(),
                      finding["field"].is_null() ? "" : " " + ShellQuote(finding["field"].text()))));
}

void PrintObserved(const Json& observed) {
  PrintLine();
  Say("{}.", observed["verdict"].text());
  for (const Json& hold : observed["would_have_held"].items()) {
    const char* verdict = hold["right"].BoolOr(false) ? "right" : "a false alarm";
    Say("  {} from {}, for incident {} ({}): {}", Names(hold["products"]), hold["began"].text(),
        hold["incident"].text(), hold["right"].is_null() ? "not judged" : verdict, hold["summary"].text());
  }
  for (const Json& reason : observed["reasons"].items()) Say("  Not yet: {}", reason.text());
  if (!observed["learning"].items().empty())
    Say("  It is still learning {}, so more may hold later.", Names(observed["learning"]));
  if (observed["ready"].AsBool()) Say("  Next: set `mode: enforce` for it in the configuration.");
}

void PrintReview(const Json& result, const Session& /*session*/) {
  std::vector<std::vector<std::string>> rows = {
      {"FEED", "RIGHT", "INCIDENTS", "REAL", "FALSE", "WARNINGS", "USEFUL", "NOISE"}};
  for (const Json& feed : result["feeds"].items()) {
    std::vector<std::string>& row = rows.emplace_back();
    row = {feed["feed"].text(),
           feed["judged"].AsInt() == 0 ? "-" : feed["right"].text() + " of " + feed["judged"].text()};
    for (const char* tally : {"incidents", "warnings"}) {
      for (const char* count : {"total", "right", "wrong"}) row.push_back(feed[tally][count].text());
    }
  }
  PrintTable(rows);
  for (const Json& feed : result["feeds"].items()) {
    if (!feed["observed"].is_null()) PrintObserved(feed["observed"]);
  }
}

const CommandRegistration kMarkCommand({
    .words = "mark",
    .help = "Say whether a warning, or an incident's finding, was useful or noise",
    .arguments = {{"ID", "The finding", Argument::Type::kText, true},
                  {"AS", "useful or noise", Argument::Type::kText, true}},
    .run = CallAndPrint("mark", PrintMarked),
});

const CommandRegistration kReviewCommand({
    .words = "review",
    .help = "Show how often Weir was right about each feed, and whether an observed one is ready for enforce",
    .arguments = {{"FEED", "Only this feed"}},
    .run = CallAndPrint("review", PrintReview),
});

}  // namespace
}  // namespace weir::cli
