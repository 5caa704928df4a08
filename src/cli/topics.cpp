#include "cli/topics.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "schema/registry.h"

namespace weir::cli {

std::optional<service::TopicAddress> TopicArgument(const Invocation& invocation, bool from_config,
                                                   record::ReadOptions& read) {
  const Json& given = invocation.arguments;
  const std::vector<std::string> paths = given["path"].AsStrings();
  if (std::ranges::none_of(paths, service::IsTopicUrl)) {
    for (const char* option : {"kafka", "registry", "last"}) {
      if (!given[option].is_null())
        Fail(ErrorCode::kInvalid, "--{} goes with a kafka://HOST:PORT/TOPIC address", option);
    }
    return {};
  }
  if (paths.size() > 1) Fail(ErrorCode::kInvalid, "name one topic, and no files beside it");
  // Never from a weir.yaml that merely lies here, whose passwords may be for other brokers.
  const Setting file = from_config && invocation.config_given
                           ? Setting::Parse(ReadFile(SystemFiles(), invocation.config_path),
                                            invocation.config_path, ProcessEnvironment())
                           : Setting();
  const Setting registry = given["registry"].is_null()
                               ? file["registry"]
                               : Setting::Parse(YamlQuote(given["registry"].text()), "--registry");
  service::TopicAddress address = service::ParseTopicUrl(
      paths[0], given["kafka"].is_null() ? file["kafka"] : service::ParseAccessOption(given["kafka"].text()));
  if (std::optional<schema::RegistryOptions> options = schema::ParseRegistryOptions(registry)) {
    options->subject = schema::SubjectOfTopic(address.topic);
    read.registry = std::make_shared<schema::Registry>(*options, SystemFiles(), "");
  }
  return address;
}

void PrintRewinds(const Json& report) {
  if (!report["problem"].is_null()) Say("  {}.", report["problem"].text());
  if (report["problem"].is_null() && report["groups"].items().empty())
    Say("  No other consumer group reads {}.", report["topic"].text());
  bool any_command = false;
  for (const Json& group : report["groups"].items()) {
    Say("  {}{}", group["message"].text(), group["command"].is_null() ? "." : ":");
    if (group["command"].is_null()) continue;
    Say("    {}", group["command"].text());
    any_command = true;
  }
  if (!any_command) return;
  Say("  Stop a group before you rewind it, and mend its consumer first: it will read the same messages "
      "again.");
}

}  // namespace weir::cli
