#include "http/api.h"
#include "mcp/tools.h"
#include "mcp/transports.h"

namespace weir::http {
namespace {

Response AnswerMcp(const Visit& visit) {
  const std::unique_ptr<Body> body = visit.api.Receive(visit.request, mcp::kMaxMessageBytes);
  const mcp::Toolset tools = mcp::WeirTools([&](std::string_view operation, const Json& arguments) {
    if (const service::Role role = service::FindOperation(operation).role; !visit.May(role)) {
      Fail(ErrorCode::kRefused, "this tool needs a token with the role {}", Name(role));
    }
    return service::Run(visit.api.host().Borrow().workspace(), operation, arguments,
                        {.name = visit.caller.name});
  });
  net::HttpResponse reply =
      mcp::AnswerHttp(tools, visit.request.method, visit.request.headers, body->bytes());
  return {.status = reply.status, .headers = std::move(reply.headers), .body = std::move(reply.body)};
}

const EndpointRegistration kMcpEndpoint{
    {.name = "mcp", .role = service::Role::kRead, .route = "POST /mcp", .answer = AnswerMcp}};

}  // namespace
}  // namespace weir::http
