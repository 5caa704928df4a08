#include "service/connections/doctor.h"

#include <algorithm>

#include "base/text.h"
#include "deliver/fallback.h"
#include "expr/aggregate.h"
#include "net/url.h"
#include "outbound/alerts/alerter.h"
#include "outbound/alerts/alerts.h"
#include "sources/runner.h"

namespace weir::service {
namespace {

// A check's message. A failure is thrown instead.
struct Diagnosis {
  std::string message;
  bool checked = true;
};

std::vector<ProbeRegistration::Lister>& ProbeListers() {
  static std::vector<ProbeRegistration::Lister> listers;
  return listers;
}

void RequireKnown(const std::vector<std::string>& names, const std::vector<std::string>& known,
                  std::string_view what) {
  for (const std::string& name : names) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    Fail(ErrorCode::kInvalid, "there is no {} '{}'{}", what, name, DidYouMean(name, known));
  }
}

class Doctor {
 public:
  Doctor(Workspace& workspace, bool send_test)
      : workspace_(workspace),

        alerts_(outbound::ParseAlertOptions(workspace.config().root["alerts"])),
        send_test_(send_test) {
    for (const config::FeedOptions& feed : workspace_.options().feeds) {
      feeds_.push_back(feed.name);
      for (std::string& owner : outbound::OwnersOf(workspace_.options(), workspace_.lineage(), feed.name,
                                                   outbound::ReadersOf(workspace_.options(), feed.name))) {
        owners_.push_back(std::move(owner));
      }
    }
  }

  Json Run() {
    Check("configuration", [&] {
      return Diagnosis{fmt::format(
          "{} is valid: {}, {}", workspace_.config().path, Count(static_cast<int64_t>(feeds_.size()), "feed"),
          Count(static_cast<int64_t>(workspace_.options().products.size()), "product"))};
    });
    for (const config::FeedOptions& feed : workspace_.options().feeds) CheckFeed(feed);
    for (const config::ProductOptions& product : workspace_.options().products) CheckProduct(product);
    for (const outbound::Destination& destination : alerts_.destinations) {
      Check("destination " + destination.name, [&] { return TryDestination(destination); });
      if (destination.owners.empty() && destination.feeds.empty()) continue;
      Check("routing of " + destination.name, [&] {
        RequireKnown(destination.feeds, feeds_, "feed");
        RequireKnown(destination.owners, owners_, "owner");
        return Diagnosis{"its feeds and owners exist"};
      });
    }
    for (const outbound::Heartbeat& heartbeat : alerts_.heartbeats)
      Check(heartbeat.name, [&] { return TryHeartbeat(heartbeat); });
    for (const ProbeRegistration::Lister& list : ProbeListers()) {
      for (const Probe& probe : list(workspace_))
        Check(probe.subject, [&] { return Diagnosis{probe.check()}; });
    }
    return Json::Object({{"healthy", healthy_}, {"checks", checks_}});
  }

 private:
  void Check(const std::string& subject, const std::function<Diagnosis()>& check) {
    const auto add = [&](const char* result, const std::string& message) {
      checks_.Push(Json::Object({{"subject", subject}, {"result", result}, {"message", message}}));
    };
    try {
      const Diagnosis diagnosis = check();
      add(diagnosis.checked ? "ok" : "unchecked", diagnosis.message);
    } catch (const Error& error) {
      add("failed", error.what());
      healthy_ = false;
    }
  }

  void CheckFeed(const config::FeedOptions& feed) {
    if (feed.setting["source"]) {
      Check("source of " + feed.name, [&] {
        const auto found = sources::CheckSource(workspace_.for_sources(), feed, workspace_.config().folder);
        return Diagnosis{found.value_or("it cannot be tried without fetching"), found.has_value()};
      });
    }
    Check("recipients of " + feed.name,
          [&] { return Recipients({feed.name}, outbound::ReadersOf(workspace_.options(), feed.name)); });
    for (const detect::NamedSql& metric : feed.detect.metrics)
      Check("metric " + metric.name, [&] { return Watched(feed, metric); });
  }

  void CheckProduct(const config::ProductOptions& product) {
    std::vector<std::string> inputs;
    for (const auto& [feed, use] : product.inputs) inputs.push_back(feed);
    // With no destination at all, the feeds' lines have said it.
    if (!alerts_.destinations.empty() && !inputs.empty())
      Check("recipients of " + product.name, [&] { return Recipients(inputs, {product.name}); });
    if (product.sink) Check("sink of " + product.name, [&] { return TrySink(product.name, inputs); });
    if (const auto fallback = deliver::ParseFallback(product)) {
      Check("fallback of " + product.name, [&] {
        if (const auto uncovered = deliver::UncoveredFinding(workspace_.for_view(), product, *fallback)) {
          Fail(ErrorCode::kRefused, "it has stopped, because no default covers this: {}",
               uncovered->finding.message);
        }
        return TrySink(deliver::FallbackName(product.name), inputs);
      });
    }
  }

