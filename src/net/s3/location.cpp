#include "net/s3/location.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "net/endpoint.h"
#include "net/url.h"

namespace weir::net {
namespace {

bool IsS3Name(std::string_view name) {
  return !name.empty() && name.size() <= 255 && std::isalnum(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(
             name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; });
}

void ParseS3Url(const Setting& setting, S3Location& location) {
  constexpr std::string_view kScheme = "s3://";
  const std::string url = setting.AsString();
  if (!url.starts_with(kScheme)) setting.Refuse("expected s3://BUCKET/PREFIX");
  const size_t slash = std::min(url.find('/', kScheme.size()), url.size());
  location.bucket = url.substr(kScheme.size(), slash - kScheme.size());
  if (!IsS3Name(location.bucket)) {
    setting.Refuse(
        "a bucket's name has only letters, digits, `.`, `-` and `_`; the server and the keys go under `s3:` "
        "at the top of the file");
  }
  location.prefix = url.substr(std::min(slash + 1, url.size()));
  if (!location.prefix.empty() && !location.prefix.ends_with('/')) location.prefix += '/';
  if (Printable(location.prefix) != location.prefix) setting.Refuse("a prefix has no control characters");
}

// Empty unless `url` is a server's address and no more.
std::string S3Origin(const std::string& url) {
  const auto parts = ParseUrl(url);
  if (!IsHttpUrl(url) || url.find('@') != std::string::npos || parts->path != "/" || !parts->query.empty())
    return "";
  const bool usual_port = parts->port == (parts->scheme == "https" ? "443" : "80");
  return parts->scheme + "://" + parts->host + (usual_port ? "" : ":" + parts->port);
}

// Finds each connection key at the nearest level that has it.
class S3Levels {
 public:
  S3Levels(const Setting& place, const Setting::Environment& environment)
      : place_(place),
        own_(place.is_map() ? place : Setting()),
        top_(place.Root()["s3"]),
        environment_(environment) {
    top_.AllowKeys(S3ConnectionKeys());
  }

  Setting operator[](std::string_view key) const { return own_[key] ? own_[key] : top_[key]; }

  std::string Text(std::string_view key, const std::vector<std::string>& variables) const {
    if (const Setting setting = (*this)[key]) return std::string(Trim(setting.AsString()));
    for (const std::string& name : variables) {
      if (std::string value = Variable(name); !value.empty()) return value;
    }
    return "";
  }

  [[noreturn]] void Refuse(std::string_view key, const std::string& variable,
                           const std::string& problem) const {
    if (const Setting setting = (*this)[key]) setting.Refuse(problem);
    place_.Refuse("in the environment's " + variable + ", " + problem);
  }

  // All three come from one level, since a token is good only with its own keys.
  void ReadCredentials(S3Location& location) const {
    for (const Setting& level : {own_, top_}) {
      location.anonymous = level["anonymous"] && level["anonymous"].AsBool();
      if (location.anonymous) return;
      if (!level["access_key"] && !level["secret_key"] && !level["session_token"]) continue;
      location.credentials = {
          std::string(Trim(level.Require("access_key").AsString())),
          std::string(Trim(level.Require("secret_key").AsString())),
          level["session_token"] ? std::string(Trim(level["session_token"].AsString())) : ""};
      return;
    }
    location.credentials = {Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                            Variable("AWS_SESSION_TOKEN")};
  }

 private:
  std::string Variable(const std::string& name) const {
    return std::string(Trim(environment_(name).value_or("")));
  }

  Setting place_;
  Setting own_;
  Setting top_;
  const Setting::Environment& environment_;
};

}  // namespace

std::vector<std::string> S3ConnectionKeys() {
  return {"endpoint",      "region",    "path_style", "access_key", "secret_key",
          "session_token", "anonymous", "ca_file",    "timeout"};
}

S3Location ParseS3Location(const Setting& place, std::vector<std::string> own_keys,
                           const Setting::Environment& environment) {
  for (std::string& key : S3ConnectionKeys()) own_keys.push_back(std::move(key));
  own_keys.emplace_back("s3");
  if (place.is_map()) place.AllowKeys(own_keys);
  S3Location location;
  ParseS3Url(place.is_map() ? place.Require("s3") : place, location);

  const S3Levels levels(place, environment);
  location.region = levels.Text("region", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (location.region.empty()) location.region = "us-east-1";
  if (!IsS3Name(location.region) || location.region.find('.') != std::string::npos)
    levels.Refuse("region", "AWS_REGION", "expected a region such as eu-west-1");

  const std::string endpoint = levels.Text("endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (endpoint.empty() && !levels["endpoint"]) {
    location.endpoint = "https://s3." + location.region + ".amazonaws.com" +
                        (location.region.starts_with("cn-") ? ".cn" : "");
    // No certificate covers a name with a dot in it, and host names have no capitals.
    location.path_style = location.bucket.find_first_of("._") != std::string::npos ||
                          ToLower(location.bucket) != location.bucket;
  } else if (location.endpoint = S3Origin(endpoint); location.endpoint.empty()) {
    levels.Refuse("endpoint", "AWS_ENDPOINT_URL",
                  "expected the server's address, as in https://HOST:PORT, with no path and no password");
  }
  if (levels["path_style"]) location.path_style = levels["path_style"].AsBool();
  levels.ReadCredentials(location);
  location.ca_file =
      levels["ca_file"] ? levels["ca_file"].AsPath() : levels.Text("ca_file", {"AWS_CA_BUNDLE"});
  if (levels["timeout"]) location.timeout = ParseInterval(levels["timeout"]);
  return location;
}

}  // namespace weir::net
