#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/repair_file.h"
#include "cli/sentences.h"
#include "record/batch_files.h"

namespace weir::cli {
namespace {

int RunDraft(const Invocation& invocation) {
  const std::string& output = invocation.arguments["output"].text();
  Session session(invocation);
  Json draft = session.Call("repair.draft", Json::Object({{"id", invocation.arguments["id"]}}));
  const bool to_file = !output.empty() && output != "-";
  if (to_file) {
    WriteFile(SystemFiles(), output, draft["text"].text());
    draft.Set("file", output);
  }
  PrintResult(invocation, draft, [&] {
    if (!to_file) return PrintVerbatim(draft["text"].text());
    const std::string& id = draft["incident"].text();
    const std::string test = fmt::format("weir repair test {} {}", id, ShellQuote(output));
    const int64_t steps = draft["steps"].AsInt();
    Say("Wrote {} with {}.{}", output, Count(steps, "step"), steps > 0 ? " Read it before you test it." : "");
    for (const Json& why : draft["unrepaired"].items()) Say("  Not repaired: {}", why.text());
    if (steps > 0) return PrintNext(test, session);
    Say("If you write the steps yourself: {}", session.Command(test));
    Say("If the change is fine as it is: {}",
        session.Command(fmt::format("weir accept {} --reason TEXT [--once]", id)));
    PrintNext(draft["resend"], session);
  });
  return kExitFine;
}

// The file may be a repair, which goes with the programs that it names, or a resend, which has landed
// already and goes by its digest.
Json ShadowArguments(const Json& id, const std::string& path) {
  constexpr uint64_t kLargestRepair = 4 << 20;
  FileSystem& files = SystemFiles();
  Json arguments = Json::Object({{"id", id}});
  const bool is_data = record::Stem(BaseName(path)) != BaseName(path) && !path.ends_with(".yaml") &&
                       !path.ends_with(".yml") && !path.ends_with(".json");
  if (is_data || files.Stat(path).value_or(FileInfo()).size > kLargestRepair) {
    arguments.Set("sha256", Sha256Hex(*OpenSource(files, path)));
    return arguments;
  }
  AddRepairFile(arguments, path);
  arguments.Set("sha256", Sha256Hex(arguments["text"].text()));
  return arguments;
}

int RunShadow(const Invocation& invocation) {
  Session session(invocation);
  const Json report = session.Call(
      "repair.test", ShadowArguments(invocation.arguments["id"], invocation.arguments["file"].text()));
  PrintResult(invocation, report, [&] { PrintShadow(report, session); });
  return report["passed"].AsBool() ? kExitFine : kExitNo;
}

// What a table's row has no room for.
std::vector<std::string> NotesOnRepair(const Json& repair, const Session& session) {
  const std::string& id = repair["id"].text();
  std::vector<std::string> notes;
  if (!repair["ended_because"].is_null())
    notes.push_back(fmt::format("Repair {} has ended: {}", id, repair["ended_because"].text()));
  if (!repair["idle_since"].is_null())
    notes.push_back(
        fmt::format("Repair {} has had nothing to change since {}.", id, repair["idle_since"].text()));
  if (repair["can_retire"].BoolOr(false)) {
    notes.push_back(fmt::format("No product needs repair {} any more, so it can be retired: {}", id,
                                session.Command("weir repair retire " + id)));
  } else if (repair["needed_by"].items().empty() && !repair["needed_by_settings"].items().empty()) {
    notes.push_back(
        fmt::format("No product needs repair {} any more. Before you retire it, give these settings of {} "
                    "the new name: {}",
                    id, repair["feed"].text(), Names(repair["needed_by_settings"])));
  }
  return notes;
}

// Its bytes go to stdout alone, so that they can be saved and hashed.
void PrintRepairFile(const Json& repair, const Session& session) {
  PrintVerbatim(repair["text"].text());
  if (!repair["needed_by"].items().empty())
    PrintNote(fmt::format("Repair {} is needed by {}.", repair["id"].text(), Names(repair["needed_by"])));
  for (const std::string& note : NotesOnRepair(repair, session)) PrintNote(note);
}

void PrintRepairList(const Json& result, const Session& session) {
  if (result["repairs"].items().empty()) return Say("No repair has been approved.");
  std::vector<std::vector<std::string>> rows = {
      {"ID", "FEED", "SHA-256", "STATUS", "COVERS", "NEEDED BY", "APPROVED BY", "STEPS"}};
  for (const Json& repair : result["repairs"].items()) {
    rows.push_back({repair["id"].text(), repair["feed"].text(), repair["sha256"].text().substr(0, 12),
                    repair["status"].text(), repair["from"].text() + ".." + repair["through"].text(),
                    repair["needed_by"].items().empty() ? "-" : Names(repair["needed_by"]),
                    repair["approved_by"].text(), Shorten(Join(repair["steps"].AsStrings(), "; "), 80)});
  }
  PrintTable(rows);
  for (const Json& repair : result["repairs"].items()) {
    for (const std::string& note : NotesOnRepair(repair, session)) PrintLine(note);
  }
}

void PrintRepairChange(const Json& result, const Session& session) {
  if (result["status"].text() == "retired") {
    Say("Repair {} is retired. Replays of {}..{} still use it.", result["id"].text(), result["from"].text(),
        result["through"].text());
  } else {
    Say("Repair {} is rolled back.", result["id"].text());
  }
  if (!result["already_delivered"].items().empty()) {
    Say("These already have batches that it covered: {}. Once the incident is settled, `weir replay PRODUCT "
        "--from {}` corrects them.",
        Names(result["already_delivered"]), ShellQuote(result["from"].text()));
  }
  for (const Json& incident : result["incidents"].items()) PrintIncidentLines(incident, session);
}

void PrintReplayed(const Json& result, const Session& session) {
  Say("Delivered {} to {} again, as generation {}.", Count(result["replayed"].AsInt(), "record"),
      result["name"].text(), result["generation"].text());
  if (result["gate"].text() == "held")
    Say("It stopped before records that are known to be bad, and is held.");
  PrintNext(result["next"], session);
}

const Argument kRepairArgument{"REPAIR", "Its id, or its SHA-256 or the first eight digits of that",
                               Argument::Type::kText, true};

const CommandRegistration kRepairDraftCommand({
    .words = "repair draft",
    .help = "Write the likely repair for an incident",
    .arguments = {{"ID", "The incident", Argument::Type::kText, true},
                  {"-o,--output", "The file to write; by default it is printed"}},
    .run = RunDraft,
});

const CommandRegistration kRepairTestCommand({
    .words = "repair test",
    .help = "Run a repair, or a landed resend, over the backlog in shadow",
    .arguments = {{"ID", "The incident", Argument::Type::kText, true},
                  {"FILE", "The repair or the resend", Argument::Type::kText, true}},
    .run = RunShadow,
});

const CommandRegistration kRepairListCommand({
    .words = "repair list",
    .help = "List approved repairs, in the order they apply, and who still needs each",
    .arguments = {{"FEED", "Only this feed's"}},
    .run = CallAndPrint("repair.list", PrintRepairList),
});

const CommandRegistration kRepairShowCommand({
    .words = "repair show",
    .help = "Print an approved repair's file",
    .arguments = {kRepairArgument},
    .run = CallAndPrint("repair.show", PrintRepairFile),
});

const CommandRegistration kRepairRetireCommand({
    .words = "repair retire",
    .help = "Stop applying a repair to new batches",
    .arguments = {kRepairArgument, {"--after", "The last batch that it still covers; by default the latest"}},
    .run = CallAndPrint("repair.retire", PrintRepairChange, ReportTrouble),
});

const CommandRegistration kRepairRollbackCommand({
    .words = "repair rollback",
    .help = "Take a repair back altogether, and reopen its incident",
    .arguments = {kRepairArgument, kReasonArgument},
    .run = CallAndPrint("repair.rollback", PrintRepairChange, ReportTrouble),
});

const CommandRegistration kReplayCommand({
    .words = "replay",
    .help = "Deliver history to a product again, repaired, under a new generation",
    .arguments = {{"PRODUCT", "The product", Argument::Type::kText, true},
                  {"--from", "`start`, a batch's name or an RFC 3339 time", Argument::Type::kText, true},
                  {"--append", "Go ahead although the sink only adds rows, as a table without `key` does",
                   Argument::Type::kFlag}},
    .run = CallAndPrint("replay", PrintReplayed,
                        [](const Json& result) {
                          return std::max<int>(ReportTrouble(result),
                                               result["gate"].text() == "held" ? kExitNo : kExitFine);
                        }),
});

}  // namespace
}  // namespace weir::cli
