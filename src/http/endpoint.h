#pragma once

#include "http/message.h"
#include "service/operation.h"
#include "service/serve/host.h"
#include "service/tokens.h"

namespace weir::http {

class Api;

// A request that has passed the guards and has the endpoint's role.
struct Visit {
  Api& api;
  const Request& request;
  Json from_path;
  service::Caller caller;
  std::optional<control::Token> token;  // Nothing on the unix socket, and where none is needed.
  bool tokenless = false;               // On loopback, before the first token is created.

  bool May(service::Role role) const;
};

// A route that is not an operation, such as /metrics.
struct Endpoint {
  std::string name;
  std::string summary;                // Without one it is left out of the OpenAPI document.
  std::optional<service::Role> role;  // Nothing: anyone may call it.
  std::string route;
  std::function<Response(const Visit&)> answer;
};

// A file of this folder adds its endpoints with a constant of this type.
struct EndpointRegistration {
  EndpointRegistration(std::initializer_list<Endpoint> endpoints);
};

const std::vector<Endpoint>& Endpoints();

}  // namespace weir::http
