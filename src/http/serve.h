#pragma once

#include <functional>
#include <string>

namespace weir::http {

// Runs the service until SIGTERM or SIGINT; SIGHUP reloads it. An empty `listen` means the
// configuration's. `ready` gets the URL once requests are answered. Call it before any thread starts.
void Serve(const std::string& config_path, const std::string& listen,
           const std::function<void(const std::string& url)>& ready);

}  // namespace weir::http
