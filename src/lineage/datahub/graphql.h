#pragma once

#include <string>

#include "base/json.h"
#include "lineage/datahub/options.h"
#include "net/http_client.h"

namespace weir::lineage {

// DataHub reports failures with HTTP 200, sometimes beside partial data. Here any failure voids the data.
struct GraphQlReply {
  Json data;
  std::string error;
  bool unknown_to_server = false;  // The query names a field or type that this version lacks.
  int64_t code = 0;                // As in HTTP, if the server gave one.

  Json Take();  // The data. Throws Error(kUnavailable) if there was an error.
};

// Throws Error(kUnavailable) when there is no GraphQL answer.
GraphQlReply SendGraphQl(const DataHubOptions& options, std::string_view query,
                         Json variables = Json::Object());

// A POST of JSON that carries the token and keeps to the timeout.
net::HttpRequest DataHubRequest(const DataHubOptions& options, std::string url, const Json& body);

// Through the REST interface, with its `systemMetadata`. Null if the asset or the server has none.
Json GetAspect(const DataHubOptions& options, const std::string& urn, const std::string& aspect);

}  // namespace weir::lineage
