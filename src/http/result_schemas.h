#pragma once

#include "base/json.h"

// JSON Schemas of the keys that clients may rely on. Replies may have more.
namespace weir::http {

Json ResultSchema(std::string_view operation);  // Any object, for one that promises no keys.
Json SharedSchemas();                           // Those that the others refer to, by name.

}  // namespace weir::http
