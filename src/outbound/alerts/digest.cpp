#include <algorithm>

#include "base/text.h"
#include "outbound/alerts/alerts.h"

namespace weir::outbound {
namespace {

constexpr int64_t kMostInDigest = 10000;

struct DigestFigures {
  int64_t opened = 0;
  int64_t warnings = 0;
  int64_t holds_ended = 0;  // Resolved incidents that had held a product.
  int64_t false_holds = 0;
  int64_t accepted_holds = 0;  // Let through unrepaired, and not called a false alarm.
  std::vector<Duration> to_contain;
  std::vector<Duration> to_resolve;
  std::vector<std::string> still_open;
};

std::optional<Duration> MedianOf(std::vector<Duration> values) {
  if (values.empty()) return std::nullopt;
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string SpreadInWords(const std::vector<Duration>& values) {
  if (values.empty()) return "no incident to measure";
  return fmt::format("median {}, longest {}", FormatDuration(*MedianOf(values)),
                     FormatDuration(*std::max_element(values.begin(), values.end())));
}

Json MedianSeconds(const std::vector<Duration>& values) {
  const auto median = MedianOf(values);
  return median ? Json(static_cast<double>(median->count()) / 1000) : Json();
}

void CountIncident(control::Tables& tables, const control::Incident& incident, const Alert& alert, Time from,
                   DigestFigures& figures) {
  const std::vector<control::Event> events = EventsOfEpisode(tables, incident.id);
  const Time opened = alert.message.started;
  if (opened > from) {
    ++figures.opened;
    if (incident.began && incident.began <= tables.batches.End().sequence) {
      const Time arrived = tables.batches.Get(incident.began).arrived;
      if (arrived <= opened) figures.to_contain.push_back(opened - arrived);
    }
  }
  if (!incident.resolved_at) return figures.still_open.push_back(alert.message.title);
  figures.to_resolve.push_back(std::max(*incident.resolved_at - opened, Duration(0)));
  if (ProductsEverHeld(events).empty()) return;
  ++figures.holds_ended;
  if (EndedAsFalseAlarm(events)) {
    ++figures.false_holds;
  } else if (IsAccepted(incident.resolution)) {
    ++figures.accepted_holds;
  }
}

DigestFigures GatherFigures(const view::Deps& deps, const Destination& destination, Time from) {
  DigestFigures figures;
  for (const control::Incident& incident : deps.tables.incidents.Latest(kMostInDigest)) {
    if (incident.resolved_at && *incident.resolved_at <= from) continue;
    Alert alert = IncidentAlert(deps, incident, "");
    alert.message.severity = detect::Severity::kBreaking;  // One that was expected counts too.
    if (Routes(destination, alert.message)) CountIncident(deps.tables, incident, alert, from, figures);
  }
  for (const config::FeedOptions& feed : deps.options.feeds) {
    const Message about{
        .severity = detect::Severity::kBreaking,
        .feed = feed.name,
        .owners = OwnersOf(deps.options, deps.lineage, feed.name, ReadersOf(deps.options, feed.name))};
    if (!Routes(destination, about)) continue;
    for (const control::StoredFinding& stored : deps.tables.findings.Recent(feed.name, kMostInDigest)) {
      if (stored.at > from && stored.finding.severity == detect::Severity::kWarning) ++figures.warnings;
    }
  }
  return figures;
}

}  // namespace

Message DigestMessage(const view::Deps& deps, const Destination& destination, Time from, Time to,
                      const std::string& url) {
  const DigestFigures figures = GatherFigures(deps, destination, from);
  const auto resolved = static_cast<int64_t>(figures.to_resolve.size());
  const auto whole = [](Time time) { return FormatTime(std::chrono::floor<std::chrono::seconds>(time)); };
  Message message{
      .event = "digest",
      .thread = fmt::format("digest-{}", ToMillis(to)),
      .status = Message::Status::kNotice,
      .severity = detect::Severity::kInfo,
      .title =
          fmt::format("Digest: {} opened, {} resolved, {} still open, {}", Count(figures.opened, "incident"),
                      resolved, figures.still_open.size(), Count(figures.warnings, "warning")),
      .owners = destination.owners,
      .started = to,
      .url = url.empty() ? "" : url + "/",
      .sections = {{"Period", {whole(from) + " to " + whole(to)}},
                   {"Time to contain", {SpreadInWords(figures.to_contain)}},
                   {"Time to resolve", {SpreadInWords(figures.to_resolve)}},
                   {"False holds",
                    {fmt::format("{} of {} that ended; {} more accepted without a repair",
                                 figures.false_holds, figures.holds_ended, figures.accepted_holds)}}},
      .data = Json::Object({{"opened", figures.opened},
                            {"resolved", resolved},
                            {"open", figures.still_open.size()},
                            {"warnings", figures.warnings},
                            {"median_seconds_to_contain", MedianSeconds(figures.to_contain)},
                            {"median_seconds_to_resolve", MedianSeconds(figures.to_resolve)},
                            {"holds_ended", figures.holds_ended},
                            {"false_holds", figures.false_holds},
                            {"accepted_holds", figures.accepted_holds}})};
  if (!figures.still_open.empty()) message.sections.push_back({"Still open", figures.still_open});
  if (message.owners.empty()) {
    std::vector<std::string> products;
    for (const config::ProductOptions& product : deps.options.products) {
      const auto is_read = [&](const std::string& feed) { return product.Reads(feed); };
      if (destination.feeds.empty() ||
          std::any_of(destination.feeds.begin(), destination.feeds.end(), is_read))
        products.push_back(product.name);
    }
    message.owners = OwnersOf(deps.options, deps.lineage, "", products);
  }
  return message;
}

}  // namespace weir::outbound
