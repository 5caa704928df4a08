#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "net/http_client.h"

namespace weir::testing {

// An HTTP server on a free loopback port that answers one request at a time.
class HttpStub {
 public:
  struct Request {
    std::string method;
    std::string target;  // Path and query.
    net::Headers headers;
    std::string body;

    std::string Header(std::string_view name) const;  // Empty if it is missing.
  };
  // Runs on the server's thread. A status of 0 hangs up without an answer.
  using Handler = std::function<net::HttpResponse(const Request&)>;

  explicit HttpStub(Handler handler);
  ~HttpStub();

  std::string url(const std::string& target = "") const;
  std::vector<Request> requests() const;

 private:
  void Answer(int connection);

  Handler handler_;
  int listener_ = -1;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace weir::testing
