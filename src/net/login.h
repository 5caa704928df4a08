#pragma once

#include <mutex>
#include <string>

#include "net/http_client.h"

namespace weir::net {

// Keeps the bearer token that a server gives as `access_token`, and gets another once it is refused.
// Safe on any thread.
class Login {
 public:
  explicit Login(HttpRequest for_token) : for_token_(std::move(for_token)) {}

  HttpResponse Send(const HttpRequest& request);  // Throws Error(kUnavailable) if it cannot log in.

 private:
  std::string NewToken() const;

  const HttpRequest for_token_;
  std::mutex mutex_;
  std::string token_;
};

}  // namespace weir::net
