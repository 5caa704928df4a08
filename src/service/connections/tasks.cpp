#include "base/text.h"
#include "flow/sinks/fallback.h"
#include "flow/sources/runner.h"
#include "net/url.h"
#include "outbound/alerts/alerter.h"
#include "outbound/alerts/disk_alarm.h"
#include "service/as_of.h"
#include "service/connections/side_by_side.h"

namespace weir::service {
namespace {

struct AlertingPart {
  explicit AlertingPart(Workspace& workspace)
      : alerter(workspace.engine(), outbound::ParseAlertOptions(workspace.config().root["alerts"]),
                workspace.config().root["url"] ? workspace.config().root["url"].AsString() : "") {}

  outbound::Alerter alerter;
};

void RunAlerts(const TaskRun& run) {
  const std::vector<std::string> problems =
      run.workspace.Part<AlertingPart>().alerter.Run(TimeForTasks(run.workspace), run.once, &run.stop);
  if (!problems.empty()) Fail(ErrorCode::kUnavailable, "{}", Join(problems, ". "));
}

struct DiskAlarmPart {
  explicit DiskAlarmPart(Workspace& workspace)
      : alarm(workspace.engine().files, workspace.engine().folder.root,
              outbound::ParseAlertOptions(workspace.config().root["alerts"]).destinations) {}

  outbound::DiskAlarm alarm;
};

void RunDiskAlarm(const TaskRun& run) {
  run.workspace.Part<DiskAlarmPart>().alarm.Run(run.workspace.clock().Now(), &run.stop);
}

void RunSources(const TaskRun& run) {
  flow::Engine& engine = run.workspace.engine();
  std::vector<std::function<void()>> jobs;
  for (const flow::FeedOptions& feed : engine.options.feeds) {
    if (!feed.setting["source"] || feed.topic) continue;
    jobs.emplace_back([&, source = flow::SourceOf(feed, run.workspace.config().folder)] {
      flow::RunSourceIfDue(engine, feed, source, TimeForTasks(run.workspace), &run.stop);
    });
  }
  RunSideBySide(run, jobs);
}

void RunFallbacks(const TaskRun& run) {
  if (!run.once) return;  // Under `serve` they go with the other deliveries.
  flow::Engine& engine = run.workspace.engine();
  std::vector<std::function<void()>> jobs;
  for (const flow::ProductOptions& product : engine.options.products) {
    const std::optional<flow::Fallback> fallback = flow::ParseFallback(product);
    if (fallback) jobs.emplace_back([&, fallback] { DeliverFallback(engine, product, *fallback, {}); });
  }
  RunSideBySide(run, jobs);
}

void CheckPublicUrl(const Setting& url, const Config& /*config*/) {
  const auto parts = net::ParseUrl(url.AsString());
  if (net::IsHttpUrl(url.AsString()) && parts->password.empty() && parts->query.empty()) return;
  url.Refuse("expected the address at which people open the console, such as https://weir.example.com");
}

void CheckFallbacks(const Setting& fallback, const Config& config) {
  std::map<std::pair<std::string, std::string>, std::string> writers;  // By place and feed.
  const auto claim = [&](const flow::ProductOptions& product, const flow::Sink& sink,
                         const std::string& name) {
    for (const auto& [feed, use] : product.inputs) {
      const std::string place = sink.ExclusivePlace() + sink.SharedPlace();
      const auto [writer, is_first] = writers.try_emplace({place, feed}, name);
      const bool are_products = name == product.name && config.flow.FindProduct(writer->second) != nullptr;
      if (is_first || place.empty() || are_products) continue;
      fallback.Refuse(fmt::format("degraded records need a place of their own, and {} shares one with {}",
                                  name, writer->second));
    }
  };
  for (const flow::ProductOptions& product : config.flow.products) {
    if (product.sink) claim(product, *product.sink, product.name);
    if (const auto parsed = flow::ParseFallback(product)) {
      parsed->sink->CheckInputs(config.flow, product);
      claim(product, *parsed->sink, flow::FallbackName(product.name));
    }
  }
}

const KeyRegistration kAlertsKey(KeyRegistration::Level::kTop, "alerts",
                                 [](const Setting& alerts, const Config&) {
                                   outbound::ParseAlertOptions(alerts);
                                 });
const KeyRegistration kPublicUrlKey(KeyRegistration::Level::kTop, "url", CheckPublicUrl);
const KeyRegistration kSourceKey(KeyRegistration::Level::kFeed, "source",
                                 [](const Setting& source, const Config&) {
                                   flow::ParseSourceOptions(source);
                                 });
const KeyRegistration kFallbackKey(KeyRegistration::Level::kProduct, "fallback", CheckFallbacks);

const TaskRegistration kSourcesTask(
    {.name = "sources", .phase = Task::Phase::kCollect, .where = Task::Where::kLogKeeper, .run = RunSources});
const TaskRegistration kFallbacksTask({.name = "fallbacks",
                                       .phase = Task::Phase::kFollowUp,
                                       .pause = std::chrono::hours(1),
                                       .run = RunFallbacks});
const TaskRegistration kAlertsTask(
    {.name = "alerts", .phase = Task::Phase::kTell, .pause = Duration(250), .run = RunAlerts});
const TaskRegistration kDiskAlarmTask({.name = "disk alarm",
                                       .phase = Task::Phase::kTell,
                                       .pause = std::chrono::seconds(2),
                                       .where = Task::Where::kEveryWorker,
                                       .run = RunDiskAlarm});

}  // namespace
}  // namespace weir::service
