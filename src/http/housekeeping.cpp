#include "http/api.h"

namespace weir::http {
namespace {

// A hold is Weir doing its job, so health is only that it answers and can read its control state.
Response AnswerHealth(const Visit& visit) {
  visit.api.host().Borrow().workspace().ledger().batches.End();
  return JsonResponse(Json::Object({{"status", "ok"}}));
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
    {"reload", "Read the configuration and the TLS files again", service::Role::kOperate, "POST /v1/reload",
     AnswerReload},
    {"whoami", "The caller's name and all that it may do", service::Role::kRead, "GET /v1/whoami",
     AnswerWhoAmI},
};

}  // namespace
}  // namespace weir::http
