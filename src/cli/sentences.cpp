#include "cli/sentences.h"

#include "base/text.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr size_t kRecordBytesShown = 600;

void PrintRepairEffect(const Json& report) {
  for (const Json& step : report["steps"].items()) Say("  step: {}", step.text());
  if (report["records"].is_null()) return;
  std::string line = fmt::format("  It changes {} of {}", report["changed"].text(),
                                 Count(report["records"].AsInt(), "record"));
  for (const auto& [stream, count] : report["aside"].members())
    line += fmt::format(", and sets {} aside in {}", count.text(), stream);
  Say("{}.", line);
  for (const Json& sample : report["samples"].items()) {
    Say("  {}:{}", sample["batch"].text(), sample["line"].text());
    Say("    before  {}", Shorten(sample["before"].Dump(), kRecordBytesShown));
    Say("    after   {}", Shorten(sample["after"].Dump(), kRecordBytesShown));
  }
}

void PrintResendEffect(const Json& report) {
  for (const Json& resend : report["resends"].items()) {
    const std::string& first = resend["replaces_from"].text();
    const std::string& last = resend["replaces_through"].text();
    Say("  {} ({:.12}) replaces {}", resend["batch"].text(), resend["sha256"].text(),
        first == last ? first : first + ".." + last);
  }
  if (!report["already_delivered"].items().empty()) {
    Say("  These have the original already, and get the resend only by `weir replay`: {}",
        Names(report["already_delivered"]));
  }
}

}  // namespace

std::string Names(const Json& names) {
  return names.items().empty() ? "none" : ListInWords(names.AsStrings());
}

void PrintNext(const Json& command, const Session& session) {
  if (!command.text().empty()) Say("Next: {}", session.Command(command.text()));
}

void PrintIncidentLines(const Json& incident, const Session& session) {
  Say("Incident {} on {} is {}: {}.", incident["id"].text(), incident["feed"].text(),
      ReplaceAll(incident["state"].text(), "_", " "), incident["summary"].text());
  if (incident["change_ended"].BoolOr(false))
    Say("  The feed is back to normal; the changed batches still wait.");
  if (!incident["would_hold"].items().empty())
    Say("  Would be held, but for observe mode: {}", Names(incident["would_hold"]));
  Say("  Held:    {}", Names(incident["held"]));
  Say("  Running: {}", Names(incident["running"]));
  PrintNext(incident["next"], session);
}

void PrintDelivered(const Json& result) {
  std::vector<std::string> parts;
  for (const auto& [product, records] : result["delivered"].members())
    parts.push_back(fmt::format("{} to {}", records.text(), product));
  if (!parts.empty()) Say("Delivered {}.", ListInWords(parts));
}

int ReportTrouble(const Json& result) {
  int status = kExitFine;
  for (const Json& warning : result["warnings"].items()) PrintNote("weir: warning: " + warning.text());
  for (const Json& failure : result["failures"].items()) {
    PrintNote(
        fmt::format("weir: delivery to {} failed: {}. Its records wait in the log; `weir check` tries again",
                    failure["product"].text(), failure["error"].text()));
    if (failure["local"].AsBool()) status = kExitCouldNotRun;
  }
  if (result["stalled"].is_null()) return status;
  PrintNote(fmt::format("weir: {}. `weir check` tries again", result["stalled"].text()));
  return kExitCouldNotRun;
}

void PrintShadow(const Json& report, const Session& session) {
  const bool passed = report["passed"].AsBool();
  Say("Shadow {} for the {} on incident {}, over {}. Nothing was delivered.", passed ? "passed" : "FAILED",
      report["kind"].text(), report["incident"].text(), Count(report["batches"].AsInt(), "batch", "batches"));
  PrintRepairEffect(report);
  PrintResendEffect(report);
  for (const Json& problem : report["problems"].items()) Say("  problem: {}", problem.text());
  if (!passed) {
    const std::string& id = report["incident"].text();
    Say("If the change is fine as it is: {}",
        session.Command(fmt::format("weir accept {} --reason TEXT", id)));
    const bool repair = report["kind"].text() == "repair";
    PrintNext(repair ? fmt::format("weir repair test {} CORRECTED_FILE", id)
                     : fmt::format("weir ingest {} CORRECTED_FILE --replaces BATCH", report["feed"].text()),
              session);
    return;
  }
  std::vector<std::string> parts;
  for (const auto& [product, records] : report["backlog_by_product"].members())
    parts.push_back(fmt::format("{} to {}", records.text(), product));
  Say("  sha256   {}", report["sha256"].text());
  Say("  backlog  {}{}", Count(report["backlog"].AsInt(), "delivery", "deliveries"),
      parts.empty() ? "" : ": " + ListInWords(parts));
  PrintNext(report["next"], session);
}

}  // namespace weir::cli
