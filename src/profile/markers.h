#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Values that programs and people write where they have none.
namespace weir::profile {

enum class Marker : uint8_t {
  kNone,
  kWord,      // "unknown", "n/a": a person may mean it.
  kArtifact,  // "undefined", -9999, 1970-01-01: a program's way to have no value.
};

Marker MarkerOfText(std::string_view text);
Marker MarkerOfNumber(double number);
Marker MarkerOfTime(double seconds);

inline constexpr size_t kLongestMarker = 31;
// For each first byte, one bit for each length that a marker has.
extern const std::array<uint32_t, 256> kMarkerLengths;

// Quick, and mostly false. `text` is not empty.
inline bool MayBeMarker(std::string_view text) {
  return text.size() <= kLongestMarker &&
         (kMarkerLengths[static_cast<uint8_t>(text[0])] >> text.size() & 1) != 0;
}

}  // namespace weir::profile
