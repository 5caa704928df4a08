#include "base/text.h"
#include "deliver/delivery.h"
#include "net/url.h"
#include "outbound/alerts/alerter.h"
#include "outbound/alerts/disk_alarm.h"
#include "service/connections/side_by_side.h"
#include "service/workspace.h"
#include "sources/runner.h"
#include "sources/source.h"

namespace weir::service {
namespace {

Task::Run StartAlerts(Workspace& workspace) {
  const Setting& root = workspace.config().root;
  const auto alerter = std::make_shared<outbound::Alerter>(workspace.for_view(), workspace.clock(),
                                                           outbound::ParseAlertOptions(root["alerts"]),
                                                           root["url"] ? root["url"].AsString() : "");
  return [alerter](const TaskRun& run) {
    const std::vector<std::string> problems = alerter->Run(run.workspace.TimeForTasks(), run.once, &run.stop);
    if (!problems.empty()) Fail(ErrorCode::kUnavailable, "{}", Join(problems, ". "));
  };
}

Task::Run StartDiskAlarm(Workspace& workspace) {
  const auto alarm = std::make_shared<outbound::DiskAlarm>(
      workspace.files(), workspace.options().state.root,
      outbound::ParseAlertOptions(workspace.config().root["alerts"]).destinations);
  return [alarm](const TaskRun& run) { alarm->Run(run.workspace.clock().Now(), &run.stop); };
}

void RunSources(const TaskRun& run) {
  Workspace& workspace = run.workspace;
  std::vector<std::function<void()>> jobs;
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (!feed.setting["source"] || feed.topic) continue;
    jobs.emplace_back([&] {
      sources::RunSourceIfDue(workspace.for_sources(), feed, workspace.config().folder,
                              workspace.TimeForTasks(), &run.stop);
    });
  }
  RunSideBySide(run, jobs);
}

void RunFallbacks(const TaskRun& run) {
  if (!run.once) return;  // Under `serve` they go with the other deliveries.
  Workspace& workspace = run.workspace;
  std::vector<std::function<void()>> jobs;
  for (const std::unique_ptr<deliver::Output>& output : workspace.outputs().all()) {
    if (output->fallback) jobs.emplace_back([&] { deliver::Deliver(workspace.for_deliver(), output->name); });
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
  const auto claim = [&](const config::ProductOptions& product, const config::SinkTraits& sink,
                         const std::string& name) {
    for (const auto& [feed, use] : product.inputs) {
      const std::string place = sink.exclusive_place + sink.shared_place;
      const auto [writer, is_first] = writers.try_emplace({place, feed}, name);
      const bool are_products = name == product.name && config.options.FindProduct(writer->second) != nullptr;
      if (is_first || place.empty() || are_products) continue;
      fallback.Refuse(fmt::format("degraded records need a place of their own, and {} shares one with {}",
                                  name, writer->second));
    }
  };
  for (const config::ProductOptions& product : config.options.products) {
    if (product.sink) claim(product, *product.sink, product.name);
    if (const auto parsed = deliver::ParseFallback(product)) {
      parsed->sink->CheckInputs(config.options, product);
      claim(product, parsed->sink->traits(), deliver::FallbackName(product.name));
    }
  }
}

const KeyRegistration kAlertsKey(KeyRegistration::Level::kTop, "alerts",
                                 [](const Setting& alerts, const Config&) {
                                   outbound::ParseAlertOptions(alerts);
                                 });
const KeyRegistration kPublicUrlKey(KeyRegistration::Level::kTop, "url", CheckPublicUrl);
const KeyRegistration kSourceKey(KeyRegistration::Level::kFeed, "source",
                                 [](const Setting& source, const Config&) { sources::MakeSource(source); });
const KeyRegistration kFallbackKey(KeyRegistration::Level::kProduct, "fallback", CheckFallbacks);

const TaskRegistration kSourcesTask(
    {.name = "sources", .phase = Task::Phase::kCollect, .where = Task::Where::kLogKeeper, .run = RunSources});
const TaskRegistration kFallbacksTask({.name = "fallbacks",
                                       .phase = Task::Phase::kFollowUp,
                                       .pause = std::chrono::hours(1),
                                       .run = RunFallbacks});
const TaskRegistration kAlertsTask(
    {.name = "alerts", .phase = Task::Phase::kTell, .pause = Duration(250), .start = StartAlerts});
const TaskRegistration kDiskAlarmTask({.name = "disk alarm",
                                       .phase = Task::Phase::kTell,
                                       .pause = std::chrono::seconds(2),
                                       .where = Task::Where::kEveryWorker,
                                       .start = StartDiskAlarm});

}  // namespace
}  // namespace weir::service
