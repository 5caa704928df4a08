#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

std::string NoteOnOutsideGate(const Json& gate) {
  if (!gate["problem"].is_null()) return gate["problem"].text();
  if (gate["observed"].text() == "paused" && !gate["paused_by_weir"].AsBool())
    return "paused by someone else";
  if (gate["overrides"].AsInt() > 0)
    return "resumed by someone else " + Count(gate["overrides"].AsInt(), "time");
  return gate["detail"].text();
}

void PrintOutside(const Json& result, const Session&) {
  bool any = false;
  const auto table = [&](const std::vector<std::vector<std::string>>& rows) {
    if (rows.size() < 2) return;
    if (any) PrintLine();
    any = true;
    PrintTable(rows);
  };
  std::vector<std::vector<std::string>> rows = {{"LINEAGE", "STATE", "READ AT", ""}};
  for (const Json& source : result["sources"].items()) {
    rows.push_back({source["source"].text(), source["state"].text(),
                    source["read_at"].is_null() ? "never" : source["read_at"].text(),
                    source["problem"].text()});
  }
  table(rows);
  rows = {{"OUTSIDE GATE", "PRODUCTS", "DESIRED", "OBSERVED", "AT", ""}};
  for (const Json& gate : result["gates"].items()) {
    rows.push_back({gate["gate"].text(), Join(gate["products"].AsStrings(), ", "), gate["desired"].text(),
                    gate["observed"].text(), gate["observed_at"].text(), NoteOnOutsideGate(gate)});
  }
  table(rows);
  rows = {{"INCIDENT", "IN DATAHUB", ""}};
  for (const Json& row : result["write_back"].items()) {
    const bool tags = row["mode"].text() == "compatibility";
    rows.push_back({row["incident"].text(),
                    tags ? "a tag and a note (compatibility mode)" : row["urn"].text(),
                    row["written"].AsBool() ? "written" : "behind: " + row["problem"].text()});
  }
  table(rows);
  if (!any) Say("No catalog, lineage file or outside gate is configured.");
  if (!result["cleared"].items().empty())
    Say("Lineage clears {}.", ListInWords(result["cleared"].AsStrings()));
  if (!result["held"].items().empty()) Say("Still held: {}.", ListInWords(result["held"].AsStrings()));
}

int NoIfBehind(const Json& result) {
  for (const char* part : {"sources", "gates", "write_back"}) {
    for (const Json& row : result[part].items()) {
      if (!row["problem"].is_null()) return kExitNo;
    }
  }
  return kExitFine;
}

const CommandRegistration kOutsideCommand({
    .words = "outside",
    .help = "Show lineage snapshots, outside gates and the catalog's incidents, as last seen",
    .run = CallAndPrint("outside", PrintOutside),
});

const CommandRegistration kReconcileCommand({
    .words = "reconcile",
    .help = "Read lineage, drive outside gates and write to the catalog now; exit 1 if any is behind",
    .run = CallAndPrint("reconcile", PrintOutside, NoIfBehind),
});

const CommandRegistration kLineageRefreshCommand({
    .words = "lineage refresh",
    .help = "Read every source of lineage now, and resume the products that it clears",
    .run = CallAndPrint("lineage.refresh", PrintOutside, NoIfBehind),
});

const CommandRegistration kLineageConfirmCommand({
    .words = "lineage confirm",
    .help = "Let edited bindings and field lists decide holds for unknown lineage that began before the edit",
    .run = CallAndPrint("lineage.confirm", PrintOutside),
});

const CommandRegistration kLineageForgetCommand({
    .words = "lineage forget",
    .help = "Drop the lineage that a retired OpenLineage job posted",
    .arguments = {{"JOB", "As in job:NAMESPACE/NAME", Argument::Type::kText, true}},
    .run = CallAndPrint("lineage.forget", PrintOutside),
});

}  // namespace
}  // namespace weir::cli
