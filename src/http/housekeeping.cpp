#include "http/api.h"

namespace weir::http {
namespace {

// A hold is Weir doing its job, so health is only that it answers and can read its control state.
// A restart would not bring PostgreSQL back, so its loss concerns only readiness.
Response AnswerHealth(const Visit& visit) {
  const service::Host::Lease lease = visit.api.host().Borrow();
  if (!lease.workspace().database().shared()) lease.workspace().tables().batches.End();
  return JsonResponse(Json::Object({{"status", "ok"}}));
}

Response AnswerReadiness(const Visit& visit) {
  const std::string hindrance = visit.api.host().Hindrance();
  if (!hindrance.empty()) throw Error(ErrorCode::kUnavailable, hindrance);
  return AnswerHealth(visit);
}

Response AnswerReload(const Visit& visit) {
  visit.api.Reload();
  return JsonResponse(Json::Object({{"reloaded", true}}));
}

Response AnswerWhoAmI(const Visit& visit) {
  std::vector<std::string> roles;
  for (const auto role :
       {service::Role::kIngest, service::Role::kRead, service::Role::kOperate, service::Role::kApprove}) {
    if (visit.May(role)) roles.emplace_back(Name(role));
  }
  return JsonResponse(Json::Object(
      {{"name", visit.token || visit.request.local ? Json(visit.caller.name) : Json()}, {"may", roles}}));
}

const EndpointRegistration kHousekeepingEndpoints{
    {"health", "Whether the server is up", std::nullopt, "GET /healthz", AnswerHealth},
    {"ready", "Whether this worker is doing its share of the work", std::nullopt, "GET /readyz",
     AnswerReadiness},
    {"reload", "Read the configuration and the TLS files again", service::Role::kOperate, "POST /v1/reload",
     AnswerReload},
    {"whoami", "The caller's name and all that it may do", service::Role::kRead, "GET /v1/whoami",
     AnswerWhoAmI},
};

}  // namespace
}  // namespace weir::http
