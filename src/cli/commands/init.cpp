#include "service/init.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/tables.h"
#include "cli/topics.h"
#include "service/init_dbt.h"

namespace weir::cli {
namespace {

void PrintInitialized(const Json& result, const Session& session) {
  for (const std::string& skipped : result["skipped"].AsStrings()) PrintNote("Skipped " + skipped);
  Say("Wrote {}, in observe mode: nothing is held until you change that.", result["config"].text());
  for (const Json& feed : result["feeds"].items()) {
    const size_t rules = feed["proposed_rules"].items().size();
    Say("  feed {}: {} in {}{}", feed["name"].text(), Count(feed["fields"].AsInt(), "field"),
        !feed["table"].is_null()  ? "the table " + feed["table"].text()
        : feed["files"].is_null() ? Count(feed["messages"].AsInt(), "message")
                                  : Count(feed["files"].AsInt(), "file"),
        rules == 0 ? "" : ", " + Count(rules, "proposed rule"));
  }
  if (!result["variable"].is_null())
    Say("The database's URL may hold a password, so it is not in the file. Set {} to it.",
        result["variable"].text());
  Say("Name your products and the fields they use in it, then build the baseline:");
  for (const Json& feed : result["feeds"].items()) Say("  {}", session.Command(feed["learn"].text()));
}

void PrintInitializedFromDbt(const Json& result, const Session& session) {
  Say("Wrote {}, in observe mode: nothing is held until you change that.", result["config"].text());
  for (const Json& feed : result["feeds"].items())
    Say("  feed {}: the source {}", feed["name"].text(), feed["table"].text());
  Say("Each of the {} is a product. {}", Count(result["models"].AsInt(), "model"),
      result["loads"].AsBool() ? "Weir loads what you ingest into those tables."
                               : "Weir loads no table; the file shows how it could, as does --load.");
  const std::string& feed = result["feeds"].At(0)["name"].text();
  Say("See who uses a column:  {}", session.Command(fmt::format("weir impact {} COLUMN", feed)));
  Say("Build a baseline:       {}", session.Command(fmt::format("weir learn {} PAST_FILES", feed)));
  Say("Run dbt:                held=$({}) && dbt build --exclude \"$held\"",
      session.Command("weir dbt exclude"));
}

int RunInit(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  service::InitRequest request{.config_path = invocation.config_path,
                               .paths = given["path"].AsStrings(),
                               .feed = given["feed"].text(),
                               .overwrite = given["force"].BoolOr(false),
                               .access = given["kafka"].text(),
                               .registry = given["registry"].text()};
  const bool load = given["load"].BoolOr(false);
  if (given["dbt"].is_null() ? request.paths.empty() || load : !request.paths.empty())
    Fail(ErrorCode::kInvalid,
         "give either samples, as in `weir init PATH...`, or `--dbt FOLDER`, which alone takes --load");
  if (!given["dbt"].is_null()) {
    const Json result = service::InitFromDbt(SystemFiles(), request, given["dbt"].text(), load);
    PrintResult(invocation, result, [&] { PrintInitializedFromDbt(result, Session(invocation)); });
    return kExitFine;
  }
  request.topic = TopicArgument(invocation, false, request.read);
  request.table = TableArgument(invocation);
  const Json result = service::Init(SystemFiles(), request);
  PrintResult(invocation, result, [&] { PrintInitialized(result, Session(invocation)); });
  return kExitFine;
}

const CommandRegistration kInitCommand({
    .words = "init",
    .help = "Write a commented weir.yaml from sample files, a table, a Kafka topic or a dbt project, in "
            "observe mode",
    .arguments =
        {{"PATH",
          "Sample files or folders, a bucket's URL, a database's URL or file, or kafka://HOST:PORT/TOPIC",
          Argument::Type::kList},
         {.names = "--dbt",
          .help = "In place of samples: a compiled dbt project, whose sources become feeds",
          .value_name = "FOLDER"},
         {"--load", "With --dbt: have Weir load the sources' tables", Argument::Type::kFlag},
         {"--feed", "Take all samples as one feed of this name"},
         {"--force", "Replace an existing file", Argument::Type::kFlag},
         kTableArgument,
         kDriverArgument,
         {"--time", "For a table: the column that dates a row. It becomes the cursor"},
         kKafkaAccessArgument,
         kTopicRegistryArgument},
    .run = RunInit,
});

}  // namespace
}  // namespace weir::cli
