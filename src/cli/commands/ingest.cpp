#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/reports/proposed_rules.h"
#include "cli/sentences.h"
#include "record/batch_files.h"

namespace weir::cli {
namespace {

void PrintFindingsAndHolds(const Json& result, const Session& session) {
  PrintFindings(result["findings"]);
  for (const Json& expectation : result["expectations"].items()) PrintLine(ExpectationInWords(expectation));
  PrintDelivered(result);
  if (!result["shadow"].is_null()) return PrintShadow(result["shadow"], session);
  for (const Json& incident : result["incidents"].items()) PrintIncidentLines(incident, session);
}

// Counts and findings add up over the files; what is held is as the last one left it.
void AddIngested(Json& total, const Json& one) {
  Json sum = one;
  for (const char* key : {"records", "unreadable"}) sum.Set(key, total[key].IntOr(0) + one[key].AsInt());
  sum.Set("batches", total["batches"].IntOr(0) + (one["repeated"].AsBool() ? 0 : 1));
  for (const char* key : {"findings", "expectations"}) {
    Json& all = sum.Set(key, total[key].items());
    for (const Json& item : one[key].items()) all.Push(item);
  }
  Json delivered = total["delivered"].is_null() ? Json::Object() : total["delivered"];
  for (const auto& [product, records] : one["delivered"].members())
    delivered.Set(product, delivered[product].IntOr(0) + records.AsInt());
  sum.Set("delivered", std::move(delivered));
  total = std::move(sum);
}

void PrintLanded(const Json& one) {
  if (one["repeated"].AsBool())
    return Say("{} has landed in {} before; it is not landed again.", one["batch"].text(),
               one["feed"].text());
  if (!one["topic"].is_null())
    return Say("Sent {} of {} to the topic {}.", Count(one["records"].AsInt(), "record"), one["batch"].text(),
               one["topic"].text());
  if (!one["stalled"].is_null()) return Say("Landed {} in {}.", one["batch"].text(), one["feed"].text());
  const int64_t unreadable = one["unreadable"].AsInt();
  Say("Landed {} in {}: {}{}.", one["batch"].text(), one["feed"].text(),
      Count(one["records"].AsInt(), "record"),
      unreadable == 0
          ? ""
          : fmt::format(", and {} unreadable (kept: `weir aside {}`)", unreadable, one["feed"].text()));
}

int RunIngest(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  const std::vector<record::BatchFile> files =
      record::ListBatchFiles(SystemFiles(), given["path"].AsStrings());
  if (files.empty()) Fail(ErrorCode::kInvalid, "there is no file to ingest in {}", Names(given["path"]));
  if (files.size() > 1 && (given.Find("name") != nullptr || given.Find("replaces") != nullptr)) {
    Fail(ErrorCode::kInvalid, "--name and --replaces go with one file, and there are {}", files.size());
  }
  Session session(invocation);
  Json total;
  for (const record::BatchFile& file : files) {
    const bool unnamed = file.path == "-" || file.path == "/dev/stdin" || file.path.starts_with("/dev/fd/");
    const Json name = given["name"].is_null() && !unnamed ? Json(file.name) : given["name"];
    const Json one = session.Call(
        "ingest", Json::Object({{"feed", given["feed"]}, {"name", name}, {"replaces", given["replaces"]}}),
        record::OpenBatchFile(SystemFiles(), file).get());
    if (!invocation.json()) PrintLanded(one);
    AddIngested(total, one);
  }
  PrintResult(invocation, total, [&] { PrintFindingsAndHolds(total, session); });
  const bool no = !total["held"].items().empty() || !total["shadow"]["passed"].BoolOr(true);
  return std::max<int>(ReportTrouble(total), no ? kExitNo : kExitFine);
}

int RunLearn(const Invocation& invocation) {
  Json paths = Json::Array();
  for (const std::string& path : invocation.arguments["path"].AsStrings())
    paths.Push(path == "-" || record::IsBucketUrl(path) ? path : AbsolutePath(path));
  Session session(invocation);
  const Json result = session.Call("learn", Json::Object({{"feed", invocation.arguments["feed"]},
                                                          {"paths", paths},
                                                          {"reset", invocation.arguments["reset"]}}));
  PrintResult(invocation, result, [&] {
    Say("Learned {} from {} in {}. Nothing was delivered.", result["feed"].text(),
        Count(result["records"].AsInt(), "record"), Count(result["batches"].AsInt(), "batch", "batches"));
    if (result["skipped"].AsInt() > 0)
      Say("Skipped {} that it had learned before.", Count(result["skipped"].AsInt(), "file"));
    if (!result["findings"].items().empty()) Say("The history itself changes:");
    PrintFindings(result["findings"], "  ");
    for (const Json& finding : result["not_adopted"].items()) {
      Say("Not taken for normal, since only the history's end has it, from {}: {}.", finding["batch"].text(),
          finding["message"].text());
    }
    if (!result["not_adopted"].items().empty())
      Say("If the feed goes on like that, its next batch is held, and `weir accept` makes it the normal.");
    if (!result["learning"].items().empty()) Say("Still learning: {}.", Names(result["learning"]));
    PrintProposedRules(result["proposed_rules"]);
    PrintNext(result["fetched"].AsBool() ? "weir serve"
                                         : fmt::format("weir ingest {} NEW_FILE", result["feed"].text()),
              session);
  });
  return result["not_adopted"].items().empty() ? kExitFine : kExitNo;
}

void PrintChecked(const Json& result, const Session& session) {
  if (result["findings"].items().empty()) Say("No new findings as of {}.", result["now"].text());
  PrintFindingsAndHolds(result, session);
}

const CommandRegistration kIngestCommand({
    .words = "ingest",
    .help = "Land files, inspect them, and deliver them to the open products",
    .arguments = {kFeedArgument,
                  {"PATH", "Files, folders or a bucket's URL; - for standard input", Argument::Type::kList,
                   true},
                  {"--name", "The batch's name, instead of the file's"},
                  {"--replaces", "Offer the file as a resend of this batch, or of FIRST..LAST"}},
    .run = RunIngest,
});

const CommandRegistration kLearnCommand({
    .words = "learn",
    .help = "Build a feed's baseline from history, delivering nothing",
    .arguments = {kFeedArgument,
                  {"PATH",
                   "Files, folders or a bucket's URL; - for standard input. A feed from Kafka or a table "
                   "needs none",
                   Argument::Type::kList},
                  {"--reset", "Forget what was learned before", Argument::Type::kFlag}},
    .run = RunLearn,
});

const CommandRegistration kCheckCommand({
    .words = "check",
    .help = "Run the clock-driven checks, and catch up on deliveries and alerts (for cron)",
    .arguments = {{"--now", "Judge lateness as of this time"}},
    .run = CallAndPrint("check", PrintChecked, ReportTrouble),
});

}  // namespace
}  // namespace weir::cli
