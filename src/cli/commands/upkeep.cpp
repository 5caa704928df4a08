#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"
#include "cli/session.h"
#include "service/mend.h"
#include "service/state_upkeep.h"
#include "upkeep/backup.h"

namespace weir::cli {
namespace {

service::Config ConfigOnThisMachine(const Invocation& invocation) {
  if (!invocation.server.empty())
    Fail(ErrorCode::kInvalid, "run this where the state folder is, without --server");
  return service::LoadConfig(SystemFiles(), invocation.config_path);
}

int RunMoveControl(const Invocation& invocation) {
  const Json result = service::MoveControl(ConfigOnThisMachine(invocation));
  PrintResult(invocation, result, [&] {
    Say("Moved {} of control state to PostgreSQL. Feeds without `log: kafka` keep landing in this state "
        "folder.",
        Count(result["rows"].AsInt(), "row"));
    Say("Delete {} once all is well; it is no longer used.", result["old_file"].text());
    Say("Next: {}", Session(invocation).Command("weir serve"));
  });
  return kExitFine;
}

int RunBackup(const Invocation& invocation) {
  const std::string& folder = invocation.arguments["folder"].text();
  const Json result = upkeep::BackUp(service::SelfContainedState(ConfigOnThisMachine(invocation)),
                                     AbsolutePath(folder), SystemClock().Now());
  PrintResult(invocation, result, [&] {
    Say("Backed up the control state and {} to {}, and read them back.",
        Count(result["batches"].AsInt(), "batch", "batches"), folder);
    Say("Keep {} with it. To restore: {}", invocation.config_path,
        Session(invocation).Command("weir restore " + ShellQuote(folder)));
  });
  return kExitFine;
}

int RunRestore(const Invocation& invocation) {
  const Json result =
      upkeep::Restore(AbsolutePath(invocation.arguments["folder"].text()),
                      service::SelfContainedState(ConfigOnThisMachine(invocation)), SystemClock().Now(),
                      {.erased = invocation.arguments["with_erased"].BoolOr(false),
                       .tokens = invocation.arguments["with_tokens"].BoolOr(false)});
  PrintResult(invocation, result, [&] {
    Say("Restored {} as of {}, with {}.", result["path"].text(), result["at"].text(),
        Count(result["batches"].AsInt(), "batch", "batches"));
    for (const Json& erasure : result["erased_since"].items()) Say("Erase again: {}.", erasure.text());
    if (!result["knows_later_acts"].AsBool()) Say("Repeat any erasure that was made after that.");
    if (!result["revoked_tokens"].items().empty())
      Say("Revoked tokens: {}.", Names(result["revoked_tokens"]));
    Say("Send again what landed after that, under the same names and keys.");
    Say("Next: {}", Session(invocation).Command("weir status"));
  });
  return kExitFine;
}

int RunMend(const Invocation& invocation) {
  const Json result = service::MendFromBackup(ConfigOnThisMachine(invocation),
                                              AbsolutePath(invocation.arguments["folder"].text()));
  const auto& damaged = result["damaged"].items();
  PrintResult(invocation, result, [&] {
    Say("Read {}: {} mended, {} still damaged.", Count(result["checked"].AsInt(), "batch", "batches"),
        result["mended"].items().size(), damaged.size());
    for (const Json& batch : damaged)
      Say("  The backup has no sound copy of {} of {}.", batch["batch"].text(), batch["feed"].text());
    if (damaged.empty()) return;
    Say("Try another backup, or have the producer send each again: {}",
        Session(invocation).Command("weir ingest FEED FILE --name NEW_NAME --replaces BATCH"));
  });
  return damaged.empty() ? kExitFine : kExitNo;
}

void PrintErasureReceipt(const Json& receipt, const Session&) {
  Say("{} {} of the {} of {}, in {}.", receipt["dry_run"].AsBool() ? "Would erase" : "Erased",
      receipt["records"].text(), Count(receipt["searched"].AsInt(), "retained record"),
      receipt["feed"].text(), Count(std::ssize(receipt["batches"].items()), "batch", "batches"));
  if (const int64_t dropped = receipt["unreadable_dropped"].IntOr(0); dropped > 0) {
    Say("{} of those batches could not be written back, and went too.", Count(dropped, "unreadable record"));
  }
  Say("Copies that Weir cannot reach:");
  for (const Json& copy : receipt["unreached"].items()) Say("  {}", copy["message"].text());
}

const CommandRegistration kBackupCommand({
    .words = "backup",
    .help = "Copy the state as of one moment, also while the server runs",
    .arguments = {{"FOLDER", "A new folder", Argument::Type::kText, true}},
    .run = RunBackup,
});

const CommandRegistration kRestoreCommand({
    .words = "restore",
    .help = "Check a backup and make it the state folder, which must be missing or empty",
    .arguments = {{"FOLDER", "The backup", Argument::Type::kText, true},
                  {"--with-erased", "Go ahead although it has, or may have, records that were erased since",
                   Argument::Type::kFlag},
                  {"--with-tokens", "Keep the tokens of a copy, which cannot tell which were revoked since",
                   Argument::Type::kFlag}},
    .run = RunRestore,
});

const CommandRegistration kMoveControlCommand({
    .words = "move-control",
    .help = "Move the control state from the state folder into the PostgreSQL database under `control`",
    .run = RunMoveControl,
});

const CommandRegistration kMendCommand({
    .words = "mend",
    .help = "Check the log and take damaged batches from a backup, also while the server runs",
    .arguments = {{"FOLDER", "The backup", Argument::Type::kText, true}},
    .run = RunMend,
});

const CommandRegistration kEraseCommand({
    .words = "erase",
    .help = "Remove records from the log, side streams and stored samples, for good",
    .arguments = {{"FEED", "The feed", Argument::Type::kText, true},
                  {"--where", "A SQL condition, such as \"email = 'a@example.com'\"", Argument::Type::kText,
                   true},
                  {"--unreadable-with", "Also erase the unreadable records that contain this text"},
                  {"--reason", "For the audit trail, such as a ticket's number"},
                  {"--dry-run", "Only count", Argument::Type::kFlag}},
    .run = CallAndPrint("erase", PrintErasureReceipt),
});

}  // namespace
}  // namespace weir::cli
