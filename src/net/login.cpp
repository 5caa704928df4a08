#include "net/login.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "net/endpoint.h"

namespace weir::net {

std::string Login::NewToken() const {
  const HttpResponse response = net::Send(for_token_);
  if (!response.ok())
    Fail(ErrorCode::kUnavailable, "cannot log in: {}", DescribeRefusal(for_token_.url, response));
  std::string token;
  try {
    token = Json::Parse(response.body)["access_token"].text();
  } catch (const Error&) {
    token.clear();
  }
  if (token.empty() || Printable(token) != token)
    Fail(ErrorCode::kUnavailable, "cannot log in: the answer has no token");
  return token;
}

HttpResponse Login::Send(const HttpRequest& request) {
  const std::scoped_lock lock(mutex_);
  const auto send = [&] {
    HttpRequest with_token = request;
    with_token.headers.emplace_back("Authorization", "Bearer " + token_);
    return net::Send(with_token);
  };
  if (!token_.empty()) {
    HttpResponse response = send();
    if (response.status != 401 && response.status != 403) return response;
  }
  token_ = NewToken();
  return send();
}

}  // namespace weir::net
