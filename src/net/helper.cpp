#include "net/helper.h"

#include <cstdlib>

#include "base/error.h"
#include "base/libraries.h"
#include "base/text.h"
#include "net/secrets.h"

namespace weir::net {

void RunHelper(const std::string& name, const Json& request, const std::string& subject, ByteSink& output,
               const std::atomic<bool>* cancel) {
  const char* const chosen = std::getenv("WEIR_PYTHON");
  const ProcessOptions helper{
      .arguments = {chosen != nullptr ? chosen : LibraryPath("python"), "-m", "weir.helpers." + name},
      .environment = {{"PYTHONSAFEPATH", "1"}},  // No module comes from the current folder.
      .timeout = std::chrono::hours(12),
      .cancel = cancel};
  const ProcessResult result = RunProcess(helper, StringSource(request.Dump()).get(), output);
  if (result.ok()) return;
  const std::string errors(Trim(HideSecrets(result.errors, {})));
  Fail(ErrorCode::kUnavailable, "{}: {}", subject,
       errors.empty() ? fmt::format("its reader ended with status {}", result.exit_code)
                      : Printable(Shorten(errors.substr(errors.rfind('\n') + 1), 500)));
}

}  // namespace weir::net
