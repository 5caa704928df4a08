#include "control/resolution.h"

#include <algorithm>
#include <array>

namespace weir::control {
namespace {

constexpr std::array<std::string_view, 6> kResolutionNames{"",         "repair",        "resend",
                                                           "accepted", "accepted_once", "faded"};

}  // namespace

std::string_view Name(Resolution resolution) { return kResolutionNames.at(static_cast<size_t>(resolution)); }

Resolution ParseResolution(std::string_view name) {
  const auto* found = std::ranges::find(kResolutionNames, name);
  return found == kResolutionNames.end() ? Resolution::kNone
                                         : static_cast<Resolution>(found - kResolutionNames.begin());
}

std::string_view HowAccepted(bool once, bool false_alarm) {
  if (false_alarm) return once ? "once, as a false alarm" : "as a false alarm";
  return once ? "once" : "as the new normal";
}

Json ToJson(Resolution resolution) {
  return resolution == Resolution::kNone ? Json() : Json(Name(resolution));
}

void FromJson(const Json& json, Resolution& resolution) { resolution = ParseResolution(json.text()); }

}  // namespace weir::control
