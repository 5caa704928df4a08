#pragma once

#include "flow/engine.h"

namespace weir::flow {

// Records for people to look at, without the values of sensitive fields.

// {before, after}: the last records before the change and the first that show it, each {batch, line, record}.
Json IncidentSamples(Engine& engine, const control::Incident& incident, int64_t limit);

// {streams: {NAME: count}, records: [{stream, batch, line, reason, record or raw}]}, in landing order.
// An empty `stream` means all.
Json AsideRecords(Engine& engine, const std::string& feed, const std::string& stream, int64_t limit);

}  // namespace weir::flow
