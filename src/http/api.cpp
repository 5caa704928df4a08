#include "http/api.h"

#include "base/text.h"
#include "http/origin_guard.h"
#include "service/serve/event_log.h"

namespace weir::http {
namespace {

using service::Role;

constexpr uint64_t kMostArgumentBytes = 8 << 20;

std::vector<Endpoint>& EndpointTable() {
  static std::vector<Endpoint> endpoints;
  return endpoints;
}

std::optional<std::string> BearerSecret(const Request& request) {
  const std::optional<std::string> header = request.Header("authorization");
  if (!header || !ToLower(*header).starts_with("bearer ")) return std::nullopt;
  return std::string(Trim(header->substr(header->find(' '))));
}

// Headers, the path and the query are left out, since a client may have put a secret in any of them.
void LogRequest(const Visit& visit, const std::string& name, int status, std::string_view problem,
                double seconds) {
  const bool routine = visit.request.method == "GET" || visit.request.method == "HEAD" || name == "push" ||
                       name == "pull" || name == "ack" || name == "mcp";
  if (status < 400 && routine) return;
  const auto level = status >= 500 ? service::LogLevel::kError
                                   : (status >= 400 ? service::LogLevel::kWarning : service::LogLevel::kInfo);
  // A 400 or a 404 quotes what was sent.
  service::LogEvent(level, "request",
                    problem.empty() || status == 400 || status == 404 ? StatusText(status) : problem,
                    Json::Object({{"operation", name},
                                  {"status", status},
                                  {"caller", visit.caller.name},
                                  {"peer", visit.request.peer},
                                  {"milliseconds", static_cast<int64_t>(seconds * 1000)}}));
}

}  // namespace

bool Visit::May(Role role) const {
  if (token) return service::Allows(*token, role);
  return request.local || (tokenless && (role == Role::kIngest || role == Role::kRead));
}

EndpointRegistration::EndpointRegistration(std::initializer_list<Endpoint> endpoints) {
  EndpointTable().insert(EndpointTable().end(), endpoints);
}

const std::vector<Endpoint>& Endpoints() { return EndpointTable(); }

Api::Api(service::Host& host, bool loopback, std::function<void()> reload)
    : host_(host), loopback_(loopback), reload_(std::move(reload)) {
  for (const service::Operation& operation : service::Operations()) {
    const auto answer = [this, &operation](const Visit& visit) { return RunOperation(operation, visit); };
    routes_.push_back({Route(operation.route),
                       {operation.name, operation.summary, operation.role, operation.route, answer}});
  }
  for (const Endpoint& endpoint : Endpoints()) routes_.push_back({Route(endpoint.route), endpoint});
}

Response Api::Answer(const Request& request) {
  const auto started = std::chrono::steady_clock::now();
  Visit visit{*this, request};
  std::string name = "none";
  std::string problem;
  Response response;
  try {
    const Endpoint* endpoint = nullptr;
    {
      const service::Host::Lease lease = host_.Borrow();
      if (!request.local) GuardOrigin(request, lease.options().hosts, loopback_);
      endpoint = &Resolve(visit);
      name = endpoint->name;
      Authorize(visit, *endpoint, lease);
    }
    response = endpoint->answer(visit);
  } catch (const std::exception& error) {
    response = ErrorResponse(error);
    problem = error.what();
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  counts_.Add(name, response.status, seconds);
  LogRequest(visit, name, response.status, problem, seconds);
  return response;
}

const Endpoint& Api::Resolve(Visit& visit) const {
  const std::vector<std::string> segments = visit.request.PathSegments();
  const std::string method = visit.request.method == "HEAD" ? "GET" : visit.request.method;
  std::vector<std::string> allowed;
  for (const auto& [route, endpoint] : routes_) {
    std::optional<Json> from_path = route.Match(segments);
    if (!from_path) continue;
    if (route.method() == method) {
      visit.from_path = std::move(*from_path);
      return endpoint;
    }
    allowed.push_back(route.method());
  }
  if (allowed.empty()) throw Refusal(404, "There is no such path. GET /openapi.json lists them.");
  throw Refusal(405, fmt::format("This path takes {}.", Join(allowed, " or ")),
                {{"Allow", Join(allowed, ", ")}});
}

void Api::Authorize(Visit& visit, const Endpoint& endpoint, const service::Host::Lease& lease) const {
  if (visit.request.local) {
    visit.caller = {.name = visit.request.Header(kUserHeader).value_or("local"), .may_run_programs = true};
    return;
  }
  visit.caller = {.name = "anonymous"};
  if (!endpoint.role) return;
  const Role role = *endpoint.role;
  if (role == Role::kLocal) {
    throw Refusal(
        403, fmt::format("No token may call {}. Run the command where the state folder is, without --server.",
                         endpoint.name));
  }
  control::Tokens& tokens = lease.workspace().tables().tokens;
  const std::optional<std::string> secret = BearerSecret(visit.request);
  if (secret) visit.token = tokens.Find(*secret);
  if (!visit.token) {
    visit.tokenless = loopback_ && !CameThroughProxy(visit.request) && !tokens.AnyCreated();
    if (visit.May(role)) return;
    if (secret) throw Refusal(401, "This token is unknown or revoked.");
    const bool proxied = loopback_ && CameThroughProxy(visit.request);
    throw Refusal(401,
                  fmt::format("{1} needs a token with the role {0}, sent as `Authorization: Bearer "
                              "TOKEN` or set in WEIR_TOKEN. "
                              "To make one: weir token create NAME --role {0}",
                              Name(role), proxied ? "A request through a proxy, or in HTTP/1.0," : "This"));
  }
  visit.caller = {.name = visit.token->name,
                  .may_run_programs = lease.options().allow_programs,
                  .may_clear_holds = visit.May(Role::kOperate)};
  if (!service::Allows(*visit.token, role)) {
    throw Refusal(403, fmt::format("The token {} may {}, and {} needs the role {}.", visit.token->name,
                                   ListInWords(visit.token->roles), endpoint.name, Name(role)));
  }
}

std::unique_ptr<Body> Api::Receive(const Request& request, uint64_t most_bytes) {
  const service::ServerLimits limits = host_.Borrow().options().limits;
  // The operator must get through when producers have filled the budget.
  auto body = std::make_unique<Body>(
      buffered_, request.local
                     ? Body::Limits{most_bytes, UINT64_MAX}
                     : Body::Limits{std::min(limits.body_bytes, most_bytes), limits.buffered_bytes});
  body->Receive(request);
  return body;
}

Response Api::RunOperation(const service::Operation& operation, const Visit& visit) {
  const Request& request = visit.request;
  const std::unique_ptr<Body> body = Receive(request, operation.takes_body ? UINT64_MAX : kMostArgumentBytes);
  if (operation.takes_body) body->CheckRecords(request);
  const Json arguments = GatherArguments(operation, request, visit.from_path,
                                         operation.takes_body ? std::string_view() : body->bytes());

  const service::Host::Lease lease = host_.Borrow();
  service::Workspace& workspace = lease.workspace();
  std::unique_ptr<ByteSource> bytes = body->Open();
  if (const auto file = request.Header(kBodyFileHeader); file && request.local) {
    bytes = OpenSource(workspace.files(), JoinPath(workspace.options().state.scratch(), BaseName(*file)));
  }
  return JsonResponse(service::Run(workspace, operation.name, arguments, visit.caller, bytes.get()));
}

}  // namespace weir::http
