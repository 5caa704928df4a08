#include "service/config.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "config/parse.h"
#include "deliver/outputs.h"
#include "schema/registry.h"
#include "sources/bucket_loops.h"

namespace weir::service {
namespace {

using Level = KeyRegistration::Level;

struct RegisteredKey {
  Level level;
  std::string key;
  std::function<void(const Setting&, const Config&)> check;
};

std::vector<RegisteredKey>& RegisteredKeys() {
  static std::vector<RegisteredKey> keys;
  return keys;
}

std::vector<Setting> ScopesAt(Level level, const Setting& root) {
  if (level == Level::kTop) return {root};
  return root[level == Level::kFeed ? "feeds" : "products"].Entries();
}

void AllowKeysAt(Level level, const Setting& root, std::vector<std::string> keys) {
  for (const RegisteredKey& registered : RegisteredKeys()) {
    if (registered.level == level) keys.push_back(registered.key);
  }
  for (const Setting& scope : ScopesAt(level, root)) scope.AllowKeys(keys);
}

// The other keys say how one machine reaches things, and may differ.
std::string DigestOfDecisions(const Setting& root) {
  Json decisive = Json::Array();
  for (const char* key : {"mode", "feeds", "products", "metrics", "lineage", "archive"})
    decisive.Push(root[key].AsJson());
  return Sha256Hex(decisive.Dump());
}

}  // namespace

KeyRegistration::KeyRegistration(Level level, std::string key,
                                 std::function<void(const Setting&, const Config&)> check) {
  RegisteredKeys().push_back({level, std::move(key), std::move(check)});
}

Config LoadConfig(FileSystem& files, const std::string& path, const Setting::Environment& environment) {
  if (!files.Stat(path)) {
    Fail(ErrorCode::kNotFound,
         "there is no {}. `weir init SAMPLE...` writes one from your files, and -c FILE names another", path);
  }
  return ParseConfig(files, path, ReadFile(files, path), environment);
}

Config ParseConfig(FileSystem& files, const std::string& path, std::string_view yaml,
                   const Setting::Environment& environment) {
  Config config{.path = path, .folder = DirectoryName(path), .root = Setting::Parse(yaml, path, environment)};
  std::vector<std::string> top_keys = config::TopKeys();
  top_keys.insert(top_keys.end(), {"registry", "control"});
  AllowKeysAt(Level::kTop, config.root, top_keys);
  AllowKeysAt(Level::kFeed, config.root, config::FeedKeys());
  AllowKeysAt(Level::kProduct, config.root, config::ProductKeys());
  config.options = config::ParseOptions(config.root, config.folder, deliver::DescribeSink);
  sources::CheckBucketLoops(config.options);
  deliver::CheckSinks(config.options);
  config.postgres = store::ParsePostgresOptions(config.root["control"]);
  if (config.postgres) config.digest = DigestOfDecisions(config.root);
  if (const std::optional<schema::RegistryOptions> registry =
          schema::ParseRegistryOptions(config.root["registry"])) {
    for (config::FeedOptions& feed : config.options.feeds) {
      schema::RegistryOptions own = *registry;
      own.subject = feed.detect.declared.subject;
      if (own.subject.empty() && feed.topic) own.subject = schema::SubjectOfTopic(feed.topic->topic);
      feed.read.registry = std::make_shared<schema::Registry>(own, files, config.options.state.schemas());
    }
  }
  for (const RegisteredKey& registered : RegisteredKeys()) {
    for (const Setting& scope : ScopesAt(registered.level, config.root)) {
      if (scope.Has(registered.key)) registered.check(scope[registered.key], config);
    }
  }
  return config;
}

}  // namespace weir::service
