#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/field_path.h"

namespace weir::detect {

enum class Arrives : uint8_t {
  kAppends,    // New rows.
  kSnapshots,  // The whole table again.
  kWindows,    // The last few days again, restated.
  kChanges,    // Inserts, updates and deletes.
};

inline constexpr std::array<std::string_view, 4> kArrivesNames = {"appends", "snapshots", "windows",
                                                                  "changes"};
inline std::string_view Name(Arrives arrives) { return kArrivesNames[static_cast<size_t>(arrives)]; }
inline bool RepeatsRows(Arrives arrives) {
  return arrives == Arrives::kSnapshots || arrives == Arrives::kWindows;
}

// What a feed's owner says of it, in the place of what would be learned.
struct DeclaredKnowledge {
  std::vector<FieldPath> key;
  std::optional<Arrives> arrives;
  std::optional<FieldPath> event_type;
};

}  // namespace weir::detect
