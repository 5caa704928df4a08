#pragma once

#include <string_view>

#include "base/json.h"

namespace weir::control {

// How an incident was settled. It is known from approval on.
enum class Resolution { kNone, kRepair, kResend, kAccepted, kAcceptedOnce, kFaded };

std::string_view Name(Resolution resolution);  // Empty for kNone.
Resolution ParseResolution(std::string_view name);

// "as the new normal", "once" or "as a false alarm".
std::string_view HowAccepted(bool once, bool false_alarm);

Json ToJson(Resolution resolution);  // Null for kNone.
void FromJson(const Json& json, Resolution& resolution);

inline bool IsApproved(Resolution resolution) {
  return resolution == Resolution::kRepair || resolution == Resolution::kResend;
}
inline bool IsAccepted(Resolution resolution) {
  return resolution == Resolution::kAccepted || resolution == Resolution::kAcceptedOnce;
}

}  // namespace weir::control
