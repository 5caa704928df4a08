#include <algorithm>
#include <set>

#include "base/text.h"
#include "deliver/fallback_options.h"
#include "detect/privacy.h"
#include "incident/decide.h"
#include "outbound/alerts/alerts.h"

namespace weir::outbound {
namespace {

// A change that has lasted this long without harm is no longer news.
constexpr Duration kLongestWarning = std::chrono::days(7);
constexpr Duration kLongestBareWarning = std::chrono::days(1);  // One that no finding will end.

Alert Trouble(std::string key, std::string event, std::string title, const std::string& cause,
              const std::string& effect) {
  return {.message = {.event = std::move(event),
                      .thread = std::move(key),
                      .severity = detect::Severity::kBreaking,
                      .title = std::move(title),
                      .sections = {{"What happened", {cause}},
                                   {"Effect", {effect}},
                                   {"Next", {"weir doctor", "weir status"}, true}}},
          .needs_person = true};
}

}  // namespace

Alert WarningAlert(const view::Deps& deps, const std::vector<control::Event>& warnings,
                   const std::string& url) {
  const control::Event& first = warnings.front();
  std::vector<std::string> lines;
  std::vector<std::string> keys;
  std::vector<detect::Finding> findings;
  for (const control::Event& warning : warnings) {
    const auto* about = warning.As<control::details::Warning>();
    if (about != nullptr) keys.push_back(findings.emplace_back(detect::ForOutside(about->finding)).Key());
    lines.push_back(about != nullptr ? findings.back().message : warning.message);
  }
  std::vector<std::string> running = ReadersOf(deps.options, first.feed);
  const std::vector<std::string> owners = OwnersOf(deps.options, deps.lineage, first.feed, running);
  std::erase_if(running, [&](const std::string& product) {
    return !deps.tables.incidents.EnforcedHolds(product).empty();
  });

  const std::string at = FormatTime(std::chrono::floor<std::chrono::seconds>(first.at));
  const bool has_batch = !findings.empty() && !findings.front().batch.empty();
  const bool of_source = !findings.empty() && findings.front().kind == detect::Kind::kSourceFailed;
  const std::vector<std::string> next = {of_source ? "weir doctor" : "weir status"};
  Message message{
      .event = "warning",
      .thread = fmt::format("warning-{}", first.id),
      .title = fmt::format("{} (warning): {}", first.feed.empty() ? "Weir" : first.feed,
                           findings.empty() ? first.message : incident::Summarize(findings)),
      .feed = first.feed,
      .owners = owners,
      .started = first.at,
      .url = url.empty() ? "" : url + "/",
      .sections = {{"What changed", lines},
                   {"Since",
                    {has_batch ? fmt::format("batch {}, seen at {}", findings.front().batch, at) : at}},
                   {"Held", {"nothing for this warning"}}},
      .data = Json::Object({{"held", Json::Array()},
                            {"running", running},
                            {"next", next},
                            {"findings", FindingsForAlert(findings)},
                            {"keys", keys}})};
  if (!running.empty()) message.sections.push_back({"Still running", {Join(running, ", ")}});
  if (const auto* about = first.As<control::details::Warning>(); about != nullptr && about->finding_id) {
    message.sections.push_back({"Was it worth telling?",
                                {fmt::format("weir mark {} useful", *about->finding_id),
                                 fmt::format("weir mark {} noise", *about->finding_id)},
                                true});
  }
  message.sections.push_back({"Next", next, true});
  return {std::move(message)};
}

Alert WarningFollowUp(control::Tables& tables, Message told, Time now) {
  const std::vector<std::string> keys = told.data["keys"].AsStrings();
  bool over = !keys.empty();
  bool lapses = true;
  for (const std::string& key : keys) {
    const auto stored = tables.findings.Latest(told.feed, key);
    if (!stored || stored->over) continue;
    over = false;
    lapses = lapses && stored->finding.kind != detect::Kind::kSourceFailed &&
             stored->finding.kind != detect::Kind::kBacklogExpiring &&
             stored->finding.kind != detect::Kind::kCheckFailed;
  }
  const bool lapsed = lapses && now - told.started >= (keys.empty() ? kLongestBareWarning : kLongestWarning);
  Alert alert = over || lapsed ? EndOf(std::move(told), now) : Alert{std::move(told)};
  alert.quiet = !over;
  return alert;
}

Alert EndOf(Message told, Time now) {
  told.event = "resolved";
  told.status = Message::Status::kResolved;
  told.title = "Ended. " + told.title;
  told.sections = {{"It was", told.sections.at(0).lines},
                   {"Lasted", {FormatDuration(std::max(now - told.started, Duration(0)))}}};
  return {std::move(told), "resolved"};
}

std::vector<Alert> TroubleAlerts(const view::Deps& deps, int64_t sink_failures) {
  // In one statement, since every writer waits while alerts are reviewed.
  const std::set<std::string> failing = deps.tables.products.Failing(sink_failures);
  std::vector<Alert> alerts;
  for (const config::ProductOptions& product : deps.options.products) {
    for (const std::string& name : {product.name, deliver::FallbackName(product.name)}) {
      if (!failing.contains(name)) continue;
      const bool is_fallback = name != product.name;
      if (is_fallback && deps.tables.incidents.EnforcedHolds(product.name).empty()) continue;
      const control::Product state = deps.tables.products.Get(name);
      Message& message =
          alerts
              .emplace_back(Trouble(
                  "sink " + name, "sink_failed", fmt::format("Delivery to {} is failing", name),
                  state.sink_error,
                  "Its records wait in the log, and Weir keeps trying. Other products are not delayed."))
              .message;
      if (!product.inputs.empty()) message.feed = product.inputs.begin()->first;
      message.owners = OwnersOf(deps.options, deps.lineage, "", {product.name});
      message.data = Json::Object({{"product", product.name}});
    }
  }
  for (const config::FeedOptions& feed : deps.options.feeds) {
    const std::string reason = deps.tables.feeds.Get(feed.name).stalled;
    if (reason.empty()) continue;
    Message& message =
        alerts
            .emplace_back(Trouble("feed " + feed.name, "feed_stalled", feed.name + " cannot be inspected",
                                  detect::StallForOutside(reason),
                                  "Its batches wait in the log, and so do the products that read it."))
            .message;
    message.feed = feed.name;
    message.owners = OwnersOf(deps.options, deps.lineage, feed.name, ReadersOf(deps.options, feed.name));
  }
  return alerts;
}

}  // namespace weir::outbound
