#include "base/text.h"
#include "detect/privacy.h"
#include "outbound/alerts/alerts.h"

namespace weir::outbound {
namespace {

void AddWhatItHid(const std::vector<control::StoredFinding>& hidden, Message& message) {
  std::vector<std::string> lines;
  std::vector<detect::Finding> findings;
  Json& keys = message.data.Set("keys", Json::Array());
  for (const control::StoredFinding& stored : hidden) {
    const detect::Finding& finding = findings.emplace_back(detect::ForOutside(stored.finding));
    const bool holds = stored.snoozed_severity == detect::Severity::kBreaking;
    const char* course =
        holds ? "it goes on, and the next batch that shows it opens an incident" : "it goes on";
    lines.push_back(fmt::format("{}{}; {}", finding.message,
                                finding.batch.empty() ? "" : ", since " + finding.batch,
                                stored.over ? "it is over" : course));
    if (!stored.over) keys.Push(finding.Key());
  }
  message.data.Set("findings", FindingsForAlert(findings));
  message.sections = {{"What it hid", lines}, {"Next", {"weir snoozes " + message.feed}, true}};
}

void AddWeek(const Json& week, Message& message) {
  std::vector<std::string> holds;
  for (const Json& hold : week["would_have_held"].items()) {
    holds.push_back(fmt::format("{}, for incident {}: {}", ListInWords(hold["products"].AsStrings()),
                                hold["incident"].text(), hold["summary"].text()));
  }
  message.data.Set("observed", week);
  message.sections = {{"Would have been held", holds.empty() ? std::vector<std::string>{"nothing"} : holds},
                      {"Ready for enforce", week["ready"].AsBool()
                                                ? std::vector<std::string>{"Yes. Set `mode: enforce` for it"}
                                                : week["reasons"].AsStrings()},
                      {"Next", {"weir review " + message.feed}, true}};
  if (!week["ready"].AsBool()) message.sections[1].label = "Not ready for enforce";
}

}  // namespace

std::optional<Alert> NoticeAlert(const view::Deps& deps, const control::Event& event,
                                 const std::string& url) {
  if (event.type != control::EventType::kSnoozeEnded && event.type != control::EventType::kWeekObserved)
    return {};
  Message message{
      .event = std::string(Name(event.type)),
      .thread = fmt::format("warning-{}", event.id),
      .title = event.message,
      .feed = event.feed,
      .owners = OwnersOf(deps.options, deps.lineage, event.feed, ReadersOf(deps.options, event.feed)),
      .started = event.at,
      .url = url.empty() ? "" : url + "/#/feeds/" + event.feed};
  if (const auto* snooze = event.As<control::details::Snooze>()) {
    const std::vector<control::StoredFinding> hidden = deps.tables.findings.HiddenBy(event.feed, snooze->id);
    if (hidden.empty()) return {};
    AddWhatItHid(hidden, message);
  } else {
    AddWeek(control::ToJson(event.detail), message);
  }
  return Alert{std::move(message)};
}

}  // namespace weir::outbound
