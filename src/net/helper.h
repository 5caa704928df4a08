#pragma once

#include <atomic>
#include <string>

#include "base/bytes.h"
#include "base/json.h"

namespace weir::net {

// Runs a module of python/weir/helpers, with WEIR_PYTHON or else the Python that came with Weir. Throws
// Error(kUnavailable) with `subject` and the helper's reason.
void RunHelper(const std::string& name, const Json& request, const std::string& subject, ByteSink& output,
               const std::atomic<bool>* cancel = nullptr);

}  // namespace weir::net
