#include "service/init.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"

namespace weir::cli {
namespace {

void PrintInitialized(const Json& result, const Session& session) {
  for (const std::string& skipped : result["skipped"].AsStrings()) PrintNote("Skipped " + skipped);
  Say("Wrote {}, in observe mode: nothing is held until you change that.", result["config"].text());
  for (const Json& feed : result["feeds"].items()) {
    const size_t rules = feed["proposed_rules"].items().size();
    Say("  feed {}: {} in {}{}", feed["name"].text(), Count(feed["fields"].AsInt(), "field"),
        Count(feed["files"].AsInt(), "file"), rules == 0 ? "" : ", " + Count(rules, "proposed rule"));
  }
  Say("Name your products and the fields they use in it, then build the baseline:");
  for (const Json& feed : result["feeds"].items()) Say("  {}", session.Command(feed["learn"].text()));
}

int RunInit(const Invocation& invocation) {
  const Json result =
      service::Init(SystemFiles(), {.config_path = invocation.config_path,
                                    .paths = invocation.arguments["path"].AsStrings(),
                                    .feed = invocation.arguments["feed"].text(),
                                    .overwrite = invocation.arguments["force"].BoolOr(false)});
  PrintResult(invocation, result, [&] { PrintInitialized(result, Session(invocation)); });
  return kExitFine;
}

const CommandRegistration kInitCommand({
    .words = "init",
    .help = "Write a commented weir.yaml from sample files, in observe mode",
    .arguments = {{"PATH", "Sample files or folders", Argument::Type::kList, true},
                  {"--feed", "Take all samples as one feed of this name"},
                  {"--force", "Replace an existing file", Argument::Type::kFlag}},
    .run = RunInit,
});

}  // namespace
}  // namespace weir::cli
