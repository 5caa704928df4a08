#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "service/schemas/compat_report.h"

namespace weir::cli {
namespace {

service::CompatRequest CompatRequestOf(const Json& arguments) {
  service::CompatRequest request{.paths = arguments["schema"].AsStrings(),
                                 .subject = arguments["subject"].text(),
                                 .include_folders = arguments["include"].AsStrings(),
                                 .message = arguments["message"].text()};
  if (!arguments["mode"].is_null()) request.mode = schema::ParseMode(arguments["mode"].text());
  if (!arguments["type"].is_null()) request.language = schema::ParseLanguage(arguments["type"].text());
  return request;
}

void PrintSchemaChange(const Json& change, bool several_old) {
  const std::string against =
      several_old ? " (against " + ListInWords(change["against"].AsStrings()) + ")" : "";
  Say("  {:<13}{}{}", change["verdict"].text(), change["message"].text(), against);
  std::vector<std::string> products;
  for (const Json& product : change["products"].items()) {
    products.push_back(fmt::format("{} ({}{})", product["name"].text(),
                                   product["owner"].is_null() ? "no owner" : product["owner"].text(),
                                   product["certain"].AsBool() ? "" : "; its fields are unknown"));
  }
  if (!products.empty()) Say("  {:<13}Hits: {}", "", ListInWords(products));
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

int RunCompat(const Invocation& call) {
  const service::CompatRequest request = CompatRequestOf(call.arguments);
  const Json report = CompatReport(request, GatherSources(request, SystemFiles()), {});
  if (call.json())
    PrintJson(report);
  else
    PrintCompatReport(report);
  return report["compatible"].BoolOr(false) ? kExitFine : kExitNo;
}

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
