#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/json.h"
#include "http/socket.h"
#include "net/http_client.h"

namespace weir::http {

std::string SocketPath(const std::string& state_folder);

// Runs operations in a `weir serve`. Its errors are thrown here as they were there.
class Remote {
 public:
  // `token` may be empty. `ca_file`, if set, is trusted instead of the system's authorities.
  static std::unique_ptr<Remote> At(const std::string& url, const std::string& token,
                                    const std::string& ca_file);
  // The server that owns the state folder, with the folder's full authority. Null if none does.
  static std::unique_ptr<Remote> Owner(const std::string& state_folder, const std::string& user);

  Json Call(std::string_view operation, const Json& arguments, ByteSource* body = nullptr);
  Json Reload();

 private:
  static Json Send(const net::HttpRequest& request);

  net::HttpRequest base_;
  std::string state_folder_;
  std::unique_ptr<ShortSocketPath> socket_;
};

}  // namespace weir::http
