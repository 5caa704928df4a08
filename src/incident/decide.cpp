#include "incident/decide.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "detect/story.h"
#include "incident/transitions.h"

namespace weir::incident {
namespace {

using control::EventType;
using control::Resolution;
using detect::Finding;
namespace details = control::details;

Sequence EarliestOf(const std::vector<Finding>& findings) {
  return findings.empty() ? Sequence() : std::ranges::min_element(findings, {}, &Finding::sequence)->sequence;
}

// One overload for each command. `now_` is the situation as the decision has changed it so far.
class Decider {
 public:
  Decider(Situation situation, const std::string& actor, Time time)
      : now_(std::move(situation)), actor_(actor), time_(time) {}

  void operator()(const Open& open) {
    BeginFirstEpisode(EarliestOf(open.findings), open.place);
    Announce(EventType::kOpened, "", open.findings);
  }

  void operator()(const OpenForResend& resend) {
    BeginFirstEpisode(resend.from, resend.through);
    Tell(EventType::kOpened, actor_, fmt::format("{} is offered as a resend. Nothing is held", resend.name),
         details::NobodyIsHeld());
  }

  void operator()(const Reopen& reopen) {
    Move(Trigger::kRelapse);
    ++incident_.episode;
    incident_.opened_at = time_;
    incident_.change_ended = reopen.change_ended;
    incident_.resolution = Resolution::kNone;
    incident_.approval.reset();
    if (!reopen.findings.empty()) incident_.began = EarliestOf(reopen.findings);
    incident_.last_seen = std::max(incident_.last_seen, reopen.last_seen);
    for (const Finding& finding : reopen.findings)
      incident_.last_seen = std::max(incident_.last_seen, finding.sequence);
    Announce(EventType::kReopened, reopen.why, reopen.findings);
  }

  void operator()(const SeeAgain& sighting) {
    RequireOpen();
    incident_.last_seen = std::max(incident_.last_seen, sighting.place);
    if (!std::exchange(incident_.change_ended, false)) return;
    decision_.holds = PlaceHolds(now_);
    Tell(EventType::kChangeReturned, "", "The change is back");
  }

  void operator()(const EndFinding& /*end*/) {
    if (!IsOpen(incident_.state) || incident_.change_ended ||
        !std::ranges::all_of(now_.findings, &control::StoredFinding::over))
      return;
    incident_.change_ended = true;
    if (std::ranges::any_of(now_.holds, &control::Hold::enforced)) {
      return Tell(EventType::kChangeEnded, "",
                  "The change has ended. The changed batches stay held until they are repaired, resent "
                  "or accepted");
    }
    Settle(Trigger::kFaded, Resolution::kFaded);
    Tell(EventType::kResolved, "", "The change has ended, and nothing was held",
         details::Settlement{Resolution::kFaded});
  }

  void operator()(const ReviewHolds& /*review*/) {
    RequireOpen();
    decision_.holds = PlaceHolds(now_);
    std::vector<std::string> held;
    for (const control::Hold& hold : decision_.holds.saved) {
      const control::Hold* before = HoldOn(now_.holds, hold.product);
      if (hold.enforced && (before == nullptr || !before->enforced)) held.push_back(hold.product);
    }
    std::vector<std::string> cleared;
    for (const control::Hold& hold : decision_.holds.lifted) {
      if (hold.enforced) cleared.push_back(hold.product);
    }
    if (!held.empty())
      Tell(EventType::kHeld, "", "Now also holding " + ListInWords(held), details::HoldsChanged{held});
    if (cleared.empty()) return;
    Tell(EventType::kCleared, "", "Lineage is known again, and clears " + ListInWords(cleared),
         details::HoldsChanged{cleared});
  }

  void operator()(const ConfirmLineage& confirmation) {
    RequireOpen();
    std::vector<std::string> products;
    for (control::Hold hold : now_.holds) {
      const Product* product = Named(hold.product);
      if (!hold.unknown || product == nullptr || !product->reads_feed ||
          hold.declared == product->impact.declared)
        continue;
      hold.declared = product->impact.declared;
      products.push_back(hold.product);
      decision_.holds.saved.push_back(std::move(hold));
    }
    if (products.empty()) return;
    Tell(EventType::kLineageConfirmed, actor_, "Confirmed the edited lineage of " + ListInWords(products),
         details::HoldsChanged{products, confirmation.basis});
  }

