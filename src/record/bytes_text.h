#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

// The bytes of binary formats, as records spell them.
namespace weir::record {

std::string UuidFromBytes(std::string_view sixteen_bytes);
std::optional<std::string> BytesFromUuid(const Json& value);
std::optional<std::string> BytesFromBase64(const Json& value);

}  // namespace weir::record
