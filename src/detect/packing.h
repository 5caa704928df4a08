#pragma once

#include <string_view>

#include "detect/history.h"
#include "detect/saved_baseline.h"

namespace weir::detect {

// Stores each field by itself, and puts the format and a checksum of all parts before the feed-wide one.
SavedBaseline Pack(std::string_view feed_wide, const FieldHistories& fields);
// Returns the feed-wide part, which lies within `saved`. A newer format, or damage, is Error(kCorrupt).
std::string_view Unpack(const SavedBaseline& saved, FieldHistories& fields);

}  // namespace weir::detect
