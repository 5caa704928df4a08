#pragma once

#include <string_view>

#include "base/json.h"

namespace weir::service {

enum class LogLevel { kInfo, kWarning, kError };

// One JSON object a line on stderr: time, level, event, message and the members of `fields`.
void LogEvent(LogLevel level, std::string_view event, std::string_view message, const Json& fields = nullptr);

}  // namespace weir::service
