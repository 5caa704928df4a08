#pragma once

#include "schema/json_schema.h"
#include "schema/obstacle.h"

namespace weir::schema {

// Empty only if it is proved that `reader` accepts every document that `writer` does. An obstacle is
// certain only if it comes with a document that `writer` accepts and `reader` refuses.
std::vector<Obstacle> JsonObstacles(const JsonSchema& reader, const JsonSchema& writer);

}  // namespace weir::schema
