#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/sentences.h"
#include "cli/topics.h"
#include "report/escapes.h"
#include "report/uncorrected.h"

namespace weir::cli {
namespace {

void PrintHeading(std::string_view heading) {
  PrintLine();
  PrintLine(heading);
}

void PrintIncidentList(const Json& result, const Session& session) {
  if (result["incidents"].items().empty()) return Say("No incidents.");
  std::vector<std::vector<std::string>> rows = {{"ID", "STATE", "FEED", "BEGAN", "HELD", "WHAT"}};
  std::string first_open;
  for (const Json& incident : result["incidents"].items()) {
    rows.push_back({incident["id"].text(), StateInWords(incident), incident["feed"].text(),
                    incident["began"].text(), std::to_string(incident["held"].items().size()),
                    Shorten(incident["summary"].text(), 100)});
    if (first_open.empty() && incident["state"].text() != "resolved") first_open = incident["id"].text();
  }
  PrintTable(rows);
  if (!first_open.empty()) PrintNext("weir incident show " + first_open, session);
}

void PrintEscapes(const Json& products, const Session& session, std::string_view indent = {}) {
  for (const Json& product : products.items()) {
    Say("{}{} got {}.{}", indent, product["product"].text(), report::Escapes::From(product).InWords(),
        product["next"].is_null()
            ? ""
            : " To deliver them again, corrected: " + session.Command(product["next"].text()));
  }
}

void PrintUncorrected(const Json& incident, const Session& session, std::string_view indent = {}) {
  for (const std::string& line : RebuildLines(incident["rebuilds"], session)) Say("{}{}", indent, line);
  if (const std::vector<std::string> select = incident["rebuilds"]["select"].AsStrings(); !select.empty())
    Say("{}The models that depend on that wait for: dbt run --full-refresh --select {}", indent,
        Join(select, " "));
  if (incident["uncorrected"].items().empty()) return;
  Say("{}`weir gate` says no for {}, which may have uncorrected records. Once they are corrected by other "
      "means than a replay, or if they do not matter: {}",
      indent, Names(incident["uncorrected"]), session.Command(report::DismissCommand(incident["id"].text())));
}

void PrintEscaped(const Json& result, const Session& session) {
  for (const Json& record : result["records"].items())
    Say("{}  {}:{}", record["product"].text(), record["batch"].text(), record["line"].text());
  PrintEscapes(result["products"], session);
  if (result["products"].items().empty()) Say("No product that uses what changed got a changed record.");
  if (!result["complete"].AsBool())
    Say("Not all are listed: there are more than --limit, or a batch has left the log.");
}

void PrintHoldsOf(const Json& incident) {
  PrintHeading("Products");
  for (const Json& hold : incident["holds"].items()) {
    const std::string owner = hold["owner"].is_null() ? "" : fmt::format(" ({})", hold["owner"].text());
    Say("  {}{} {} because {}", hold["product"].text(), owner,
        hold["enforced"].AsBool() ? "is held" : "would be held, but for observe mode,",
        hold["reason"].text());
    for (const Json::Member& feed : hold["offsets"].members())
      Say("    its hold point in {} is at {}", feed.key, OffsetsInWords(feed.value));
  }
  PrintRunning(incident);
}

void PrintMetricsOf(const Json& incident) {
  if (!incident["metrics"].items().empty()) PrintHeading("Metrics");
  for (const Json& metric : incident["metrics"].items()) {
    Say("  {}", metric["message"].text());
  }
}

void PrintRestOfApproval(const Json& approval) {
  std::vector<std::string> others;
  for (const Json& other : approval["also_holding"].items()) others.push_back(other["id"].text());
  if (!others.empty()) {
    Say("The other {} of the backlog were left to incident {}.",
        approval["backlog"].AsInt() - approval["replayed"].AsInt(), ListInWords(others));
  }
  if (const int64_t later = approval["later"].IntOr(0); later > 0)
    Say("{} landed after the shadow run, and follow outside the budget.",
        Count(later, "more delivery", "more deliveries"));
}

int RunExport(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  Json page =
      Session(invocation)
          .Call("incident.export", Json::Object({{"id", given["id"]}, {"unmasked", given["unmasked"]}}));
  const std::string& output = given["output"].text();
  const bool to_file = !output.empty() && output != "-";
  if (to_file) WriteFile(SystemFiles(), output, page["html"].text());
  PrintResult(invocation, page, [&] {
    if (!to_file) return PrintVerbatim(page["html"].text());
    Say("Wrote {}. {}", output,
        page["masked"].AsBool() ? "Its values are masked, as in alerts; --unmasked shows them."
                                : "It has real values, except those of sensitive fields.");
  });
  return kExitFine;
}

void PrintIncident(const Json& incident, const Session& session) {
  const std::string& id = incident["id"].text();
  Say("Incident {} on {} is {}: {}.", id, incident["feed"].text(), StateInWords(incident),
      incident["summary"].text());
  if (!incident["began"].is_null()) {
    Say("It began in {} and was last seen in {}{}.", incident["began"].text(), incident["last_seen"].text(),
        incident["change_ended"].AsBool() ? "; the change has ended" : "");
  }
  std::vector<std::string> first_bad;
  for (const auto& [partition, offset] : incident["first_bad"].members())
    first_bad.push_back(fmt::format("{} in partition {}", offset.text(), partition));
  if (!first_bad.empty()) Say("The first bad offset is {}.", ListInWords(first_bad));
  if (!incident["findings"].items().empty()) PrintHeading("Findings");
  for (const Json& finding : incident["findings"].items()) PrintFinding(finding, "  ");
  PrintHoldsOf(incident);
  if (!incident["escapes"].items().empty())
    PrintHeading(fmt::format("Got out (`{}` lists them)", session.Command("weir incident escaped " + id)));
  PrintEscapes(incident["escapes"], session, "  ");
  PrintUncorrected(incident, session, "  ");
  if (const Json& groups = incident["consumer_groups"]; !groups.is_null()) {
    PrintHeading(groups["at"].is_null() ? "Consumer groups"
                                        : fmt::format("Consumer groups at {} (`{}` looks again)",
                                                      groups["at"].text(), session.Command("weir groups")));
    PrintRewinds(groups);
  }
  PrintMetricsOf(incident);
  if (const Json& shadow = incident["shadow"]; !shadow["evidence"].items().empty()) {
    PrintHeading(fmt::format("Shadow {} for {:.12}", shadow["passed"].AsBool() ? "passed" : "failed",
                             shadow["sha256"].text()));
    PrintEvidence(shadow);
  }
  PrintRestOfApproval(incident["approval"]);
  PrintHeading("Audit trail");
  std::vector<std::vector<std::string>> rows;
  for (const Json& event : incident["audit"].items()) {
    rows.push_back(
        {event["at"].text(), event["by"].is_null() ? "weir" : event["by"].text(), event["message"].text()});
  }
  PrintTable(rows, "  ");
  if (incident["next"].is_null()) return;
  PrintLine();
  if (incident["state"].text() != "replaying") {
    Say("If the change is fine as it is: {}",
        session.Command(fmt::format("weir accept {} --reason TEXT [--once]", id)));
  }
  PrintNext(incident["next"], session);
}

void PrintSamples(const Json& samples, const Session&) {
  for (const char* side : {"before", "after", "repaired"}) {
    for (const Json& sample : samples[side].items()) {
      Say("{:<{}}  {}:{}  {}", side, samples["repaired"].items().empty() ? 6 : 8, sample["batch"].text(),
          sample["line"].text(),
          sample["aside"].is_null() ? sample["record"].Dump() : "set aside in " + sample["aside"].text());
    }
  }
}

void PrintReleased(const Json& result, const Session& session) {
  const std::string& state = result["state"].text();
  if (result["was_resolved"].BoolOr(false)) {
    Say("Incident {} was resolved already, so there is nothing to resume.", result["id"].text());
  } else {
    Say("Replayed {}. Incident {} is {}{}.", Count(result["replayed"].AsInt(), "delivery", "deliveries"),
        result["id"].text(), state, state == "resolved" ? "; counts and digests match the approval" : "");
  }
  PrintRestOfApproval(result["approval"]);
  PrintDelivered(result);
  for (const Json& product : result["approval"]["already_delivered"].items()) {
    Say("{} has the original. To give it the resend: {}", product.text(),
        session.Command(
            fmt::format("weir replay {} --from {}", product.text(), ShellQuote(result["began"].text()))));
  }
  PrintEscapes(result["escapes"], session);
  PrintUncorrected(result, session);
  if (state == "contained") return PrintIncidentLines(result, session);
  for (const Json& other : result["other_incidents"].items()) PrintIncidentLines(other, session);
  PrintNext(result["next"], session);
}

void PrintAccepted(const Json& result, const Session& session) {
  Say("Incident {} is {}: accepted {}. Released: {}.", result["id"].text(), result["state"].text(),
      control::HowAccepted(result["resolution"].text() == "accepted_once", result["false_alarm"].AsBool()),
      Names(result["released"]));
  PrintDelivered(result);
  PrintUncorrected(result, session);
  for (const Json& rule : result["broken_rules"].items()) {
    Say("The rule {} still stands. If it no longer holds, change it in the configuration.", rule.text());
  }
  for (const Json& gone : result["gone"].items()) {
    Say("`{}` is gone for good. It was used by:", gone["field"].text());
    Say("  products: {}", Names(gone["products"]));
    Say("  rules:    {}", Names(gone["rules"]));
    Say("  metrics:  {}{}", Names(gone["metrics"]),
        gone["metrics"].items().empty() ? "" : " (each is marked with a break here)");
  }
  for (const Json& other : result["other_incidents"].items()) PrintIncidentLines(other, session);
}

void PrintDismissed(const Json& result, const Session&) {
  Say("Incident {} no longer shuts the gate of {}.", result["id"].text(), Names(result["dismissed"]));
}

const Argument kIncidentArgument{"ID", "The incident", Argument::Type::kText, true};

const CommandRegistration kIncidentListCommand({
    .words = "incident list",
    .help = "List incidents",
    .arguments = {{"--open", "Only those not resolved", Argument::Type::kFlag},
                  {"--limit", "Only the latest so many", Argument::Type::kInteger}},
    .run = CallAndPrint("incident.list", PrintIncidentList),
});

const CommandRegistration kIncidentShowCommand({
    .words = "incident show",
    .help = "Show what changed, who is held, and the audit trail",
    .arguments = {kIncidentArgument},
    .run = CallAndPrint("incident.show", PrintIncident),
});

const CommandRegistration kIncidentSamplesCommand({
    .words = "incident samples",
    .help = "Show records from before and after the change",
    .arguments = {kIncidentArgument, {"--limit", "How many of each", Argument::Type::kInteger}},
    .run = CallAndPrint("incident.samples", PrintSamples),
});

const CommandRegistration kIncidentEscapedCommand({
    .words = "incident escaped",
    .help = "List the changed records that products got",
    .arguments = {kIncidentArgument, {"--limit", "How many at most", Argument::Type::kInteger}},
    .run = CallAndPrint("incident.escaped", PrintEscaped),
});

const CommandRegistration kIncidentExportCommand({
    .words = "incident export",
    .help = "Write one self-contained page for the vendor or the post-mortem",
    .arguments = {kIncidentArgument,
                  {"-o,--output", "The HTML file to write; by default it is printed"},
                  {"--unmasked", "Show real values, except those of sensitive fields",
                   Argument::Type::kFlag}},
    .run = RunExport,
});

const CommandRegistration kIncidentDismissCommand({
    .words = "incident dismiss",
    .help = "Say that the changed records which products got are corrected, or do not matter",
    .arguments = {kIncidentArgument,
                  {"PRODUCT", "Only this product; without it, all whose gates are shut for that"},
                  kReasonArgument},
    .run = CallAndPrint("incident.dismiss", PrintDismissed),
});

const CommandRegistration kIncidentContainCommand({
    .words = "incident contain",
    .help = "Open an incident by hand, holding the users of a field from now on",
    .arguments = {kFeedArgument,
                  {"FIELD", "The field in doubt; without it, every reader is held"},
                  {"--reason", "Why", Argument::Type::kText, true}},
    .run = CallAndPrint("incident.contain", PrintIncidentLines),
});

const CommandRegistration kApproveCommand({
    .words = "approve",
    .help = "Promote what passed shadow, replay the backlog, verify it and resolve",
    .arguments = {kIncidentArgument,
                  {"--sha256", "The whole digest of the file that passed", Argument::Type::kText, true},
                  {"--budget", "The most deliveries that the replay may make", Argument::Type::kInteger,
                   true},
                  {"--no-replay", "Return once it is approved; `weir resume`, or the next delivery, replays",
                   Argument::Type::kFlag}},
    .run = CallAndPrint("approve", PrintReleased, ReportTrouble),
});

const CommandRegistration kResumeCommand({
    .words = "resume",
    .help = "Finish an approved replay that was interrupted",
    .arguments = {kIncidentArgument},
    .run = CallAndPrint("resume", PrintReleased, ReportTrouble),
});

const CommandRegistration kAcceptCommand({
    .words = "accept",
    .help = "Release without a repair: the change is the new normal, or the alarm was false",
    .arguments = {kIncidentArgument,
                  kReasonArgument,
                  {"--once", "Let the held data through and learn nothing from it", Argument::Type::kFlag},
                  {"--false-alarm", "Count the hold as false", Argument::Type::kFlag}},
    .run = CallAndPrint("accept", PrintAccepted, ReportTrouble),
});

}  // namespace
}  // namespace weir::cli
