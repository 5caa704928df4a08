#pragma once

#include "view/deps.h"

namespace weir::report {

// {before, after, repaired}, each a list of {batch, line, record} without the values of sensitive fields.
// The first two are the producer's own records, from before the change and from where it shows. The third
// has those of `after` that approved repairs change, as they leave them, perhaps with the stream in `aside`.
Json IncidentSamples(const view::Deps& deps, const control::Incident& incident, int64_t limit);

}  // namespace weir::report
