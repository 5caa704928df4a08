#include "net/bucket/location.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "net/endpoint.h"
#include "net/url.h"

namespace weir::net {
namespace {

constexpr std::array kCloudExamples = {"s3://BUCKET/PREFIX", "gs://BUCKET/PREFIX", "az://CONTAINER/PREFIX"};

std::vector<std::string> ConnectionKeysOf(Cloud cloud) {
  if (cloud == Cloud::kGcs) return {"endpoint", "anonymous", "timeout"};
  if (cloud == Cloud::kAzure) return {"endpoint", "account", "account_key", "sas_token", "anonymous"};
  return {"endpoint",      "region",    "path_style", "access_key", "secret_key",
          "session_token", "anonymous", "ca_file",    "timeout"};
}

bool IsBucketName(std::string_view name) {
  return !name.empty() && name.size() <= 255 && std::isalnum(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(
             name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; });
}

BucketLocation ParseBucketUrl(const Setting& setting) {
  const std::string url = setting.AsString();
  const std::optional<Cloud> cloud = CloudOf(url);
  const auto* key = std::ranges::find(kCloudKeys, setting.key());
  if (key != kCloudKeys.end() && cloud != static_cast<Cloud>(key - kCloudKeys.begin()))
    setting.Refuse(fmt::format("expected {}", kCloudExamples.at(key - kCloudKeys.begin())));
  if (!cloud)
    setting.Refuse(
        fmt::format("expected {}, {} or {}", kCloudExamples[0], kCloudExamples[1], kCloudExamples[2]));

  const std::string rest = url.substr(url.find("://") + 3);
  const size_t slash = std::min(rest.find('/'), rest.size());
  BucketLocation location{.cloud = *cloud,
                          .bucket = rest.substr(0, slash),
                          .prefix = rest.substr(std::min(slash + 1, rest.size()))};
  if (const size_t at = location.bucket.find('@');
      cloud == Cloud::kAzure && at != std::string::npos && location.bucket.ends_with(".core.windows.net")) {
    location.account = location.bucket.substr(at + 1, location.bucket.find('.', at) - at - 1);
    location.bucket.resize(at);
  }
  if (!IsBucketName(location.bucket) || (cloud == Cloud::kAzure && url.find('?') != std::string::npos)) {
    setting.Refuse(fmt::format(
        "a bucket's name has only letters, digits, `.`, `-` and `_`; the server and the keys go under `{}:` "
        "at the top of the file",
        kCloudKeys.at(static_cast<size_t>(*cloud))));
  }
  if (!location.prefix.empty() && !location.prefix.ends_with('/')) location.prefix += '/';
  if (Printable(location.prefix) != location.prefix) setting.Refuse("a prefix has no control characters");
  return location;
}

// Finds each connection key at the nearest level that has it.
class BucketLevels {
 public:
  BucketLevels(const Setting& place, Cloud cloud, const Setting::Environment& environment)
      : place_(place),
        own_(place.is_map() ? place : Setting()),
        top_(place.Root()[kCloudKeys.at(static_cast<size_t>(cloud))]),
        environment_(environment) {
    top_.AllowKeys(ConnectionKeysOf(cloud));
  }

  Setting operator[](std::string_view key) const { return own_[key] ? own_[key] : top_[key]; }

  std::string Text(std::string_view key, const std::vector<std::string>& variables) const {
    if (const Setting setting = (*this)[key]) return std::string(Trim(setting.AsString()));
    for (const std::string& name : variables) {
      if (std::string value = Variable(name); !value.empty()) return value;
    }
    return "";
  }

  std::string Variable(const std::string& name) const {
    return std::string(Trim(environment_(name).value_or("")));
  }

  [[noreturn]] void Refuse(std::string_view key, const std::string& variable,
                           const std::string& problem) const {
    if (const Setting setting = (*this)[key]) setting.Refuse(problem);
    place_.Refuse("in the environment's " + variable + ", " + problem);
  }

  // Empty if none is given. `path` may follow the server's address.
  std::string Endpoint(const std::vector<std::string>& variables, const std::string& path = "") const {
    const std::string url = Text("endpoint", variables);
    if (url.empty() && !(*this)["endpoint"]) return "";
    const auto parts = ParseUrl(url);
    if (!IsHttpUrl(url) || url.find('@') != std::string::npos || !parts->query.empty() ||
        (parts->path != "/" && parts->path != "/" + path)) {
      Refuse("endpoint", variables.back(),
             "expected the server's address, as in https://HOST:PORT, with no path and no password");
    }
    const bool usual_port = parts->port == (parts->scheme == "https" ? "443" : "80");
    return parts->scheme + "://" + parts->host + (usual_port ? "" : ":" + parts->port);
  }

  // The nearest level that says how to log in, if any. A token is good only with its own keys.
  Setting Login(const std::vector<std::string>& keys) const {
    for (const Setting& level : {own_, top_}) {
      if ((level["anonymous"] && level["anonymous"].AsBool()) ||
          std::ranges::any_of(keys, [&](const std::string& key) { return static_cast<bool>(level[key]); }))
        return level;
    }
    return {};
  }

