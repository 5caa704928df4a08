#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "net/endpoint.h"

namespace weir::outbound {

// Airflow 3 takes only tokens, which it gives for a password and which expire. Safe on any thread.
class AirflowLogin {
 public:
  AirflowLogin(std::string user, std::string password)
      : user_(std::move(user)), password_(std::move(password)) {}

  // Sends the request with a token, and once more with a new one if that is refused.
  net::HttpResponse Send(const net::Endpoint& server, const net::HttpRequest& request);

 private:
  std::string NewToken(const net::Endpoint& server) const;

  const std::string user_;
  const std::string password_;
  std::mutex mutex_;
  std::string token_;
};

}  // namespace weir::outbound
