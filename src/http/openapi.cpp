// The OpenAPI document, derived from the same tables as the routes, and from replies.ts.
#include "base/text.h"
#include "http/api.h"
#include "service/replies/replies.h"

namespace weir::http {
namespace {

using service::Operation;
using service::Parameter;

Json TypeSchema(std::string_view type) { return Json::Object({{"type", type}}); }

Json ContentOf(std::string_view media_type, const Json& schema) {
  return Json::Object({{std::string(media_type), Json::Object({{"schema", schema}})}});
}

Json ParameterSchema(const Parameter& parameter) {
  switch (parameter.type) {
    case Parameter::Type::kText:
      return TypeSchema("string");
    case Parameter::Type::kInteger:
      return Json::Object({{"type", "integer"}, {"minimum", 0}});
    case Parameter::Type::kBool:
      return TypeSchema("boolean");
    case Parameter::Type::kList:
      return Json::Object({{"type", "array"}, {"items", TypeSchema("string")}});
    case Parameter::Type::kObject:
      return TypeSchema("object");
  }
  return {};
}

Json RawBodyContent() {
  Json content;
  for (const char* type :
       {"application/x-ndjson", "application/json", "text/csv", "application/octet-stream"})
    content.Set(type, Json::Object());
  return content;
}

void DescribeArguments(const Operation& operation, Json& described) {
  Json parameters = Json::Array();
  Json properties = Json::Object();
  Json required = Json::Array();
  for (const Parameter& parameter : operation.parameters) {
    const Place place = PlaceOf(operation, parameter);
    if (place == Place::kBody) {
      properties.Set(parameter.name, ParameterSchema(parameter)).Set("description", parameter.help);
      if (parameter.required) required.Push(parameter.name);
    } else if (parameter.name != "content_type") {  // OpenAPI says that through the body's media types.
      parameters.Push(Json::Object(
          {{"name", place == Place::kHeader ? HeaderName(parameter) : parameter.name},
           {"in", place == Place::kPath ? "path" : (place == Place::kHeader ? "header" : "query")},
           {"description", parameter.help},
           {"required", parameter.required || place == Place::kPath},
           {"schema", ParameterSchema(parameter)}}));
    }
  }
  described.Set("parameters", parameters);
  if (operation.takes_body) {
    described.Set("requestBody", Json::Object({{"required", true}, {"content", RawBodyContent()}}));
  } else if (!properties.members().empty()) {
    const Json schema = Json::Object({{"type", "object"},
                                      {"properties", properties},
                                      {"required", required},
                                      {"additionalProperties", false}});
    described.Set("requestBody", Json::Object({{"required", !required.items().empty()},
                                               {"content", ContentOf("application/json", schema)}}));
  }
}

Json& DescribeEndpoint(const Endpoint& endpoint, Json& paths) {
  const Json result = endpoint.name == "metrics"
                          ? ContentOf("text/plain", TypeSchema("string"))
                          : ContentOf("application/json", service::Replies().operations[endpoint.name]);
  const Json error = ContentOf("application/json", Json::Object({{"$ref", "#/components/schemas/Error"}}));
  const std::string role(endpoint.role ? Name(*endpoint.role) : "anyone");
  const Json described = Json::Object(
      {{"operationId", endpoint.name},
       {"summary", endpoint.summary},
       {"description",
        role == "local" ? "Only through the unix socket in the state folder." : "Role: " + role + "."},
       {"x-weir-role", role},
       {"security", endpoint.role ? Json::Array({Json::Object({{"token", Json::Array()}})}) : Json::Array()},
       {"responses", Json::Object({{"200", Json::Object({{"description", "Done"}, {"content", result}})},
                                   {"default", Json::Object({{"description", "Refused or failed"},
                                                             {"content", error}})}})}});
  const Route route(endpoint.route);
  if (paths.Find(route.path()) == nullptr) paths.Set(route.path(), Json::Object());
  return paths.Find(route.path())->Set(ToLower(route.method()), described);
}

Json OpenApiDocument() {
  Json paths = Json::Object();
  for (const Operation& operation : service::Operations()) {
    DescribeArguments(
        operation,
        DescribeEndpoint({operation.name, operation.summary, operation.role, operation.route}, paths));
  }
  for (const Endpoint& endpoint : Endpoints()) {
    if (!endpoint.summary.empty()) DescribeEndpoint(endpoint, paths);
  }
  const Json bearer = Json::Object({{"token", Json::Object({{"type", "http"}, {"scheme", "bearer"}})}});
  return Json::Object(
      {{"openapi", "3.1.0"},
       {"info", Json::Object({{"title", "Weir"}, {"version", "1"}})},
       {"paths", paths},
       {"components", Json::Object({{"schemas", service::Replies().shared}, {"securitySchemes", bearer}})}});
}

const EndpointRegistration kOpenApiEndpoint{{"openapi", "This document", std::nullopt, "GET /openapi.json",
                                             [](const Visit&) { return JsonResponse(OpenApiDocument()); }}};

}  // namespace
}  // namespace weir::http
