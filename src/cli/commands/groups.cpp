#include <algorithm>

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/topics.h"

namespace weir::cli {
namespace {

void PrintConsumerGroups(const Json& result, const Session& /*session*/) {
  const std::vector<Json>& topics = result["topics"].items();
  if (topics.empty()) return Say("No Kafka feed has its consumer groups watched.");
  std::vector<std::vector<std::string>> rows = {{"FEED", "GROUP", "PRODUCTS", "STATE", "LAG"}};
  for (const Json& topic : topics) {
    for (const Json& group : topic["groups"].items()) {
      const std::vector<std::string> products = group["products"].AsStrings();
      rows.push_back({topic["feed"].text(), group["name"].text(),
                      products.empty() ? "undeclared" : Join(products, ", "), group["state"].text(),
                      group["lag"].is_null() ? "-" : group["lag"].text()});
    }
  }
  if (rows.size() > 1) PrintTable(rows);
  for (const Json& topic : topics) {
    if (topic["groups"].items().empty() && topic["problem"].is_null())
      Say("No other consumer group reads {}.", topic["topic"].text());
    for (const Json& note : topic["notes"].items()) Say("{}.", note.text());
    for (const Json& incident : topic["incidents"].items()) {
      if (incident["groups"].items().empty()) continue;
      PrintLine();
      Say("Incident {} on {}", incident["incident"].text(), topic["feed"].text());
      PrintRewinds(incident);
    }
  }
}

int StatusOfConsumerGroups(const Json& result) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(result["topics"].items(), holds); };
  if (any([](const Json& topic) { return !topic["problem"].is_null(); })) return kExitCouldNotRun;
  return any([](const Json& topic) { return !topic["undeclared"].items().empty(); }) ? kExitNo : kExitFine;
}

const CommandRegistration kGroupsCommand({
    .words = "groups",
    .help = "List who else reads a Kafka feed's topic and where each should rewind to; exit 1 if any is "
            "undeclared",
    .arguments = {{"FEED", "Only this feed's"}, {"--incident", "For this incident, even if it is resolved"}},
    .run = CallAndPrint("groups", PrintConsumerGroups, StatusOfConsumerGroups),
});

}  // namespace
}  // namespace weir::cli
