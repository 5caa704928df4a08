#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/reports/gate_output.h"
#include "cli/session.h"
#include "service/schemas/contract_check.h"

namespace weir::cli {
namespace {

void PrintUnenforced(const Json& clauses) {
  if (!clauses.items().empty()) PrintLine("Not enforced:");
  for (const Json& clause : clauses.items())
    Say("  line {}: {}: {}", clause["line"].text(), clause["what"].text(), clause["why"].text());
}

void PrintContractObject(const Json& contract) {
  const std::vector<std::string> owners = contract["owners"].AsStrings();
  Say("{}{}{}", contract["file"].text(),
      contract["object"].text().empty() ? "" : ": " + contract["object"].text(),
      owners.empty() ? "" : ", owned by " + ListInWords(owners));
  std::vector<std::vector<std::string>> rows = {{"FIELD", "ENFORCED"}};
  for (const Json& clause : contract["enforced"].items()) {
    rows.push_back(
        {clause["field"].is_null() ? "(whole batch)" : clause["field"].text(), clause["clause"].text()});
  }
  if (rows.size() > 1) {
    PrintTable(rows, "  ");
  } else {
    PrintLine("  It has nothing that Weir can enforce.");
  }
  PrintUnenforced(contract["unenforced"]);
}

int RunContractShow(const Invocation& call) {
  const std::string& name = call.arguments["contract"].text();
  const bool file = name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json") ||
                    name.find('/') != std::string::npos;
  const Json result =
      file ? service::DescribeContractFile(SystemFiles(), name, call.arguments["object"].text())
           : Session(call).Call("contract.show", Json::Object({{"feed", name}}));
  PrintResult(call, result, [&] {
    for (const Json& contract : result["objects"].items()) PrintContractObject(contract);
  });
  return kExitFine;
}

int RunContractExport(const Invocation& call) {
  Json arguments = call.arguments;
  arguments.Erase("output");
  if (call.format == "json-schema") arguments.Set("as", call.format);
  const Json result = Session(call).Call("contract.export", arguments);
  const std::string text = call.json() ? result["document"].Pretty() + "\n" : result["text"].text();
  if (call.arguments["output"].is_null()) {
    PrintDocument(text);
  } else {
    WriteFile(SystemFiles(), call.arguments["output"].text(), text);
    PrintNote("Wrote " + call.arguments["output"].text());
  }
  return kExitFine;
}

int RunContractCheck(const Invocation& call) {
  const Json result = service::CheckAgainstContract(SystemFiles(), SystemClock(), call.arguments);
  return FinishGate(call, "weir contract check", result, result["findings"], [&] {
    for (const Json& finding : result["findings"].items()) PrintFinding(finding);
    PrintUnenforced(result["unenforced"]);
    Say("The contract is {}.", result["passed"].AsBool() ? "kept" : "broken");
  });
}

const CommandRegistration kContractShowCommand({
    .words = "contract show",
    .help = "List what Weir enforces of a data contract, and what it does not",
    .arguments = {{"CONTRACT", "A feed, or a contract's file", Argument::Type::kText, true},
                  {"--object", "Only this schema object of the file"}},
    .run = RunContractShow,
});

const CommandRegistration kContractExportCommand({
    .words = "contract export",
    .help = "Write a feed's baseline, or a product's needs, as a data contract or a JSON Schema",
    .arguments = {{"FEED", "The feed; with --product, all of its inputs by default"},
                  {"--product", "Only what this product uses: a consumer contract"},
                  {"-o,--output", "Write to this file"}},
    .extra_formats = {"odcs", "json-schema"},
    .run = RunContractExport,
});

const CommandRegistration kContractCheckCommand({
    .words = "contract check",
    .help = "Hold schema files or sample data to a data contract, with no configuration",
    .arguments = {{"CONTRACT", "The contract's file", Argument::Type::kText, true},
                  {"PATH", "Schemas (.avsc, .proto, .schema.json), or files and folders of data",
                   Argument::Type::kList, true},
                  {"--object", "The contract's schema object, if it has several"},
                  {"--type", "Read every path as a schema: avro, protobuf or json-schema"},
                  {"--message", "The Protobuf message"},
                  {"-I,--include", "A further folder in which to look for imports and references",
                   Argument::Type::kList},
                  {"--fail-on", "breaking (the default) or warning"}},
    .extra_formats = {"junit", "github"},
    .run = RunContractCheck,
});

}  // namespace
}  // namespace weir::cli
