#include "cli/sentences.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "cli/output.h"
#include "report/uncorrected.h"

namespace weir::cli {
namespace {

constexpr size_t kRecordBytesShown = 600;

// A message that goes in the middle of a sentence.
std::string_view Unstopped(std::string_view message) {
  return message.substr(0, message.find_last_not_of('.') + 1);
}

// "4 records to a; 3 records each to b and c", from {product: records}.
std::string RecordsTo(const Json& counts) {
  constexpr size_t kNamesShown = 10;
  std::map<int64_t, std::vector<std::string>, std::greater<>> by_count;
  for (const auto& [product, records] : counts.members()) by_count[records.AsInt()].push_back(product);
  std::vector<std::string> parts;
  parts.reserve(by_count.size());
  for (const auto& [records, products] : by_count) {
    parts.push_back(fmt::format(
        "{} {}to {}", Count(records, "record"), products.size() > 1 ? "each " : "",
        products.size() > kNamesShown ? Count(std::ssize(products), "product") : ListInWords(products)));
  }
  return Join(parts, "; ");
}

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
        first == last ? first : fmt::format("{}..{}", first, last));
  }
  if (!report["already_delivered"].items().empty()) {
    Say("  These have the original already, and get the resend only by `weir replay`: {}",
        Names(report["already_delivered"]));
  }
}

}  // namespace

std::string OffsetsInWords(const Json& offsets) {
  constexpr size_t kPartitionsShown = 12;
  const std::vector<Json::Member>& all = offsets.members();
  if (all.size() == 1) return "offset " + all.front().value.text();
  std::string words = "offsets";
  for (size_t i = 0; i < std::min(all.size(), kPartitionsShown); ++i)
    words += fmt::format(" {}:{}", all[i].key, all[i].value.text());
  if (all.size() > kPartitionsShown) words += fmt::format(" and {} more", all.size() - kPartitionsShown);
  return words;
}

std::string Names(const Json& names) {
  return names.items().empty() ? "none" : ListInWords(names.AsStrings());
}

void PrintNext(const Json& command, const Session& session) {
  if (!command.text().empty()) Say("Next: {}", session.Command(command.text()));
}

std::vector<std::string> RebuildLines(const Json& rebuilds, const Session& session) {
  std::vector<std::string> lines;
  for (const Json& model : rebuilds["models"].items()) {
    const std::string& name = model["name"].text();
    const std::string dismiss = session.Command(report::DismissCommand(model["incident"].text(), name));
    lines.push_back(model["how"].text() == "by_hand"
                        ? fmt::format("{} cannot be built anew, and {}. Correct its rows, then: {}", name,
                                      model["reason"].text(), dismiss)
                        : fmt::format("{} needs a full refresh{}, because {}.", name,
                                      model["ready"].AsBool() ? "" : " once its inputs are right",
                                      model["reason"].text()));
  }
  return lines;
}

std::string StateInWords(const Json& incident) {
  const bool observed = incident["held"].items().empty() && !incident["would_hold"].items().empty();
  const std::string& state = incident["state"].text();
  return observed && state == "contained" ? "open in observe mode" : ReplaceAll(state, "_", " ");
}

std::string SnoozeInWords(const Json& snooze) {
  const bool ended = snooze["ended"].AsBool();
  const int64_t hid = snooze["hid"].AsInt();
  return fmt::format("{}{} {} snoozed until {}, by {}: {}. It {} {}.",
                     snooze["field"].is_null() ? "" : "`" + snooze["field"].text() + "` in ",
                     snooze["feed"].text(), ended ? "was" : "is", snooze["until"].text(), snooze["by"].text(),
                     Unstopped(snooze["reason"].text()), ended ? "hid" : "has hidden",
                     hid == 0 ? "nothing" : Count(hid, "finding"));
}

std::string ExpectationInWords(const Json& expectation) {
  const std::string& state = expectation["state"].text();
  std::string standing = "is withdrawn";
  if (state == "awaiting_approval") standing = "does nothing until it is approved";
  if (state == "approved") {
    standing = fmt::format("applies when its change comes, as {} approved, with a budget of {}",
                           expectation["approved_by"].text(), expectation["budget"].text());
  }
  if (state == "applied") {
    standing = fmt::format("has settled incident {}, as {} approved beforehand",
                           expectation["incident"].text(), expectation["approved_by"].text());
  }
  return fmt::format("Expectation {} on {} ({}) {}.", expectation["id"].text(), expectation["feed"].text(),
                     Shorten(Unstopped(expectation["reason"].text()), 100), standing);
}

