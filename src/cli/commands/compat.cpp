#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reports/gate_output.h"
#include "cli/session.h"
#include "service/schemas/compat_report.h"

namespace weir::cli {
namespace {

std::string ProductsAndOwners(const Json& users) {
  std::vector<std::string> products;
  for (const Json& product : users.items()) {
    if (!product["group"].is_null()) {
      products.push_back(fmt::format("{} ({})", product["name"].text(), product["reason"].text()));
      continue;
    }
    products.push_back(fmt::format("{} ({}{})", product["name"].text(),
                                   product["owner"].is_null() ? "no owner" : product["owner"].text(),
                                   product["certain"].AsBool() ? "" : "; its fields are unknown"));
  }
  return ListInWords(products);
}

void PrintSchemaChange(const Json& change, bool several_old) {
  const std::string against =
      several_old ? " (against " + ListInWords(change["against"].AsStrings()) + ")" : "";
  Say("  {:<13}{}{}", change["verdict"].text(), change["message"].text(), against);
  if (!change["products"].items().empty()) Say("  {:<13}Hits: {}", "", ProductsAndOwners(change["products"]));
  if (!change["safe_way"].is_null()) Say("  {:<13}Safe way: {}", "", change["safe_way"].text());
}

void PrintCompatReport(const Json& report) {
  const std::vector<Json>& changes = report["changes"].items();
  auto next = changes.begin();
  for (const Json& schema : report["schemas"].items()) {
    const auto end = std::find_if(next, changes.end(),
                                  [&](const Json& change) { return change["schema"] != schema["name"]; });
    const std::vector<std::string> feeds = schema["feeds"].AsStrings();
    Say("{} against {}{}: {}", schema["name"].text(), ListInWords(schema["against"].AsStrings()),
        feeds.empty() ? "" : ", for the feed " + ListInWords(feeds),
        next == end ? "no change to its fields" : schema["verdict"].text());
    for (; next != end; ++next) PrintSchemaChange(*next, schema["against"].items().size() > 1);
  }
  PrintLine();
  for (const Json& note : report["notes"].items()) PrintLine(note.text());
  const auto hazards =
      std::ranges::count_if(changes, [](const Json& change) { return change["verdict"].text() == "hazard"; });
  const Json& compatible = report["compatible"];
  const std::string& mode = report["mode"].text();
  Say("{} under {}{}. {} {} {}.",
      compatible.is_null() ? "Undecided" : (compatible.AsBool() ? "Compatible" : "Incompatible"), mode,
      hazards == 0 ? "" : ", with " + Count(hazards, "hazard"), mode,
      mode == "NONE" ? "means that" : "asks that", report["guarantee"].text());
}

Json ChangesAsFindings(const Json& report) {
  Json findings = Json::Array();
  for (const Json& change : report["changes"].items()) {
    std::string message = change["message"].text();
    if (!change["products"].items().empty())
      message += " Hits: " + ProductsAndOwners(change["products"]) + ".";
    if (!change["safe_way"].is_null()) message += " Safe way: " + change["safe_way"].text();
    findings.Push(Json::Object({{"kind", change["kind"]},
                                {"severity", change["severity"]},
                                {"field", change["field"]},
                                {"batch", change["schema"]},
                                {"path", change["schema"]},
                                {"message", message}}));
  }
  return findings;
}

int RunCompat(const Invocation& call) {
  FileSystem& files = SystemFiles();
  const service::CompatRequest request = service::ReadCompatRequest(call.arguments, files, call.config_path);
  const service::CompatSources sources = GatherSources(request, files);
  Session session(call);
  std::vector<service::FeedReaders> feeds;
  if (call.config_given || !session.local() || !call.arguments["feed"].is_null() ||
      files.Stat(call.config_path)) {
    feeds = service::AskFeedReaders(
        [&](std::string_view operation, const Json& arguments) { return session.Call(operation, arguments); },
        call.arguments["feed"]);
  }
  const Json report = CompatReport(request, sources, feeds);
  return FinishGate(call, "weir compat", report, ChangesAsFindings(report),
                    [&] { PrintCompatReport(report); });
}

void PrintDeprecated(const Json& result, const Session& /*session*/) {
  std::vector<std::vector<std::string>> rows = {{"FEED", "FIELD", "STILL USED BY", "NOTE"}};
  for (const Json& entry : result["deprecated"].items()) {
    rows.push_back(
        {entry["feed"].text(), entry["field"].text(),
         entry["removable"].AsBool() ? "nobody: it can be removed" : ProductsAndOwners(entry["products"]),
         entry["note"].text()});
  }
  if (rows.size() == 1)
    return PrintLine("No field is deprecated. List one under a feed's `deprecated:` in weir.yaml.");
  PrintTable(rows);
}

const CommandRegistration kDeprecatedCommand({
    .words = "deprecated",
    .help = "List the deprecated fields, and the products that still use each",
    .arguments = {{"FEED", "Only this feed's"}},
    .run = CallAndPrint("deprecated", PrintDeprecated),
});

const CommandRegistration kCompatCommand({
    .words = "compat",
    .help =
        "Say whether a new Avro, Protobuf or JSON schema is compatible with old ones, and whom it would hit",
    .arguments = {{"SCHEMA", "Old schema files, oldest first, and then the new one; or folders of them",
                   Argument::Type::kList},
                  {"--mode", "BACKWARD (the default), FORWARD, FULL, one of those with _TRANSITIVE, or NONE"},
                  {"--subject", "Take the old schemas, and the default mode, from this registry subject"},
                  {"--registry", "The registry's URL, if not the one in weir.yaml"},
                  {"--feed", "The feed that the schemas describe, if weir.yaml leaves it open"},
                  {"--type", "avro, protobuf or json-schema, if the files leave it open"},
                  {"--message", "Compare only this Protobuf message"},
                  {"-I,--include", "A further folder in which to look for imports and references",
                   Argument::Type::kList},
                  {"--fail-on", "breaking (the default), or warning to fail on hazards too"}},
    .extra_formats = {"junit", "github"},
    .run = RunCompat,
});

}  // namespace
}  // namespace weir::cli