  void operator()(const DoubtLineage& /*doubt*/) {
    RequireOpen();
    std::vector<std::string> products;
    for (control::Hold hold : PlaceHolds(now_).lifted) {
      if (!hold.enforced) continue;
      hold.declared.clear();
      products.push_back(hold.product);
      decision_.holds.saved.push_back(std::move(hold));
    }
    if (products.empty()) return;
    Tell(EventType::kLineageDoubted, actor_,
         fmt::format("Posted lineage that would clear {}. If it is right: weir lineage confirm",
                     ListInWords(products)),
         details::HoldsChanged{products});
  }

  void operator()(const RecordShadow& run) {
    RequireOpen();
    const control::ShadowResult& result = run.result;
    const std::string candidate = fmt::format("The {} {:.12}", Name(result.kind), result.sha256);
    const details::Candidate detail{result.sha256, result.backlog};
    if (!result.passed) {
      return Tell(
          EventType::kShadowFailed, actor_,
          fmt::format("{} failed shadow with {}", candidate, Count(std::ssize(result.problems), "problem")),
          detail);
    }
    Move(Trigger::kShadowPassed);
    Tell(EventType::kShadowPassed, actor_,
         fmt::format("{} passed shadow, with a backlog of {}", candidate, result.backlog), detail);
  }

  void operator()(const VoidPass& /*cause*/) {
    Move(Trigger::kPassVoided);
    Tell(EventType::kPassVoided, "",
         fmt::format("The repairs or records of {} changed, so shadow has to run again", incident_.feed));
  }

  void operator()(const Approve& approve) {
    details::Approval approval = approve.approval;
    if (HoldsDigest(now_.holds) != approve.holds)
      RefuseApproval(incident_, "other products are held now than when that file passed");
    if (approval.budget < approval.backlog) {
      Fail(ErrorCode::kRefused,
           "approval refused: the backlog is {0} and the budget only {1}. Nothing was changed. "
           "Next: weir approve {2} --sha256 {3} --budget {4}",
           Count(approval.backlog, "delivery", "deliveries"), approval.budget, incident_.name(),
           approval.sha256, approval.backlog);
    }
    Settle(Trigger::kApproved, approval.kind);
    approval.released = decision_.released;
    std::map<std::string, std::string> chains =
        approval.chains.value_or(std::map<std::string, std::string>());
    std::erase_if(chains,
                  [&](const auto& chain) { return std::ranges::count(approval.released, chain.first) == 0; });
    approval.chains = chains;
    incident_.approval = {approval.sha256, approval.unrepaired, chains};
    Tell(EventType::kApproved, actor_,
         fmt::format("Approved the {} {}{}, with a budget of {} for a backlog of {}", Name(approval.kind),
                     approval.sha256,
                     approval.expectation ? " beforehand, as expectation " + *approval.expectation : "",
                     approval.budget, approval.backlog),
         approval);
  }

  void operator()(const Verify& replay) {
    Move(Trigger::kVerified);
    if (incident_.approval) incident_.approval->replayed = replay.replayed;
    const std::string refitted =
        replay.refitted.empty() ? ""
                                : ", as it applies to the fields now read by " + ListInWords(replay.refitted);
    Tell(EventType::kResolved, "",
         fmt::format("Replayed {}; counts and digests match the approval{}",
                     Count(replay.replayed, "delivery", "deliveries"), refitted),
         details::Settlement{.resolution = incident_.resolution,
                             .replayed = replay.replayed,
                             .content_sha256 = replay.content_sha256});
  }

  void operator()(const Accept& accept) {
    Settle(Trigger::kAccepted, accept.once ? Resolution::kAcceptedOnce : Resolution::kAccepted);
    const std::vector<std::string>& released = decision_.released;
    const details::Settlement detail{incident_.resolution, accept.reason, accept.false_alarm, released,
                                     accept.pin};
    Tell(EventType::kAccepted, actor_,
         fmt::format("Accepted {}: {}", control::HowAccepted(accept.once, accept.false_alarm), accept.reason),
         detail);
    Tell(EventType::kResolved, "",
         released.empty() ? "Resolved" : "Resolved; released " + ListInWords(released), detail);
  }

  void operator()(const RollBack& repair) {
    if (!IsOpen(incident_.state)) return (*this)(Reopen{repair.findings, "Its repair was rolled back: "});
    incident_.began = std::min(incident_.began, repair.from);
  }