void PrintRunning(const Json& incident) {
  constexpr size_t kNamesShown = 12;
  std::vector<std::string> running = incident["running"].AsStrings();
  if (const size_t count = running.size(); count > kNamesShown + 1) {
    running.resize(kNamesShown);
    running.push_back(fmt::format("{} more", count - kNamesShown));
  }
  Say("  Running: {}", Names(running));
  for (const Json& loader : incident["withheld_by"].items())
    Say("  {} loads the rows with what changed left empty, and fills it in once this is settled.",
        loader.text());
}

void PrintIncidentLines(const Json& incident, const Session& session) {
  Say("Incident {} on {} is {}: {}.", incident["id"].text(), incident["feed"].text(), StateInWords(incident),
      incident["summary"].text());
  if (incident["change_ended"].BoolOr(false)) Say("  The change has ended; the changed batches still wait.");
  if (!incident["would_hold"].items().empty())
    Say("  Would be held, but for observe mode: {}", Names(incident["would_hold"]));
  Say("  Held:    {}", Names(incident["held"]));
  PrintRunning(incident);
  PrintNext(incident["next"], session);
}

void PrintDelivered(const Json& result) {
  if (!result["delivered"].members().empty()) Say("Delivered {}.", RecordsTo(result["delivered"]));
}

int ReportTrouble(const Json& result) {
  int status = kExitFine;
  for (const Json& warning : result["warnings"].items()) PrintNote("weir: warning: " + warning.text());
  for (const Json& sentence : result["set_aside"].items()) PrintNote("weir: warning: " + sentence.text());
  for (const Json& failure : result["failures"].items()) {
    PrintNote(
        fmt::format("weir: delivery to {} failed: {}. Its records wait in the log; `weir check` tries again",
                    failure["product"].text(), Unstopped(failure["error"].text())));
    if (failure["local"].AsBool()) status = kExitCouldNotRun;
  }
  if (result["stalled"].is_null()) return status;
  PrintNote(fmt::format("weir: {}. `weir check` tries again", Unstopped(result["stalled"].text())));
  return kExitCouldNotRun;
}

void PrintEvidence(const Json& report) {
  for (const Json& one : report["evidence"].items()) {
    Say("  evidence for {}: {}. {}", one["field"].is_null() ? "the whole batch" : one["field"].text(),
        one["grade"].text(), one["reason"].text());
    if (one["rounds"].BoolOr(false)) Say("    It rounds to the resolution that the field always had.");
    if (!one["because"].is_null()) Say("    Its author says: {}", one["because"].text());
  }
  if (!report["covers_through"].is_null())
    Say("  The change has ended, so the repair stops after {}.", report["covers_through"].text());
}

std::string ArrivalInWords(const Json& knowledge) {
  std::vector<std::string> parts;
  if (!knowledge["arrives"].is_null()) parts.push_back(knowledge["arrives"].text());
  if (!knowledge["key"].items().empty())
    parts.push_back("keyed by " + ListInWords(knowledge["key"].AsStrings()));
  if (!knowledge["event_type"].is_null()) parts.push_back("shaped by " + knowledge["event_type"].text());
  return Join(parts, ", ");
}

void PrintShadow(const Json& report, const Session& session) {
  const bool passed = report["passed"].AsBool();
  Say("Shadow {} for the {} on incident {}, over {}. Nothing was delivered.", passed ? "passed" : "FAILED",
      report["kind"].text(), report["incident"].text(), Count(report["batches"].AsInt(), "batch", "batches"));
  PrintRepairEffect(report);
  PrintResendEffect(report);
  PrintEvidence(report);
  for (const Json& problem : report["problems"].items()) Say("  problem: {}", problem.text());
  if (!passed) {
    const std::string& id = report["incident"].text();
    for (const Json& other : report["shares_fields_with"].items()) {
      Say("Incident {} concerns the same field, and may have to be settled first.", other.text());
    }
    Say("If the change is fine as it is: {}",
        session.Command(fmt::format("weir accept {} --reason TEXT", id)));
    const bool repair = report["kind"].text() == "repair";
    PrintNext(repair ? fmt::format("weir repair test {} CORRECTED_FILE", id)
                     : fmt::format("weir ingest {} CORRECTED_FILE --replaces BATCH", report["feed"].text()),
              session);
    return;
  }
  const std::string promised = RecordsTo(report["backlog_by_product"]);
  Say("  sha256   {}", report["sha256"].text());
  Say("  backlog  {}{}", Count(report["backlog"].AsInt(), "delivery", "deliveries"),
      promised.empty() ? "" : ": " + promised);
  PrintNext(report["next"], session);
}

}  // namespace weir::cli
