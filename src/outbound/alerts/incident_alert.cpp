#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "contain/situation.h"
#include "incident/decide.h"
#include "outbound/alerts/alerts.h"
#include "report/escapes.h"
#include "report/findings.h"
#include "report/incidents.h"
#include "report/models.h"
#include "report/uncorrected.h"

namespace weir::outbound {
namespace {

using control::EventType;
using control::State;

const control::Event* LastOfType(const std::vector<control::Event>& events, EventType type) {
  const auto found = std::find_if(events.rbegin(), events.rend(),
                                  [&](const control::Event& event) { return event.type == type; });
  return found == events.rend() ? nullptr : &*found;
}

void AddDistortion(const config::Options& options, control::Tables& tables, const control::Incident& incident,
                   Message& message) {
  Message::Section section{"Metrics"};
  try {
    const Json& metrics = message.data.Set("metrics", report::IncidentMetrics(options, tables, incident));
    for (const Json& metric : metrics.items()) {
      const double percent = metric["distortion_percent"].DoubleOr(0);
      if (std::abs(percent) < 0.05) continue;
      section.lines.push_back(fmt::format("{} is about {:.1f}% too {}", metric["name"].text(),
                                          std::abs(percent), percent < 0 ? "low" : "high"));
    }
  } catch (const Error& error) {
    section.lines = {fmt::format("cannot be estimated: {}", error.what())};  // The alert must still go out.
  }
  if (!section.lines.empty()) message.sections.insert(message.sections.end() - 1, std::move(section));
}

void AddEscapes(const view::Deps& deps, const control::Incident& incident, Message& message) {
  Message::Section section{"Got out"};
  for (const Json& product : message.data.Set("escapes", report::EscapesByProduct(deps, incident)).items()) {
    section.lines.push_back(
        fmt::format("{} has {}", product["product"].text(), report::Escapes::From(product).InWords()));
    if (!product["next"].is_null()) section.lines.back() += "; to correct them: " + product["next"].text();
  }
  if (const std::vector<std::string> shut = report::UncorrectedProducts(deps, incident); !shut.empty()) {
    section.lines.push_back(fmt::format("weir gate says no for {} until a replay or: {}", ListInWords(shut),
                                        report::DismissCommand(incident.name())));
  }
  if (!section.lines.empty()) message.sections.insert(message.sections.end() - 1, std::move(section));
}

void AddRebuilds(const view::Deps& deps, const control::Incident& incident, Message& message) {
  Message::Section section{"To rebuild"};
  const Json rebuilds = report::RebuildReport(deps, incident.id);
  for (const Json& model : rebuilds["models"].items()) {
    section.lines.push_back(fmt::format("{}{}, because {}", model["name"].text(),
                                        model["how"].text() == "by_hand" ? ", by hand" : "",
                                        model["reason"].text()));
  }
  if (!section.lines.empty()) message.sections.insert(message.sections.end() - 1, std::move(section));
}

// Puts one incident into words.
class IncidentStory {
 public:
  IncidentStory(const view::Deps& deps, const control::Incident& incident)
      : deps_(deps),
        incident_(incident),
        events_(EventsOfEpisode(deps.tables, incident.id)),
        findings_(report::FindingsForOutside(deps.tables, incident)),
        products_(contain::WhoIsHeld(deps.options, deps.tables, incident)),
        acknowledged_(LastOfType(events_, EventType::kAcknowledged)),
        groups_(LastOfType(events_, EventType::kConsumerGroups)),
        next_(report::NextCommand(deps.tables, incident)) {}

  Alert Tell(const std::string& url) const {
    Message message{.event = Event(),
                    .thread = "incident-" + incident_.name(),
                    .severity = detect::Severity::kBreaking,
                    .title = Title(),
                    .feed = incident_.feed,
                    .incident = incident_.name(),
                    .owners = OwnersOf(deps_.options, deps_.lineage, incident_.feed, Concerned()),
                    .started = events_.empty() ? incident_.opened_at : events_.front().at,
                    .url = url.empty() ? "" : url + "/#/incidents/" + incident_.name(),
                    .sections = Sections(),
                    .data = Data()};
    if (acknowledged_ != nullptr) message.status = Message::Status::kAcknowledged;
    if (resolved()) message.status = Message::Status::kResolved;
    // Only those who had heard of it get so little.
    if (const control::Event* approved = ApprovalIn(events_);
        approved != nullptr && approved->As<control::details::Approval>()->expectation)
      message.severity = detect::Severity::kInfo;
    const std::string facts =
        fmt::format("{} {} {} {} {} {}", incident_.episode, message.event, findings_.size(),
                    Join(products_.held, ","), Join(products_.would_hold, ","), next_);
    return {.message = std::move(message),
            .revision = resolved() ? "resolved"
                                   : fmt::format("{} {}", Event(), Hash64(facts + Marks() + GroupNews())),
            .needs_person = IsOpen(incident_.state) && acknowledged_ == nullptr};
  }

