#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

void PrintAcknowledged(const Json& incident, const Session& session) {
  Say("Incident {} {} acknowledged, so its reminders have stopped. Still held: {}.", incident["id"].text(),
      incident["repeated"].AsBool() ? "was already" : "is", Names(incident["held"]));
  PrintNext(incident["next"], session);
}

// Records go to stdout and all else to stderr, so that the output can be piped into a loader.
void PrintPage(const Json& page, const Session& session) {
  for (const Json& batch : page["batches"].items()) {
    for (const Json& record : batch["records"].items()) PrintDocument(record.Dump() + "\n");
  }
  const std::string& product = page["product"].text();
  if (page["ack"].is_null())
    return PrintNote(fmt::format("Nothing to take; the gate of {} is {}.", product, page["gate"].text()));
  PrintNote(fmt::format("{}. Once stored: {}", Count(page["records"].AsInt(), "record"),
                        session.Command(fmt::format("weir ack {} {}", product, page["ack"].text()))));
}

void PrintDiagnosis(const Json& result, const Session& /*session*/) {
  std::vector<std::vector<std::string>> rows = {{"RESULT", "CHECK", "DETAIL"}};
  int64_t failed = 0;
  for (const Json& check : result["checks"].items()) {
    const bool bad = check["result"].text() == "failed";
    failed += bad ? 1 : 0;
    rows.push_back(
        {bad ? "FAILED" : check["result"].text(), check["subject"].text(), check["message"].text()});
  }
  PrintTable(rows);
  Say("{} failed.", failed == 0 ? "No check" : Count(failed, "check"));
}

const CommandRegistration kIncidentAckCommand({
    .words = "incident ack",
    .help = "Say that you are on it. This stops reminders and releases nothing",
    .arguments = {{"ID", "The incident", Argument::Type::kText, true},
                  {"--note", "For the incident's thread"}},
    .run = CallAndPrint("incident.ack", PrintAcknowledged),
});

const CommandRegistration kPullCommand({
    .words = "pull",
    .help = "Print the next records of a product that is pulled",
    .arguments = {{"PRODUCT", "The product", Argument::Type::kText, true},
                  {"--limit", "The most records", Argument::Type::kInteger}},
    .run = CallAndPrint("pull", PrintPage),
});

const CommandRegistration kAckCommand({
    .words = "ack",
    .help = "Move a pulled product's checkpoint past a page",
    .arguments = {{"PRODUCT", "The product", Argument::Type::kText, true},
                  {"ACK", "As `weir pull` gave it", Argument::Type::kText, true}},
    .run = CallAndPrint("ack",
                        [](const Json& result, const Session&) {
                          Say("Acknowledged {}.", Count(result["records"].AsInt(), "record"));
                        }),
});

const CommandRegistration kDoctorCommand({
    .words = "doctor",
    .help = "Check the configuration, each connection, and that alerts would reach someone",
    .arguments = {{"--send-test", "Send every destination a test alert", Argument::Type::kFlag}},
    .run = CallAndPrint("doctor", PrintDiagnosis,
                        [](const Json& result) { return result["healthy"].AsBool() ? kExitFine : kExitNo; }),
});

}  // namespace
}  // namespace weir::cli
