#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "time/calendar.h"

namespace date {
class time_zone;
}

namespace weir {

// The offsets that a reading of a zone's clocks may have. They differ only while the clocks change.
struct LocalOffsets {
  int before = 0;
  int after = 0;

  bool skipped() const { return before < after; }
  bool repeated() const { return before > after; }
};

// A zone of the system's tzdata, or a fixed offset. Safe to share between threads.
class Zone {
 public:
  Zone() = default;  // UTC.
  // Europe/Berlin, UTC or +05:30. Throws Error(kInvalid) for an unknown name.
  explicit Zone(std::string_view name);

  const std::string& name() const { return name_; }

  int OffsetAt(Time time) const;  // In seconds east of UTC.
  LocalOffsets OffsetsOf(const WrittenTime& local) const;
  // Why such a reading names no one instant, to follow its subject: "occurs twice in...". Empty if it does.
  std::string Doubt(LocalOffsets offsets) const;

 private:
  std::string name_ = "UTC";
  const date::time_zone* rules_ = nullptr;
  int fixed_offset_ = 0;
};

// The zone `name`, which `setting` gives. Refuses the setting if there is none.
Zone AsZone(const Setting& setting, std::string_view name);

// Splits "08:00 Europe/Berlin". The zone is empty unless the last word starts with a letter.
std::pair<std::string_view, std::string_view> SplitZoneName(std::string_view text);

// A time that a person typed: as ParseTime takes it, or with a zone's name in the offset's place.
// Nothing if it is neither. Throws Error(kInvalid) for an unknown zone, or a time that it skips or repeats.
std::optional<Time> ParseTimeInZone(std::string_view text);

}  // namespace weir
