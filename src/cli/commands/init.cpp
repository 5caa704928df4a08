#include "service/init.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/tables.h"
#include "cli/topics.h"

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

int RunInit(const Invocation& invocation) {
  const Json& given = invocation.arguments;
  service::InitRequest request{.config_path = invocation.config_path,
                               .paths = given["path"].AsStrings(),
                               .feed = given["feed"].text(),
                               .overwrite = given["force"].BoolOr(false),
                               .access = given["kafka"].text(),
                               .registry = given["registry"].text()};
  request.topic = TopicArgument(invocation, false, request.read);
  request.table = TableArgument(invocation);
  const Json result = service::Init(SystemFiles(), request);
  PrintResult(invocation, result, [&] { PrintInitialized(result, Session(invocation)); });
  return kExitFine;
}

const CommandRegistration kInitCommand({
    .words = "init",
    .help = "Write a commented weir.yaml from sample files, a table or a Kafka topic, in observe mode",
    .arguments =
        {{"PATH",
          "Sample files or folders, s3://BUCKET/PREFIX, a database's URL or file, or kafka://HOST:PORT/TOPIC",
          Argument::Type::kList, true},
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
