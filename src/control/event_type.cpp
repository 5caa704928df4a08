#include "control/event_type.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/json_members.h"

namespace weir::control {
namespace {

template <typename Detail>
EventDetail ReadDetail(const Json& json) {
  Detail detail;
  MembersFromJson(json, detail);
  return detail;
}

EventDetail ReadReply(const Json& json) { return details::Reply{json}; }

// It is about a finding or about an outside gate.
EventDetail ReadWarning(const Json& json) {
  return json.Find("finding") != nullptr ? ReadDetail<details::Warning>(json)
                                         : ReadDetail<details::OutsideGate>(json);
}

EventDetail ReadOpening(const Json& json) {
  return json.Find("running") != nullptr ? ReadDetail<details::WhoIsHeld>(json)
                                         : ReadDetail<details::NobodyIsHeld>(json);
}

struct EventKind {
  EventType type;
  std::string_view name;
  EventDetail (*read)(const Json&) = ReadReply;
};

constexpr auto kEventKinds = std::to_array<EventKind>({
    {EventType::kOpened, "opened", ReadOpening},
    {EventType::kReopened, "reopened", ReadDetail<details::WhoIsHeld>},
    {EventType::kHeld, "held", ReadDetail<details::HoldsChanged>},
    {EventType::kCleared, "cleared", ReadDetail<details::HoldsChanged>},
    {EventType::kChangeReturned, "change_returned"},
    {EventType::kChangeEnded, "change_ended"},
    {EventType::kLineageConfirmed, "lineage_confirmed", ReadDetail<details::HoldsChanged>},
    {EventType::kLineageDoubted, "lineage_doubted", ReadDetail<details::HoldsChanged>},
    {EventType::kShadowPassed, "shadow_passed", ReadDetail<details::Candidate>},
    {EventType::kShadowFailed, "shadow_failed", ReadDetail<details::Candidate>},
    {EventType::kPassVoided, "pass_voided"},
    {EventType::kApprovalRequested, "approval_requested", ReadDetail<details::Candidate>},
    {EventType::kAcknowledged, "acknowledged"},
    {EventType::kApproved, "approved", ReadDetail<details::Approval>},
    {EventType::kAccepted, "accepted", ReadDetail<details::Settlement>},
    {EventType::kResolved, "resolved", ReadDetail<details::Settlement>},
    {EventType::kDismissed, "dismissed", ReadDetail<details::Dismissal>},
    {EventType::kRebuilt, "rebuilt"},
    {EventType::kConsumerGroups, "consumer_groups"},
    {EventType::kWarning, "warning", ReadWarning},
    {EventType::kWarningEnded, "warning_ended", ReadDetail<details::Warning>},
    {EventType::kMarked, "marked"},
    {EventType::kSnoozed, "snoozed", ReadDetail<details::Snooze>},
    {EventType::kSnoozeEnded, "snooze_ended", ReadDetail<details::Snooze>},
    {EventType::kExpected, "expected"},
    {EventType::kExpectationApproved, "expectation_approved"},
    {EventType::kExpectationMissed, "expectation_missed"},
    {EventType::kExpectationWithdrawn, "expectation_withdrawn"},
    {EventType::kWeekObserved, "week_observed"},
    {EventType::kRepairEnded, "repair_ended", ReadDetail<details::RepairEnd>},
    {EventType::kRepairRetired, "repair_retired", ReadDetail<details::RepairEnd>},
    {EventType::kRepairRolledBack, "repair_rolled_back", ReadDetail<details::Rollback>},
    {EventType::kReplay, "replay", ReadDetail<details::Replay>},
    {EventType::kSinkFailed, "sink_failed", ReadDetail<details::SinkOf>},
    {EventType::kSinkRecovered, "sink_recovered", ReadDetail<details::SinkOf>},
    {EventType::kSetAside, "set_aside", ReadDetail<details::SetAside>},
    {EventType::kOutsideGatePaused, "outside_gate_paused", ReadDetail<details::OutsideGate>},
    {EventType::kOutsideGateResumed, "outside_gate_resumed", ReadDetail<details::OutsideGate>},
    {EventType::kErasureBegun, "erasure_begun"},
    {EventType::kErased, "erased"},
    {EventType::kGapSkipped, "gap_skipped"},
    {EventType::kPartitionsAdded, "partitions_added"},
    {EventType::kExpired, "expired", ReadDetail<details::Expiry>},
    {EventType::kRetentionBlocked, "retention_blocked"},
    {EventType::kRetentionUnblocked, "retention_unblocked"},
    {EventType::kDiskLow, "disk_low", ReadDetail<details::Disk>},
    {EventType::kDiskRecovered, "disk_recovered", ReadDetail<details::Disk>},
    {EventType::kArchiveFailed, "archive_failed"},
    {EventType::kArchiveRecovered, "archive_recovered"},
    {EventType::kMended, "mended"},
    {EventType::kRestored, "restored"},
    {EventType::kControlLost, "control_lost"},
    {EventType::kControlRebuilt, "control_rebuilt"},
    {EventType::kControlMoved, "control_moved"},
    {EventType::kConfigurationChanged, "configuration_changed"},
    {EventType::kLineageForgotten, "lineage_forgotten"},
    {EventType::kTokenCreated, "token_created"},
    {EventType::kTokenRevoked, "token_revoked"},
});

const EventKind& KindOf(EventType type) {
  const auto* found = std::ranges::find(kEventKinds, type, &EventKind::type);
  WEIR_CHECK(found != kEventKinds.end());
  return *found;
}

struct DetailWriter {
  Json operator()(std::monostate /*none*/) const { return nullptr; }
  Json operator()(const details::Reply& reply) const { return reply.json; }
  Json operator()(const auto& detail) const { return MembersToJson(detail); }
};

}  // namespace

std::string_view Name(EventType type) { return KindOf(type).name; }

EventType ParseEventType(std::string_view name) {
  const auto* found = std::ranges::find(kEventKinds, name, &EventKind::name);
  if (found == kEventKinds.end())
    Fail(ErrorCode::kCorrupt, "the audit trail has an event of the unknown type '{}'", name);
  return found->type;
}

Json ToJson(const EventDetail& detail) { return std::visit(DetailWriter(), detail); }

EventDetail DetailFromJson(EventType type, const Json& json) {
  return json.is_null() ? EventDetail() : KindOf(type).read(json);
}

}  // namespace weir::control
