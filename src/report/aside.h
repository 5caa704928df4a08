#pragma once

#include "view/deps.h"

namespace weir::report {

// {streams: {NAME: count}, records: [{stream, batch, line, reason, delivered_to, record or raw}]}, in landing
// order, without the values of sensitive fields. `delivered_to` names the products that the step does not
// concern, which get the record all the same. An empty `stream` means all.
Json AsideRecords(const view::Deps& deps, const std::string& feed, const std::string& stream, int64_t limit);

}  // namespace weir::report
