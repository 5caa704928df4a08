#pragma once

#include "deliver/deps.h"
#include "deliver/outputs.h"

namespace weir::deliver {

// Whether this process can read all of the output's inputs and write to its sink. A directory belongs to the
// first worker that delivers to it, and to those that see the mark it leaves there.
bool DeliversHere(const Deps& deps, const Output& output);

}  // namespace weir::deliver