  Decision Finish() && {
    decision_.incident = std::move(incident_);
    return std::move(decision_);
  }

 private:
  [[noreturn]] void Refuse() const {
    Fail(ErrorCode::kRefused, "incident {0} is {1}, so nothing was changed. See `weir incident show {0}`",
         incident_.name(), Name(incident_.state));
  }

  void RequireOpen() const {
    if (!IsOpen(incident_.state)) Refuse();
  }

  void Move(Trigger trigger) {
    const std::optional<State> next = Next(incident_.state, trigger);
    if (!next) Refuse();
    incident_.state = *next;
    incident_.resolved_at = *next == State::kResolved ? std::optional(time_) : std::nullopt;
  }

  void BeginFirstEpisode(Sequence began, Sequence last_seen) {
    if (incident_.episode != 0) Refuse();
    incident_ = {.id = incident_.id,
                 .feed = incident_.feed,
                 .began = began,
                 .last_seen = last_seen,
                 .opened_at = time_};
  }

  void Announce(EventType type, const std::string& lead, const std::vector<Finding>& findings) {
    decision_.findings = findings;
    decision_.holds = PlaceHolds(now_);
    const details::WhoIsHeld products = WhoIsHeld(HoldsAfter(now_.holds, decision_.holds), now_.products);
    std::string message = lead + Summarize(findings);
    message += products.held.empty() ? ". Nothing is held" : ". Holding " + ListInWords(products.held);
    if (!products.would_hold.empty())
      message += ". Observe mode lets through " + ListInWords(products.would_hold);
    Tell(type, actor_, std::move(message), products);
  }

  void Settle(Trigger trigger, Resolution resolution) {
    Move(trigger);
    incident_.resolution = resolution;
    decision_.holds.lifted = now_.holds;
    for (const control::Hold& hold : now_.holds) {
      const Product* product = Named(hold.product);
      if (hold.enforced && product != nullptr && !product->held_by_others)
        decision_.released.push_back(hold.product);
    }
  }

  const Product* Named(const std::string& name) const {
    const auto found = std::ranges::find(now_.products, name, &Product::name);
    return found == now_.products.end() ? nullptr : &*found;
  }

  void Tell(EventType type, const std::string& actor, std::string message, control::EventDetail detail = {}) {
    decision_.events.push_back({.at = time_,
                                .feed = incident_.feed,
                                .incident = incident_.id,
                                .type = type,
                                .actor = actor,
                                .message = std::move(message),
                                .detail = std::move(detail)});
  }

  Situation now_;
  control::Incident& incident_ = now_.incident;
  const std::string& actor_;
  Time time_;
  Decision decision_;
};

}  // namespace

Decision Decide(const Situation& situation, const Command& command, const std::string& actor, Time now) {
  Decider decider(situation, actor, now);
  std::visit(decider, command);
  return std::move(decider).Finish();
}

const std::vector<Finding>* NewFindings(const control::Incident& incident, const Command& command) {
  if (const auto* open = std::get_if<Open>(&command)) return &open->findings;
  if (const auto* reopen = std::get_if<Reopen>(&command)) return &reopen->findings;
  const auto* roll_back = std::get_if<RollBack>(&command);
  return roll_back != nullptr && !IsOpen(incident.state) ? &roll_back->findings : nullptr;
}

bool PlacesHolds(const control::Incident& incident, const Command& command) {
  return NewFindings(incident, command) != nullptr || std::holds_alternative<ReviewHolds>(command) ||
         std::holds_alternative<ConfirmLineage>(command) || std::holds_alternative<DoubtLineage>(command) ||
         (std::holds_alternative<SeeAgain>(command) && incident.change_ended);
}

std::string Summarize(const std::vector<Finding>& findings) {
  if (findings.empty()) return "A resend is offered";
  if (const std::optional<detect::Story> story = detect::StoryOf(findings)) return story->headline;
  std::string summary = findings.front().message;
  if (summary.ends_with('.')) summary.pop_back();
  if (findings.size() > 1)
    summary += fmt::format(" (and {})", Count(static_cast<int64_t>(findings.size()) - 1, "more finding"));
  return summary;
}

void RefuseApproval(const control::Incident& incident, const std::string& why) {
  Fail(ErrorCode::kRefused, "approval refused: {}. Nothing was changed. Next: weir repair test {} FILE", why,
       incident.name());
}

}  // namespace weir::incident
