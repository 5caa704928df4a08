#include "cli/output.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

void PrintSnooze(const Json& snooze, const Session& session) {
  PrintLine(SnoozeInWords(snooze));
  for (const Json& finding : snooze["findings"].items()) {
    PrintFinding(finding, "  ");
    if (!finding["over"].AsBool()) Say("            It goes on.");
  }
  if (!snooze["note"].is_null()) Say("Note: {}", snooze["note"].text());
  for (const Json& id : snooze["open_incidents"].items()) {
    Say("Incident {} stays open, since a snooze releases nothing: {}", id.text(),
        session.Command("weir incident show " + id.text()));
  }
}

void PrintSnoozes(const Json& result, const Session& session) {
  for (const Json& snooze : result["snoozes"].items()) PrintSnooze(snooze, session);
  if (result["snoozes"].items().empty()) Say("Nothing has been snoozed.");
}

const Argument kSnoozedFieldArgument{"FIELD", "Only this field and those below it"};

const CommandRegistration kSnoozeCommand({
    .words = "snooze",
    .help = "Lower a feed's or a field's new findings to info for a while: they hold and alert nothing",
    .arguments = {kFeedArgument,
                  kSnoozedFieldArgument,
                  {"--for", "How long, as in 14d"},
                  {"--until", "Or the date or time at which it ends"},
                  kReasonArgument},
    .run = CallAndPrint("snooze", PrintSnooze),
});

const CommandRegistration kUnsnoozeCommand({
    .words = "unsnooze",
    .help = "End a snooze now, and show what it hid",
    .arguments = {kFeedArgument, kSnoozedFieldArgument},
    .run = CallAndPrint("unsnooze", PrintSnooze),
});

const CommandRegistration kSnoozesCommand({
    .words = "snoozes",
    .help = "List snoozes, and what each hid",
    .arguments = {{"FEED", "Only this feed's"}},
    .run = CallAndPrint("snoozes", PrintSnoozes),
});

}  // namespace
}  // namespace weir::cli
