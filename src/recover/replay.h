#pragma once

#include "contain/deps.h"

namespace weir::recover {

// Moves a product's checkpoints back, under a new generation. `from` is `start`, a batch's name or a time.
void Rewind(const contain::Deps& deps, const config::ProductOptions& product, const std::string& from,
            const std::string& by);

}  // namespace weir::recover
