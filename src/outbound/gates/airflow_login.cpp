#include "outbound/gates/airflow_login.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::outbound {

std::string AirflowLogin::NewToken(const net::Endpoint& server) const {
  net::HttpRequest request = server.Request("POST", {{"Content-Type", "application/json"}});
  request.url += "/auth/token";
  request.body = Json::Object({{"username", user_}, {"password", password_}}).Dump();
  const net::HttpResponse response = net::Send(request);
  if (!response.ok())
    Fail(ErrorCode::kUnavailable, "cannot log in: {}", net::DescribeRefusal(request.url, response));
  std::string token = Json::Parse(response.body)["access_token"].text();
  if (token.empty() || Printable(token) != token)
    Fail(ErrorCode::kUnavailable, "cannot log in: the answer has no token");
  return token;
}

net::HttpResponse AirflowLogin::Send(const net::Endpoint& server, const net::HttpRequest& request) {
  const std::scoped_lock lock(mutex_);
  const auto send = [&] {
    net::HttpRequest with_token = request;
    with_token.headers.emplace_back("Authorization", "Bearer " + token_);
    return net::Send(with_token);
  };
  if (!token_.empty()) {
    net::HttpResponse response = send();
    if (response.status != 401 && response.status != 403) return response;
  }
  token_ = NewToken(server);
  return send();
}

}  // namespace weir::outbound
