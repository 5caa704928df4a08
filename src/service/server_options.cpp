#include "service/server_options.h"

#include "base/text.h"

namespace weir::service {
namespace {

ServerLimits ParseServerLimits(const Setting& setting) {
  setting.AllowKeys({"body", "buffered", "uninspected", "connections", "timeout"});
  const auto positive = [&](std::string_view key, auto value) {
    if (value <= decltype(value){}) setting[key].Refuse("must be more than zero");
    return value;
  };
  ServerLimits limits;
  if (setting["body"]) limits.body_bytes = positive("body", setting["body"].AsBytes());
  limits.buffered_bytes = 4 * limits.body_bytes;
  if (const Setting buffered = setting["buffered"]) {
    limits.buffered_bytes = buffered.AsBytes();
    if (limits.buffered_bytes < limits.body_bytes) buffered.Refuse("must be at least as large as `body`");
  }
  if (setting["uninspected"])
    limits.uninspected_batches = positive("uninspected", setting["uninspected"].AsInt());
  if (setting["connections"]) limits.connections = positive("connections", setting["connections"].AsInt());
  if (setting["timeout"]) limits.timeout = positive("timeout", AsDuration(setting["timeout"]));
  return limits;
}

}  // namespace

ServerOptions ParseServerOptions(const Setting& server) {
  server.AllowKeys({"listen", "tls", "hosts", "allow_programs", "limits"});
  ServerOptions options;
  if (server["listen"]) options.listen = server["listen"].AsString();
  if (const Setting tls = server["tls"]) {
    tls.AllowKeys({"certificate", "key"});
    options.tls_certificate = tls.Require("certificate").AsPath();
    options.tls_key = tls.Require("key").AsPath();
  }
  for (const Setting& host : server["hosts"].Items()) {
    options.hosts.push_back(ToLower(host.AsString()));
    if (options.hosts.back().find_first_of(":/") != std::string::npos) {
      host.Refuse("write a name alone, like weir.example.com, with no scheme or port");
    }
  }
  if (server["allow_programs"]) options.allow_programs = server["allow_programs"].AsBool();
  options.limits = ParseServerLimits(server["limits"]);
  return options;
}

}  // namespace weir::service