 private:
  bool resolved() const { return incident_.state == State::kResolved; }

  // What people have said about it.
  std::string Marks() const {
    const control::Event* asked = LastOfType(events_, EventType::kApprovalRequested);
    return fmt::format(" {} {}", acknowledged_ != nullptr, asked == nullptr ? 0 : asked->id);
  }

  // What is worth another message about consumer groups: one more that has to rewind, or that the first look
  // could not see them all.
  std::string GroupNews() const {
    std::set<std::string> news;
    bool first = true;
    for (const control::Event& event : events_) {
      if (event.type != control::EventType::kConsumerGroups) continue;
      const Json report = control::ToJson(event.detail);
      if (std::exchange(first, false) && !report["problem"].is_null()) news.insert("?");
      for (const Json& group : report["groups"].items()) {
        if (!group["command"].is_null()) news.insert(group["name"].text());
      }
    }
    return Join({news.begin(), news.end()}, " ");
  }

  void AddGroupSections(std::vector<Message::Section>& sections) const {
    if (groups_ == nullptr || resolved()) return;
    const Json report = control::ToJson(groups_->detail);
    Message::Section accounts{"Consumer groups"};
    Message::Section commands{"To rewind, stop the group, check with weir groups, and run", {}, true};
    if (!report["problem"].is_null()) accounts.lines.push_back(report["problem"].text());
    for (const Json& group : report["groups"].items()) {
      accounts.lines.push_back(group["message"].text());
      if (!group["command"].is_null()) commands.lines.push_back(group["command"].text());
    }
    if (!accounts.lines.empty()) sections.push_back(std::move(accounts));
    if (!commands.lines.empty()) sections.push_back(std::move(commands));
  }

  std::string Event() const {
    if (incident_.state != State::kContained) return std::string(Name(incident_.state));
    const control::Event* ended =
        incident_.change_ended ? LastOfType(events_, EventType::kChangeEnded) : nullptr;
    if (acknowledged_ != nullptr && (ended == nullptr || ended->id < acknowledged_->id))
      return "acknowledged";
    if (incident_.change_ended) return "change_ended";
    return incident_.episode > 1 ? "reopened" : "opened";
  }

  std::string Title() const {
    const std::string event = Event();
    std::string state;
    if (!products_.held.empty()) {
      state = Count(static_cast<int64_t>(products_.held.size()), "product") + " held";
    } else if (!products_.would_hold.empty()) {
      state = Count(static_cast<int64_t>(products_.would_hold.size()), "product") + " would be held";
    } else {
      state = "nothing held";
    }
    if (event == "resolved" || event == "replaying") state = event;
    if (event == "reopened") state = "reopened, " + state;
    if (event == "acknowledged") state = fmt::format("acknowledged by {}, {}", acknowledged_->actor, state);
    if (event == "change_ended")
      state = "the change has ended, " + state + " until the changed batches are settled";
    if (event == "awaiting_approval") state += ", a tested fix awaits approval";
    return fmt::format("{}, incident {} ({}): {}", incident_.feed, incident_.name(), state,
                       incident::Summarize(findings_));
  }

  // If it holds nothing, every reader's owner should still know.
  std::vector<std::string> Concerned() const {
    std::vector<std::string> products = ProductsEverHeld(events_);
    for (const auto& more :
         {ProductsEverHeld(events_, /*observed=*/true), products_.held, products_.would_hold}) {
      products.insert(products.end(), more.begin(), more.end());
    }
    return products.empty() ? ReadersOf(deps_.options, incident_.feed) : products;
  }

  std::string Since() const {
    const bool landed = incident_.began && incident_.began <= deps_.tables.batches.End().sequence;
    if (!landed || findings_.empty() || findings_.front().batch.empty())
      return FormatTime(std::chrono::floor<std::chrono::seconds>(incident_.opened_at));
    const control::Batch batch = deps_.tables.batches.Get(incident_.began);
    return fmt::format("batch {}, which arrived at {}", batch.name,
                       FormatTime(std::chrono::floor<std::chrono::seconds>(batch.arrived)));
  }

  std::vector<std::string> HoldLines(bool enforced) const {
    std::vector<std::string> lines;
    for (const control::Hold& hold : deps_.tables.incidents.Holds(incident_.id)) {
      if (hold.enforced != enforced) continue;
      lines.push_back(fmt::format("{}, because {}", hold.product, hold.reason));
    }
    return lines;
  }

  std::vector<std::string> Commands() const {
    const std::string id = incident_.name();
    std::vector<std::string> commands = {"weir incident show " + id};
    if (!resolved()) commands.push_back(next_);
    if (IsOpen(incident_.state) && acknowledged_ == nullptr) commands.push_back("weir incident ack " + id);
    return commands;
  }

