#include "report/review.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "contain/snoozing.h"
#include "incident/decide.h"
#include "report/findings.h"

namespace weir::report {
namespace {

using control::Mark;
using std::chrono::days;

struct Tally {
  int64_t total = 0;
  int64_t right = 0;
  int64_t wrong = 0;

  void Add(Mark mark) {
    ++total;
    right += mark == Mark::kUseful ? 1 : 0;
    wrong += mark == Mark::kNoise ? 1 : 0;
  }
  Json Report() const { return Json::Object({{"total", total}, {"right", right}, {"wrong", wrong}}); }
};

struct JudgedIncident {
  control::Incident incident;
  int64_t finding = 0;  // Its first.
  Mark verdict = Mark::kNone;
};

// One useful finding makes an incident right. Without marks, the way it was settled says.
Mark VerdictOn(control::Tables& tables, const control::Incident& incident,
               const std::vector<const control::StoredFinding*>& findings) {
  for (const Mark mark : {Mark::kUseful, Mark::kNoise}) {
    if (std::ranges::count(findings, mark, &control::StoredFinding::mark) != 0) return mark;
  }
  if (IsAccepted(incident.resolution))
    return EndedAsFalseAlarm(tables.events.Of(incident.id)) ? Mark::kNoise : Mark::kUseful;
  return IsApproved(incident.resolution) ? Mark::kUseful : Mark::kNone;
}

bool IsObserved(const config::Options& options, const config::FeedOptions& feed) {
  return feed.observe || std::ranges::any_of(options.Readers(feed.name),
                                             [&](const auto* product) { return product->Observes(feed); });
}

// Whole days from one point of the feed's life to the present, by the clock or by its batches' times.
int64_t DaysSince(control::Tables& tables, const std::string& feed, Time by_clock, Time by_batches,
                  Time now) {
  const std::vector<control::Batch> latest = tables.batches.Latest(feed, 1);
  return std::max(now - by_clock, latest.empty() ? Duration(0) : latest.front().time - by_batches) / days(1);
}

// What stands between this incident, which would have held products, and enforcing. Empty if nothing does.
std::string ObstacleIn(control::Tables& tables, const JudgedIncident& judged, Time now) {
  const control::Incident& incident = judged.incident;
  if (IsOpen(incident.state))
    return fmt::format("incident {0} is open, and would hold at once; settle it: weir incident show {0}",
                       incident.name());
  if (judged.verdict == Mark::kNone)
    return fmt::format(
        "nobody has said whether incident {0} was right: weir mark {1} useful, or weir mark {1} noise",
        incident.name(), judged.finding);
  const std::optional<control::Batch> began = tables.batches.FirstFrom(incident.began);
  const int64_t since = DaysSince(tables, incident.feed, incident.opened_at, began ? began->time : now, now);
  if (judged.verdict == Mark::kUseful || since >= kDaysToObserve) return "";
  return fmt::format("incident {} was a false alarm; observe it for {} more", incident.name(),
                     Count(kDaysToObserve - since, "day"));
}

Json ObservationReport(const view::Deps& deps, const config::FeedOptions& feed,
                       const control::Observation& observation, const std::vector<JudgedIncident>& incidents,
                       Time now) {
  control::Tables& tables = deps.tables;
  const int64_t observed = DaysObserved(tables, feed.name, observation, now);
  std::vector<std::string> reasons;
  if (observed < kDaysToObserve)
    reasons.push_back(fmt::format("it has been observed for {} of {} days", observed, kDaysToObserve));
  if (deps.options.Readers(feed.name).empty())
    reasons.emplace_back("no product reads it, so there is nothing to hold");
  Json holds = Json::Array();
  for (const JudgedIncident& judged : incidents) {
    const std::vector<std::string> products =
        ProductsEverHeld(tables.events.Of(judged.incident.id), /*observed=*/true);
    if (products.empty() || judged.incident.opened_at < observation.since) continue;
    const std::vector<detect::Finding> findings = FindingsForOutside(tables, judged.incident);
    holds.Push(Json::Object(
        {{"incident", judged.incident.name()},
         {"finding", std::to_string(judged.finding)},
         {"began", findings.empty() ? "" : findings.front().batch},
         {"summary", incident::Summarize(findings)},
         {"products", products},
         {"right", judged.verdict == Mark::kNone ? Json() : Json(judged.verdict == Mark::kUseful)}}));
    if (std::string obstacle = ObstacleIn(tables, judged, now); !obstacle.empty())
      reasons.push_back(std::move(obstacle));
  }
  const std::string verdict = fmt::format(
      "In {} of observe mode, Weir would have held {}. {} is {}ready for enforce", Count(observed, "day"),
      holds.items().empty() ? "nothing" : "products " + Count(std::ssize(holds.items()), "time"), feed.name,
      reasons.empty() ? "" : "not yet ");
  return Json::Object({{"days", observed},
                       {"would_have_held", holds},
                       {"ready", reasons.empty()},
                       {"reasons", reasons},
                       {"learning", tables.feeds.Get(feed.name).summary["learning"].AsStrings()},
                       {"verdict", verdict}});
}

}  // namespace

std::optional<control::Observation> ObservationOf(const view::Deps& deps, const config::FeedOptions& feed,
                                                  const std::map<std::string, control::Observation>& stored,
                                                  Time now) {
  const bool observing = IsObserved(deps.options, feed);
  const auto known = stored.find(feed.name);
  if (known != stored.end() && known->second.observing == observing) return known->second;
  const bool from_start = known == stored.end();
  const std::vector<control::Batch> first =
      from_start ? deps.tables.batches.After(feed.name, {}, control::kEndOfLog, 1)
                 : deps.tables.batches.Latest(feed.name, 1);
  if (first.empty() || !first.front().inspected) return std::nullopt;
  // A first file stands for the day that it is dated.
  const Duration covered = from_start && !first.front().stream ? days(1) : days(0);
  return control::Observation{observing, from_start ? first.front().arrived : now,
                              first.front().time - covered};
}

int64_t DaysObserved(control::Tables& tables, const std::string& feed,
                     const control::Observation& observation, Time now) {
  return DaysSince(tables, feed, observation.since, observation.first_day, now);
}

Json FeedReview(const view::Deps& deps, const config::FeedOptions& feed, Time now) {
  control::Tables& tables = deps.tables;
  const std::vector<control::StoredFinding> alarms = tables.findings.Alarms(feed.name);
  Tally warnings;
  std::map<IncidentId, std::vector<const control::StoredFinding*>> by_incident;
  for (const control::StoredFinding& stored : alarms) {
    if (!stored.incident) {
      warnings.Add(stored.mark);
    } else if (stored.finding.subject != contain::kContainedByHand) {
      by_incident[stored.incident].push_back(&stored);
    }
  }
  Tally holds;
  std::vector<JudgedIncident> incidents;
  for (const auto& [id, findings] : by_incident) {
    const control::Incident incident = tables.incidents.Get(id);
    incidents.push_back({incident, findings.front()->id, VerdictOn(tables, incident, findings)});
    holds.Add(incidents.back().verdict);
  }
  std::optional<control::Observation> observation = ObservationOf(deps, feed, tables.observations.All(), now);
  if (!observation) observation = {IsObserved(deps.options, feed), now, now};
  return Json::Object(
      {{"feed", feed.name},
       {"right", warnings.right + holds.right},
       {"judged", warnings.right + warnings.wrong + holds.right + holds.wrong},
       {"warnings", warnings.Report()},
       {"incidents", holds.Report()},
       {"observed",
        observation->observing ? ObservationReport(deps, feed, *observation, incidents, now) : Json()}});
}

}  // namespace weir::report
