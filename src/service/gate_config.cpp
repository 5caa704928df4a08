#include "service/gate_config.h"

#include "base/error.h"
#include "base/files.h"

namespace weir::service {
namespace {

// Gives each unset variable in `settings` a value of its own, which reaches nothing.
void StandInForUnset(Json& settings) {
  const auto environment = [](const std::string& name) {
    return std::optional(ProcessEnvironment()(name).value_or(name + ".invalid"));
  };
  if (!settings.is_null()) settings = Setting::Parse(settings.Dump(), "", environment).AsJson();
}

std::vector<Json::Member>& EntriesOf(Json& root, std::string_view key) {
  return root.Set(key, Json(root[key])).members();
}

Json WithoutWhatReachesOut(Json root) {
  for (const char* key : {"alerts", "server", "url"}) root.Erase(key);
  for (const char* key : {"s3", "gcs", "azure", "kafka"}) {
    if (Json* connection = root.Find(key)) StandInForUnset(*connection);
  }
  for (auto& [name, feed] : EntriesOf(root, "feeds")) {
    if (feed["source"]["kafka"].is_null()) feed.Erase("source");
  }
  for (auto& [name, product] : EntriesOf(root, "products")) {
    for (const char* key : {"gates", "fallback"}) product.Erase(key);
    Json* sink = product.Find("sink");
    if (sink == nullptr) continue;
    if (!(*sink)["webhook"].is_null()) *sink = Json::Object({{"webhook", "https://unset.invalid"}});
    for (auto& [key, value] : sink->members()) {
      if (key != "table") StandInForUnset(value);  // Which table it loads decides other products' gates.
    }
  }
  return root;
}

}  // namespace

Config LoadConfigForGate(FileSystem& files, const std::string& path) {
  const auto lacks = std::make_shared<bool>(false);
  try {
    return LoadConfig(files, path, [lacks](const std::string& name) {
      std::optional<std::string> value = ProcessEnvironment()(name);
      *lacks = *lacks || !value;
      return value;
    });
  } catch (const Error&) {
    if (!*lacks) throw;
  }
  const Json written = Setting::Parse(ReadFile(files, path), path).AsJson();
  Config config = ParseConfig(files, path, WithoutWhatReachesOut(written).Dump());
  config.partial = true;
  return config;
}

}  // namespace weir::service
