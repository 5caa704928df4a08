#include "outbound/gates/switch.h"

#include "base/error.h"
#include "base/text.h"
#include "net/subprocess.h"

namespace weir::outbound {
namespace {

using GateKind = OutsideGateOptions::Kind;

std::string CallConsumer(const net::Endpoint& endpoint, const std::string& method, const std::string& path,
                         const Json& body = {}, net::Login* login = nullptr) {
  net::HttpRequest request =
      endpoint.Request(method, {{"Content-Type", "application/json"}, {"Accept", "application/json, */*"}});
  request.url += path;
  request.max_response_bytes = 4 << 20;
  if (!body.is_null()) request.body = body.Dump();
  net::HttpResponse response = login != nullptr ? login->Send(request) : net::Send(request);
  if (!response.ok()) throw Error(ErrorCode::kUnavailable, net::DescribeRefusal(request.url, response));
  return std::move(response.body);
}

std::string RunCustomAction(const OutsideGateOptions& gate, const OutsideGateOptions::Action& action) {
  if (action.command.empty()) return CallConsumer(action.endpoint, action.method, "");
  StringSink output;
  const net::ProcessResult result = net::RunProcess(
      {.arguments = action.command, .directory = gate.directory, .timeout = gate.timeout}, nullptr, output);
  if (result.timed_out) {
    Fail(ErrorCode::kUnavailable, "{} did not end in {}", action.command[0], FormatDuration(gate.timeout));
  }
  if (!result.ok()) {
    Fail(ErrorCode::kUnavailable, "{} exited with status {}: {}", action.command[0], result.exit_code,
         Shorten(Trim(result.errors), 200));
  }
  return std::move(output.text);
}

std::string ConnectorPath(const OutsideGateOptions& gate) {
  return "/connectors/" + net::PercentEncode(gate.name);
}

std::string DagPath(const OutsideGateOptions& gate) {
  return fmt::format("/api/{}/dags/{}", gate.airflow_api, net::PercentEncode(gate.name));
}

// A connector reports PAUSED before its tasks, which move the data, have stopped.
ConsumerState StateOfConnector(const Json& status) {
  const std::string& connector = status["connector"]["state"].text();
  if (connector.empty()) Fail(ErrorCode::kUnavailable, "the answer is not a connector's status");
  bool paused = connector == "PAUSED" || connector == "STOPPED";
  bool running = connector == "RUNNING";
  std::vector<std::string> odd;
  for (const Json& task : status["tasks"].items()) {
    const std::string& state = task["state"].text();
    paused = paused && (state == "PAUSED" || state == "FAILED");
    running = running && state != "PAUSED";
    if (state != connector) odd.push_back(fmt::format("task {} is {}", task["id"].text(), state));
  }
  if (paused || running) return {paused ? "paused" : "running", Join(odd, ", ")};
  odd.insert(odd.begin(), "the connector is " + connector);
  return {"mixed", Join(odd, ", ")};
}

ConsumerState StateOfFlag(const Json& paused) {
  if (!paused.is_bool()) Fail(ErrorCode::kUnavailable, "the answer does not say whether it is paused");
  return {paused.AsBool() ? "paused" : "running"};
}

ConsumerState StateOfAnswer(std::string_view answer) {
  std::string word = ToLower(Trim(answer));
  if (word.starts_with('{')) {
    const Json json = Json::Parse(answer);
    if (!json["state"].is_string()) return StateOfFlag(json["paused"]);
    word = ToLower(json["state"].text());
  }
  if (word == "paused" || word == "running") return {word};
  Fail(ErrorCode::kUnavailable, "`observe` must answer paused or running, not '{}'", Shorten(word, 40));
}

}  // namespace

ConsumerState ObserveConsumer(const OutsideGateOptions& gate) {
  if (gate.kind == GateKind::kKafkaConnect) {
    return StateOfConnector(Json::Parse(CallConsumer(gate.server, "GET", ConnectorPath(gate) + "/status")));
  }
  if (gate.kind == GateKind::kAirflow) {
    return StateOfFlag(
        Json::Parse(CallConsumer(gate.server, "GET", DagPath(gate), {}, gate.login.get()))["is_paused"]);
  }
  return StateOfAnswer(RunCustomAction(gate, gate.observe));
}

void SwitchConsumer(const OutsideGateOptions& gate, bool paused) {
  if (gate.kind == GateKind::kKafkaConnect) {
    CallConsumer(gate.server, "PUT", ConnectorPath(gate) + (paused ? "/pause" : "/resume"));
  } else if (gate.kind == GateKind::kAirflow) {
    CallConsumer(gate.server, "PATCH", DagPath(gate) + "?update_mask=is_paused",
                 Json::Object({{"is_paused", paused}}), gate.login.get());
  } else {
    RunCustomAction(gate, paused ? gate.pause : gate.resume);
  }
}

}  // namespace weir::outbound
