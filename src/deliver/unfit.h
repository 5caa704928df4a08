#pragma once

#include <string>

#include "deliver/deps.h"

namespace weir::deliver {

// Records that they are set aside, and warns once a day for each product. Returns what it says.
std::string NoteUnfit(const Deps& deps, const OutgoingBatch& outgoing, const Unfit& unfit);

}  // namespace weir::deliver
