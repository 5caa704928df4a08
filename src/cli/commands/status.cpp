#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"

namespace weir::cli {
namespace {

std::string OrDash(const Json& value) { return value.text().empty() ? "-" : value.text(); }

std::string LearningNote(const Json& feed) {
  if (feed["learning"].items().empty()) return "ready";
  return "still learning: " + Join(feed["learning"].AsStrings(), ", ");
}

bool IsBehind(const Json& outside) {
  for (const char* part : {"sources", "gates", "write_back"}) {
    for (const Json& row : outside[part].items()) {
      if (!row["problem"].is_null() || !row["settled"].BoolOr(true)) return true;
    }
  }
  return false;
}

void PrintArchiveLines(const Json& archive) {
  if (archive.is_null()) return;
  const int64_t waiting = archive["waiting"].AsInt();
  Say("The archive {} has {}{}.", archive["url"].text(), Count(archive["objects"].AsInt(), "object"),
      waiting == 0 ? ", and lacks nothing that is in the log"
                   : fmt::format(", and has yet to get {}, the oldest from {}",
                                 Count(waiting, "batch", "batches"), archive["oldest_waiting"].text()));
  if (!archive["error"].is_null())
    Say("Archiving is failing: {}. `weir check` tries again.", archive["error"].text());
}

void PrintWorkers(const Json& status) {
  if (status["workers"].items().empty()) return;
  std::vector<std::vector<std::string>> rows = {{"WORKER", "HOST", "ADDRESS", "CONFIGURATION", "STATE"}};
  for (const Json& worker : status["workers"].items()) {
    rows.push_back({worker["id"].text(), worker["host"].text(), OrDash(worker["url"]),
                    worker["configuration"].text(),
                    ReplaceAll(worker["state"].text(), "_", " ") +
                        (worker["keeps_log"].AsBool() ? ", keeps the embedded log" : "")});
  }
  PrintTable(rows);
  PrintLine();
  if (!status["configuration_in_force"].AsBool())
    Say("The workers run another configuration than the one that this report follows.");
}

std::string DaysInWords(const Json& range) {
  const std::string days = range["first"] == range["last"]
                               ? range["first"].text()
                               : range["first"].text() + " to " + range["last"].text();
  return range["name"].is_null() ? days : fmt::format("{} ({})", days, range["name"].text());
}

void PrintForesight(const Json& status, const Session& session) {
  for (const Json& feed : status["feeds"].items()) {
    if (const Json& range = feed["calendar"].At(0); range["today"].BoolOr(false))
      Say("The calendar of {} excuses lateness and volume today: {}.", feed["name"].text(),
          DaysInWords(range));
  }
  for (const Json& snooze : status["snoozes"].items()) PrintLine(SnoozeInWords(snooze));
  for (const Json& expectation : status["expectations"].items()) PrintLine(ExpectationInWords(expectation));
  for (const Json& feed : status["observed"].items()) {
    if (!feed["reviewable"].AsBool()) continue;
    Say("{} has been observed for {}; `{}` says whether it is ready for enforce.", feed["feed"].text(),
        Count(feed["days"].AsInt(), "day"), session.Command("weir review " + feed["feed"].text()));
  }
}

void PrintStatus(const Json& status, const Session& session) {
  std::vector<std::vector<std::string>> rows = {{"PRODUCT", "GATE", "BACKLOG", "HAS THROUGH"}};
  for (const Json& product : status["products"].items()) {
    std::vector<std::string> inputs;
    for (const Json& input : product["inputs"].items()) {
      const Json& checkpoint = product["checkpoints"][input["feed"].text()];
      inputs.push_back(
          input["feed"].text() + ": " +
          (checkpoint.members().empty() ? OrDash(input["batch"]) : "up to " + OffsetsInWords(checkpoint)));
    }
    rows.push_back(
        {product["name"].text(),
         product["gate"].text() + (product["would_hold"].items().empty() ? "" : " (would be held)"),
         (product["backlog_at_least"].BoolOr(false) ? "at least " : "") + product["backlog"].text(),
         Join(inputs, ", ")});
  }
  PrintTable(rows);
  rows = {{"FEED", "MODE", "LAST BATCH", "BASELINE", "ARRIVES"}};
  for (const Json& feed : status["feeds"].items()) {
    rows.push_back({feed["name"].text(), feed["mode"].text(), OrDash(feed["last_batch"]["name"]),
                    LearningNote(feed), OrDash(ArrivalInWords(feed["knowledge"]))});
  }
  PrintLine();
  PrintTable(rows);
  PrintLine();
  PrintWorkers(status);
  for (const Json& feed : status["feeds"].items()) {
    if (!feed["stalled"].is_null()) Say("{}. `weir check` tries again.", feed["stalled"].text());
    if (!feed["late"].is_null()) Say("{}: {}.", feed["name"].text(), feed["late"].text());
    for (const Json& problem : feed["source_problems"].items())
      Say("{}: {}", feed["name"].text(), problem.text());
  }
  for (const Json& product : status["products"].items()) {
    if (product["sink_error"].is_null()) continue;
    Say("Delivery to {} is failing: {}. `weir check` tries again.", product["name"].text(),
        product["sink_error"].text());
  }
  for (const Json& topic : status["topics"].items()) {
    for (const Json& note : topic["notes"].items()) Say("{}.", note.text());
  }
  PrintForesight(status, session);
  PrintArchiveLines(status["archive"]);
  if (IsBehind(status["outside"])) Say("Lineage, an outside gate or DataHub is behind; see `weir outside`.");
  bool any_open = false;
  for (const Json& incident : status["incidents"].items()) {
    if (incident["state"].text() == "resolved") continue;
    any_open = true;
    PrintIncidentLines(incident, session);
  }
  if (!any_open) Say("No incident is open.");
}

void PrintGate(const Json& gate, const Session& session) {
  if (gate["open"].AsBool()) {
    Say("{} is open.", gate["name"].text());
  } else {
    Say("{} {}: {}.", gate["name"].text(), gate["gate"].text() == "held" ? "is held" : "should not run",
        Join(gate["reasons"].AsStrings(), "; "));
  }
  for (const Json& note : gate["notes"].items()) Say("Note: {}.", note.text());
  PrintNext(gate["next"], session);
}

void PrintFeed(const Json& feed, const Session&) {
  Say("{}: {} mode, {} in its baseline, {}", feed["name"].text(), feed["mode"].text(),
      Count(feed["baseline_batches"].AsInt(), "batch", "batches"), LearningNote(feed));
  for (const Json& range : feed["calendar"].items()) Say("Excused: {}", DaysInWords(range));
  std::vector<std::vector<std::string>> rows = {{"FIELD", "TYPES"}};
  for (const Json& field : feed["baseline"]["fields"].items())
    rows.push_back({field["path"].text(), Join(field["types"].AsStrings(), ", ")});
  PrintLine();
  PrintTable(rows);
  rows = {{"LATEST BATCHES", "ARRIVED", "RECORDS", "UNREADABLE"}};
  for (const Json& batch : feed["batches"].items()) {
    rows.push_back(
        {batch["name"].text(), batch["arrived"].text(), batch["records"].text(), batch["unreadable"].text()});
  }
  PrintLine();
  PrintTable(rows);
}

int RunAside(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  const bool export_records = given["records"].BoolOr(false);
  Session session(invocation);
  const Json limit = given["limit"].IntOr(export_records ? INT64_MAX : 100);
  const Json result = session.Call(
      "feed.aside", Json::Object({{"feed", given["feed"]}, {"stream", given["stream"]}, {"limit", limit}}));
  PrintResult(invocation, result, [&] {
    for (const Json& one : result["records"].items()) {
      const std::string record = one["record"].is_null() ? one["raw"].text() : one["record"].Dump();
      if (export_records) {
        PrintDocument((one["record"].is_null() ? one.Dump() : record) + "\n");
        continue;
      }
      Say("{}  {}:{}  {}", one["stream"].text(), one["batch"].text(), one["line"].text(),
          one["reason"].text());
      if (!record.empty()) Say("  {}", Shorten(record, 300));
      if (!one["delivered_to"].items().empty()) Say("  It still goes to {}.", Names(one["delivered_to"]));
    }
    if (export_records) return;
    for (const auto& [stream, count] : result["streams"].members())
      Say("{} holds {}.", stream, Count(count.AsInt(), "record"));
    if (result["streams"].members().empty()) Say("Nothing is set aside.");
  });
  return kExitFine;
}

void PrintFindingList(const Json& result, const Session&) {
  for (const Json& finding : result["findings"].items()) PrintFinding(finding);
  if (result["findings"].items().empty()) Say("No findings.");
}

void PrintAudit(const Json& result, const Session&) {
  std::vector<std::vector<std::string>> rows = {{"WHEN", "WHO", "INCIDENT", "WHAT"}};
  for (const Json& event : result["events"].items()) {
    rows.push_back(
        {event["at"].text(), OrDash(event["by"]), OrDash(event["incident"]), event["message"].text()});
  }
  PrintTable(rows);
}

const Argument kLimitArgument{"--limit", "How many at most", Argument::Type::kInteger};

const CommandRegistration kStatusCommand({
    .words = "status",
    .help = "Show gates, backlogs, feeds and open incidents",
    .run = CallAndPrint("status", PrintStatus),
});

const CommandRegistration kGateCommand({
    .words = "gate",
    .help = "Exit 0 if a product may run, else 1: a circuit breaker for Airflow, dbt or cron",
    .arguments = {{"PRODUCT", "The product", Argument::Type::kText, true},
                  {"--fresh", "Also require that each input was inspected this recently, as in 1d"}},
    .run = CallAndPrint("gate", PrintGate,
                        [](const Json& gate) { return gate["open"].AsBool() ? kExitFine : kExitNo; }),
});

const CommandRegistration kFeedShowCommand({
    .words = "feed show",
    .help = "Show a feed's fields and latest batches",
    .arguments = {kFeedArgument, kLimitArgument},
    .run = CallAndPrint("feed.show", PrintFeed),
});

const CommandRegistration kAsideCommand({
    .words = "aside",
    .help = "List the records that were set aside, with reasons",
    .arguments = {kFeedArgument,
                  {"STREAM", "Only this side stream: unreadable, strays, or one that a repair names"},
                  {"--records", "Print just the records, all of them, as JSON Lines", Argument::Type::kFlag},
                  kLimitArgument},
    .run = RunAside,
});

const CommandRegistration kFindingsCommand({
    .words = "findings",
    .help = "List findings of every severity, newest first",
    .arguments = {{"FEED", "Only this feed's"}, kLimitArgument},
    .run = CallAndPrint("findings", PrintFindingList),
});

const CommandRegistration kAuditCommand({
    .words = "audit",
    .help = "Show the audit trail",
    .arguments = {{"--after", "Start after this event's id"}, kLimitArgument},
    .run = CallAndPrint("audit", PrintAudit),
});

}  // namespace
}  // namespace weir::cli
