#include "outbound/gates/options.h"

#include "base/json.h"

namespace weir::outbound {
namespace {

net::Endpoint ParseGateEndpoint(const Setting& url, const Setting& gate, Duration timeout) {
  net::Endpoint endpoint = net::ParseEndpoint(url, gate, timeout);
  net::AddAuthorization(gate, endpoint);
  return endpoint;
}

// Airflow 3 takes no Basic login.
std::shared_ptr<net::Login> AirflowLogin(const net::Endpoint& server, const Setting& gate) {
  net::HttpRequest request = server.Request("POST", {{"Content-Type", "application/json"}});
  request.url += "/auth/token";
  request.body =
      Json::Object({{"username", gate["user"].AsString()}, {"password", gate.Require("password").AsString()}})
          .Dump();
  return std::make_shared<net::Login>(std::move(request));
}

OutsideGateOptions::Action ParseGateAction(const Setting& gate, const char* key, const char* method,
                                           Duration timeout) {
  const Setting setting = gate.Require(key);
  if (!setting.is_map()) setting.Refuse("write {command: [PROGRAM, ARGUMENT...]} or {url: URL}");
  setting.AllowKeys({"command", "url", "method"});
  OutsideGateOptions::Action action{.command = setting["command"].AsStrings(), .method = method};
  if (setting["url"]) action.endpoint = ParseGateEndpoint(setting["url"], gate, timeout);
  if (action.endpoint.url.empty() == action.command.empty())
    setting.Refuse("needs either `command` or `url`");
  if (setting["method"])
    action.method = setting["method"].AsChoice({"GET", "POST", "PUT", "PATCH", "DELETE"});
  return action;
}

OutsideGateOptions ParseOutsideGate(const Setting& setting, bool has_sink) {
  const auto allow = [&](std::vector<std::string> keys) {
    keys.insert(keys.end(),
                {"headers", "token", "user", "password", "ca_file", "timeout", "every", "gets_repairs"});
    setting.AllowKeys(keys);
  };
  OutsideGateOptions gate;
  gate.gets_repairs = setting["gets_repairs"] ? setting["gets_repairs"].AsBool() : has_sink;
  if (setting["timeout"]) gate.timeout = net::ParseInterval(setting["timeout"]);
  if (setting["every"]) gate.every = AsDuration(setting["every"]);
  if (setting.key() == "custom") {
    allow({"name", "pause", "resume", "observe"});
    gate.name = setting.Require("name").AsString();
    gate.pause = ParseGateAction(setting, "pause", "POST", gate.timeout);
    gate.resume = ParseGateAction(setting, "resume", "POST", gate.timeout);
    gate.observe = ParseGateAction(setting, "observe", "GET", gate.timeout);
    return gate;
  }
  if (setting.key() == "kafka_connect") {
    allow({"url", "connector"});
    gate.kind = OutsideGateOptions::Kind::kKafkaConnect;
    gate.name = setting.Require("connector").AsString();
  } else {
    allow({"url", "dag", "api"});
    gate.kind = OutsideGateOptions::Kind::kAirflow;
    gate.name = setting.Require("dag").AsString();
    if (setting["api"]) gate.airflow_api = setting["api"].AsChoice({"v1", "v2"});
  }
  const bool logs_in = gate.kind == OutsideGateOptions::Kind::kAirflow && gate.airflow_api == "v2" &&
                       setting["user"] && !setting["token"];
  gate.server =
      (logs_in ? net::ParseEndpoint : ParseGateEndpoint)(setting.Require("url"), setting, gate.timeout);
  while (gate.server.url.ends_with('/')) gate.server.url.pop_back();
  if (logs_in) gate.login = AirflowLogin(gate.server, setting);
  return gate;
}

}  // namespace

std::string OutsideGateOptions::Id() const {
  return (kind == Kind::kKafkaConnect ? "kafka_connect:"
          : kind == Kind::kAirflow    ? "airflow:"
                                      : "custom:") +
         name;
}

std::vector<OutsideGateOptions> ParseOutsideGates(const Setting& gates, const std::string& directory,
                                                  bool has_sink) {
  std::vector<OutsideGateOptions> parsed;
  for (const Setting& item : gates.Items()) {
    item.AllowKeys({"kafka_connect", "airflow", "custom"});
    if (item.Entries().size() != 1) item.Refuse("needs exactly one of kafka_connect, airflow and custom");
    parsed.push_back(ParseOutsideGate(item.Entries().front(), has_sink));
    parsed.back().directory = directory;
  }
  return parsed;
}

}  // namespace weir::outbound
