#include "lineage/datahub/graphql.h"

#include "base/error.h"
#include "base/text.h"
#include "net/endpoint.h"

namespace weir::lineage {

Json GraphQlReply::Take() {
  if (!error.empty()) Fail(ErrorCode::kUnavailable, "DataHub answered: {}", error);
  return std::move(data);
}

net::HttpRequest DataHubRequest(const DataHubOptions& options, std::string url, const Json& body) {
  net::HttpRequest request{.method = "POST",
                           .url = std::move(url),
                           .headers = {{"Content-Type", "application/json"}},
                           .body = body.Dump(),
                           .ca_file = options.ca_file,
                           .timeout = options.timeout};
  if (!options.token.empty()) request.headers.emplace_back("Authorization", "Bearer " + options.token);
  return request;
}

GraphQlReply SendGraphQl(const DataHubOptions& options, std::string_view query, Json variables) {
  const Json body = Json::Object({{"query", query}, {"variables", std::move(variables)}});
  const net::HttpResponse response = net::Send(DataHubRequest(options, options.url + "/api/graphql", body));
  if (!response.ok()) {
    Fail(ErrorCode::kUnavailable, "DataHub answered HTTP {}{}", response.status,
         response.status == 401 ? "; check lineage.datahub.token" : "");
  }
  Json answer;
  try {
    answer = Json::Parse(response.body);
  } catch (const Error&) {
    Fail(ErrorCode::kUnavailable,
         "the answer is not JSON; lineage.datahub.url must be DataHub's metadata service");
  }
  if (answer["errors"].items().empty() && answer["data"].is_object()) return {.data = answer["data"]};
  const Json& first = answer["errors"].At(0);
  const Json& extensions = first["extensions"];
  return {.error = first["message"].text().empty() ? "no data" : Shorten(first["message"].text(), 300),
          .unknown_to_server = extensions["classification"].text() == "ValidationError",
          .code = ParseInt(extensions["code"].text()).value_or(0)};
}

Json GetAspect(const DataHubOptions& options, const std::string& urn, const std::string& aspect) {
  net::HttpRequest request = DataHubRequest(
      options, fmt::format("{}/entitiesV2/{}?aspects=List({})", options.url, net::PercentEncode(urn), aspect),
      {});
  request.method = "GET";
  request.body.clear();
  request.headers.emplace_back("X-RestLi-Protocol-Version", "2.0.0");
  const net::HttpResponse response = net::Send(request);
  if (net::IsPassingStatus(response.status) && response.status != 501)
    Fail(ErrorCode::kUnavailable, "DataHub answered HTTP {}", response.status);
  return response.ok() && response.body.starts_with('{') ? Json::Parse(response.body)["aspects"][aspect]
                                                         : Json();
}

}  // namespace weir::lineage