  std::vector<Message::Section> Sections() const {
    std::vector<Message::Section> sections;
    const auto add = [&](std::string label, std::vector<std::string> lines) {
      if (!lines.empty()) sections.push_back({std::move(label), std::move(lines)});
    };
    std::vector<std::string> changes(findings_.size());
    for (size_t i = 0; i < findings_.size(); ++i) changes[i] = findings_[i].message;
    add("What changed", changes);
    add("Since", {Since()});
    if (!IsOpen(incident_.state) && !events_.empty()) {
      std::vector<std::string> outcome;
      for (const EventType type : {EventType::kApproved, EventType::kAccepted, EventType::kResolved}) {
        if (const control::Event* event = LastOfType(events_, type)) {
          outcome.push_back(event->actor.empty() ? event->message
                                                 : fmt::format("{} (by {})", event->message, event->actor));
        }
      }
      add("Outcome", outcome);
      if (const auto released = ProductsEverHeld(events_); !released.empty())
        add("Released", {Join(released, ", ")});
    } else {
      add("Held", products_.held.empty() ? std::vector<std::string>{"nothing"} : HoldLines(true));
      add("Would be held, but for observe mode", HoldLines(false));
    }
    add(IsOpen(incident_.state) ? "Still running" : "Running",
        {products_.running.empty() ? "nothing" : Join(products_.running, ", ")});
    for (const std::string& loader : report::WithholdingLoaders(deps_.options, incident_, products_))
      add("Left empty",
          {loader + " loads the rows without what changed, and fills that in once this is settled"});
    if (const control::Event* missed = LastOfType(events_, EventType::kExpectationMissed);
        missed != nullptr && IsOpen(incident_.state))
      add("Expected", {missed->message});
    AddGroupSections(sections);
    if (const control::Event* asked = LastOfType(events_, EventType::kApprovalRequested);
        asked != nullptr && incident_.state == State::kAwaitingApproval) {
      add("Asked by", {fmt::format("{}. {}", asked->actor, asked->message)});
    }
    if (acknowledged_ != nullptr && !resolved()) add("Acknowledged", {acknowledged_->message});
    sections.push_back({"Next", Commands(), true});
    return sections;
  }

  Json Data() const {
    Json data = control::ToJson(products_);
    data.Set("state", Name(incident_.state));
    data.Set("resolution", ToJson(incident_.resolution));
    data.Set("next", Commands());
    data.Set("findings", FindingsForAlert(findings_));
    if (groups_ != nullptr) data.Set("consumer_groups", control::ToJson(groups_->detail));
    return data;
  }

  const view::Deps& deps_;
  const control::Incident& incident_;
  std::vector<control::Event> events_;
  std::vector<detect::Finding> findings_;
  control::details::WhoIsHeld products_;
  const control::Event* acknowledged_;
  const control::Event* groups_;
  std::string next_;
};

}  // namespace

Alert IncidentAlert(const view::Deps& deps, const control::Incident& incident, const std::string& url) {
  Alert alert = IncidentStory(deps, incident).Tell(url);
  alert.complete = [&deps, incident](Message& message) {
    AddEscapes(deps, incident, message);
    AddRebuilds(deps, incident, message);
    if (IsOpen(incident.state)) AddDistortion(deps.options, deps.tables, incident, message);
  };
  return alert;
}

std::vector<control::Event> EventsOfEpisode(control::Tables& tables, IncidentId incident) {
  std::vector<control::Event> events = tables.events.Of(incident);
  if (const control::Event* reopened = LastOfType(events, EventType::kReopened)) {
    events.erase(events.begin(), events.begin() + (reopened - events.data()));
  }
  return events;
}

Json FindingsForAlert(const std::vector<detect::Finding>& findings) {
  constexpr size_t kMostFindings = 100;
  Json list = Json::Array();
  for (size_t i = 0; i < findings.size() && i < kMostFindings; ++i) list.Push(ToJson(findings[i]));
  return list;
}

std::vector<std::string> ReadersOf(const config::Options& options, const std::string& feed) {
  std::vector<std::string> names;
  for (const config::ProductOptions* product : options.Readers(feed)) names.push_back(product->name);
  return names;
}

std::vector<std::string> OwnersOf(const config::Options& config, const lineage::Lineage& lineage,
                                  const std::string& feed, const std::vector<std::string>& products) {
  std::set<std::string> owners;
  if (const config::FeedOptions* options = config.FindFeed(feed)) owners.insert(options->owner);
  for (const std::string& name : products) {
    if (const config::ProductOptions* product = config.FindProduct(name)) owners.insert(product->owner);
    for (const std::string& owner : lineage.Owners(name)) owners.insert(owner);
  }
  owners.erase("");
  return {owners.begin(), owners.end()};
}

}  // namespace weir::outbound
