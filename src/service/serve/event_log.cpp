#include "service/serve/event_log.h"

#include <array>
#include <cstdio>

#include "base/text.h"
#include "time/time.h"

namespace weir::service {

void LogEvent(LogLevel level, std::string_view event, std::string_view message, const Json& fields) {
  constexpr std::array kLevels{"info", "warning", "error"};
  Json line = Json::Object({{"time", FormatTime(SystemClock().Now())},
                            {"level", kLevels[static_cast<int>(level)]},
                            {"event", event},
                            {"message", message}});
  for (const Json::Member& field : fields.members()) {
    if (!field.value.is_null() && field.value != Json("")) line.Set(field.key, field.value);
  }
  std::fputs((EscapeControls(line.Dump()) + "\n").c_str(), stderr);
}

}  // namespace weir::service