 private:
  Setting place_;
  Setting own_;
  Setting top_;
  const Setting::Environment& environment_;
};

bool IsAnonymous(const Setting& login) { return login["anonymous"] && login["anonymous"].AsBool(); }

std::string SecretIn(const Setting& setting) { return setting ? std::string(Trim(setting.AsString())) : ""; }

void ReadS3Connection(const BucketLevels& levels, BucketLocation& location) {
  location.region = levels.Text("region", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (location.region.empty()) location.region = "us-east-1";
  if (!IsBucketName(location.region) || location.region.find('.') != std::string::npos)
    levels.Refuse("region", "AWS_REGION", "expected a region such as eu-west-1");

  location.endpoint = levels.Endpoint({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (location.endpoint.empty()) {
    location.endpoint = "https://s3." + location.region + ".amazonaws.com" +
                        (location.region.starts_with("cn-") ? ".cn" : "");
    // No certificate covers a name with a dot in it, and host names have no capitals.
    location.path_style = location.bucket.find_first_of("._") != std::string::npos ||
                          ToLower(location.bucket) != location.bucket;
  }
  if (levels["path_style"]) location.path_style = levels["path_style"].AsBool();
  location.ca_file =
      levels["ca_file"] ? levels["ca_file"].AsPath() : levels.Text("ca_file", {"AWS_CA_BUNDLE"});

  const Setting login = levels.Login({"access_key", "secret_key", "session_token"});
  location.anonymous = IsAnonymous(login);
  if (!login || location.anonymous) return;
  location.credentials = {SecretIn(login.Require("access_key")), SecretIn(login.Require("secret_key")),
                          SecretIn(login["session_token"])};
}

void ReadAzureConnection(const BucketLevels& levels, const Setting& place, BucketLocation& location) {
  if (location.account.empty()) location.account = levels.Text("account", {"AZURE_STORAGE_ACCOUNT"});
  if (!IsBucketName(location.account)) {
    place.Refuse(
        "name the storage account: write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PREFIX, or set "
        "`account` under `azure:`, or AZURE_STORAGE_ACCOUNT");
  }
  location.endpoint = levels.Endpoint({"AZURE_STORAGE_SERVICE_ENDPOINT"}, location.account);
  const Setting login = levels.Login({"account_key", "sas_token"});
  location.anonymous = IsAnonymous(login);
  location.account_key = login ? SecretIn(login["account_key"]) : levels.Variable("AZURE_STORAGE_KEY");
  location.sas_token = login ? SecretIn(login["sas_token"]) : levels.Variable("AZURE_STORAGE_SAS_TOKEN");
}

}  // namespace

std::string BucketLocation::url() const {
  if (cloud == Cloud::kAzure)
    return fmt::format("abfss://{}@{}.dfs.core.windows.net/{}", bucket, account, prefix);
  return fmt::format("{}://{}/{}", cloud == Cloud::kS3 ? "s3" : "gs", bucket, prefix);
}

std::optional<Cloud> CloudOf(std::string_view url) {
  if (url.starts_with("s3://")) return Cloud::kS3;
  if (url.starts_with("gs://")) return Cloud::kGcs;
  if (url.starts_with("az://") || url.starts_with("abfs://") || url.starts_with("abfss://"))
    return Cloud::kAzure;
  return std::nullopt;
}

bool NamesBucket(const Setting& place) {
  return place.is_map() && std::ranges::any_of(kCloudKeys, [&](const char* key) { return place.Has(key); });
}

BucketLocation ParseBucketLocation(const Setting& place, std::vector<std::string> own_keys,
                                   const Setting::Environment& environment) {
  const auto* named =
      std::ranges::find_if(kCloudKeys, [&](const char* key) { return place.is_map() && place.Has(key); });
  const char* key = named == kCloudKeys.end() ? kCloudKeys[0] : *named;
  BucketLocation location = ParseBucketUrl(place.is_map() ? place.Require(key) : place);
  std::ranges::move(ConnectionKeysOf(location.cloud), std::back_inserter(own_keys));
  own_keys.emplace_back(key);
  if (place.is_map()) place.AllowKeys(own_keys);

  const BucketLevels levels(place, location.cloud, environment);
  if (levels["timeout"]) location.timeout = ParseInterval(levels["timeout"]);
  if (location.cloud == Cloud::kS3) {
    ReadS3Connection(levels, location);
  } else if (location.cloud == Cloud::kAzure) {
    ReadAzureConnection(levels, place, location);
  } else {
    location.endpoint = levels.Endpoint({"STORAGE_EMULATOR_HOST"});
    // As in Google's own clients, an emulator is sent no credentials.
    location.anonymous = IsAnonymous(levels.Login({})) || (!location.endpoint.empty() && !levels["endpoint"]);
  }
  return location;
}

}  // namespace weir::net