  Diagnosis Recipients(const std::vector<std::string>& feeds, const std::vector<std::string>& products) {
    std::vector<std::string> reached;
    for (const std::string& feed : feeds) {
      const outbound::Message incident{
          .severity = detect::Severity::kBreaking,
          .feed = feed,
          .owners = outbound::OwnersOf(workspace_.options(), workspace_.lineage(), feed, products)};
      bool heard = false;
      for (const outbound::Destination& destination : alerts_.destinations) {
        if (!Routes(destination, incident)) continue;
        heard = true;
        if (std::find(reached.begin(), reached.end(), destination.name) == reached.end())
          reached.push_back(destination.name);
      }
      if (heard) continue;
      Fail(ErrorCode::kInvalid, "nobody would hear of an incident on {}; {}", feed,
           alerts_.destinations.empty() ? "add `alerts: [{webhook: URL}]`, or another channel"
                                        : "widen a destination's `owners` or `feeds`");
    }
    return {"incidents go to " + ListInWords(reached)};
  }

  Diagnosis Watched(const config::FeedOptions& feed, const detect::NamedSql& metric) {
    const Json known = inspect::LoadBaseline(workspace_.options(), workspace_.tables(), feed.name).Describe();
    if (known["batches"].IntOr(0) == 0) return {feed.name + " has had no batch yet", false};
    std::vector<std::string> paths;
    for (const Json& field : known["fields"].items()) paths.push_back(field["path"].text());
    std::vector<std::string> names;
    const expr::Aggregate aggregate(metric.sql);
    for (const FieldPath& field : aggregate.fields()) {
      names.push_back(field.str());
      const auto covers = [&](const std::string& path) { return field.Covers(FieldPath::Parse(path)); };
      if (std::none_of(paths.begin(), paths.end(), covers)) RequireKnown({field.str()}, paths, "field");
      for (const detect::Kind kind :
           {detect::Kind::kFieldRemoved, detect::Kind::kWentEmpty, detect::Kind::kWentZero}) {
        if (feed.detect.severity.For(
                {.kind = kind, .severity = detect::Severity::kBreaking, .field = field}) !=
            detect::Severity::kInfo)
          continue;
        Fail(ErrorCode::kInvalid, "the feed's `severity` makes {} of {} mere info, so nobody would be told",
             Name(kind), field.str());
      }
    }
    return {names.empty() ? "it reads no field" : "watching " + ListInWords(names)};
  }

  Diagnosis TrySink(const std::string& name, const std::vector<std::string>& inputs) {
    const deliver::Sink& sink = *workspace_.outputs().Of(name).sink;
    if (sink.traits().pulled) return {"its reader comes for the records", false};
    const std::optional<std::string> found = sink.Check(inputs, workspace_.files());
    const std::string error = workspace_.tables().products.Get(name).sink_error;
    if (!error.empty()) Fail(ErrorCode::kUnavailable, "its last delivery failed: {}", error);
    return {found.value_or("it cannot be tried without delivering"), found.has_value()};
  }

  Diagnosis TryDestination(const outbound::Destination& destination) {
    outbound::Outbox outbox(workspace_.tables(), workspace_.clock());
    if (send_test_) {
      const outbound::SendResult result = SendTestAlert(
          destination, destination.owners.empty() ? owners_ : destination.owners, workspace_.clock().Now());
      if (!result.problem.empty()) Fail(ErrorCode::kUnavailable, "{}", result.problem);
      outbox.ForgetFailures(destination.name);
      return {"it took a test alert"};
    }
    const bool is_email = destination.channel == outbound::Channel::kEmail;
    is_email ? net::CheckSmtp(destination.smtp) : net::CheckConnection(destination.endpoint);
    const outbound::DestinationHealth health = outbox.Health(destination.name);
    if (health.failures > 0)
      Fail(ErrorCode::kUnavailable, "its last alert failed ({} waiting): {}", health.waiting, health.problem);
    return {net::HostOf(is_email ? destination.smtp.url : destination.endpoint.url) +
            " accepts connections; --send-test sends an alert"};
  }

  Diagnosis TryHeartbeat(const outbound::Heartbeat& heartbeat) const {
    if (const std::string problem = SendHeartbeat(heartbeat); !problem.empty())
      Fail(ErrorCode::kUnavailable, "{}", problem);
    return {net::HostOf(heartbeat.endpoint.url) + " took a heartbeat"};
  }

  Workspace& workspace_;

  outbound::AlertOptions alerts_;
  bool send_test_;
  std::vector<std::string> feeds_;
  std::vector<std::string> owners_;
  Json checks_ = Json::Array();
  bool healthy_ = true;
};

}  // namespace

ProbeRegistration::ProbeRegistration(Lister list) { ProbeListers().push_back(std::move(list)); }

Json Diagnose(Workspace& workspace, bool send_test) { return Doctor(workspace, send_test).Run(); }

}  // namespace weir::service
