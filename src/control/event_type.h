#pragma once

#include <string_view>

#include "control/event_details.h"

// docs/incidents.md says what each means. They are stored by name.
namespace weir::control {

enum class EventType {
  kOpened,
  kReopened,
  kHeld,
  kCleared,
  kChangeReturned,
  kChangeEnded,
  kLineageConfirmed,
  kLineageDoubted,
  kShadowPassed,
  kShadowFailed,
  kPassVoided,
  kApprovalRequested,
  kAcknowledged,
  kApproved,
  kAccepted,
  kResolved,
  kDismissed,
  kRebuilt,
  kConsumerGroups,
  kWarning,
  kWarningEnded,
  kMarked,
  kSnoozed,
  kSnoozeEnded,
  kExpected,
  kExpectationApproved,
  kExpectationMissed,
  kExpectationWithdrawn,
  kWeekObserved,
  kRepairEnded,
  kRepairRetired,
  kRepairRolledBack,
  kReplay,
  kSinkFailed,
  kSinkRecovered,
  kSetAside,
  kOutsideGatePaused,
  kOutsideGateResumed,
  kErasureBegun,
  kErased,
  kGapSkipped,
  kPartitionsAdded,
  kExpired,
  kRetentionBlocked,
  kRetentionUnblocked,
  kDiskLow,
  kDiskRecovered,
  kArchiveFailed,
  kArchiveRecovered,
  kMended,
  kRestored,
  kControlLost,
  kControlRebuilt,
  kControlMoved,
  kConfigurationChanged,
  kLineageForgotten,
  kTokenCreated,
  kTokenRevoked,
};

std::string_view Name(EventType type);            // "shadow_passed"
EventType ParseEventType(std::string_view name);  // Or Error(kCorrupt).

Json ToJson(const EventDetail& detail);
EventDetail DetailFromJson(EventType type, const Json& json);

}  // namespace weir::control
