#include "http/route.h"

#include <algorithm>

#include "base/text.h"

namespace weir::http {
namespace {

using service::Parameter;

std::string_view PlaceholderName(std::string_view segment) {
  return segment.starts_with('{') ? segment.substr(1, segment.size() - 2) : std::string_view();
}

// Text that is not of the parameter's type stays text, for the operation to refuse.
void SetFromText(const service::Operation& operation, const std::string& name, const std::string& text,
                 Json& arguments) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  const Parameter::Type type =
      parameter == operation.parameters.end() ? Parameter::Type::kText : parameter->type;
  Json value = text;
  if (type == Parameter::Type::kInteger && ParseInt(text)) value = *ParseInt(text);
  if (type == Parameter::Type::kBool && (text.empty() || text == "true" || text == "false"))
    value = text != "false";
  if (type == Parameter::Type::kList) {
    value = arguments[name].is_array() ? arguments[name] : Json::Array();
    value.Push(text);
  }
  arguments.Set(name, std::move(value));
}

}  // namespace

Route::Route(std::string_view text)
    : method_(text.substr(0, text.find(' '))),
      path_(text.substr(text.find(' ') + 1)),
      segments_(Split(path_, '/')) {
  std::erase(segments_, "");
}

std::optional<Json> Route::Match(const std::vector<std::string>& segments) const {
  Json found = Json::Object();
  for (size_t i = 0; i < segments_.size(); ++i) {
    if (segments_[i] == "*") return found;
    const std::string_view name = PlaceholderName(segments_[i]);
    if (i == segments.size() || (name.empty() && segments_[i] != segments[i])) return std::nullopt;
    if (!name.empty()) found.Set(name, segments[i]);
  }
  return segments.size() == segments_.size() ? std::optional(found) : std::nullopt;
}

std::string Route::Fill(const Json& arguments) const {
  std::string path;
  for (const std::string& segment : segments_) {
    const std::string_view name = PlaceholderName(segment);
    const std::string& value = arguments[name].text();
    if (!name.empty() && (value.empty() || value == "." || value == ".."))
      Fail(ErrorCode::kInvalid, "'{}' is no {}", value, name);
    path += "/" + (name.empty() ? segment : net::PercentEncode(value));
  }
  return path;
}

Place PlaceOf(const service::Operation& operation, const Parameter& parameter) {
  if (operation.route.find("{" + parameter.name + "}") != std::string::npos) return Place::kPath;
  if (parameter.name == "idempotency_key" || parameter.name == "content_type") return Place::kHeader;
  return operation.writes() && !operation.takes_body ? Place::kBody : Place::kQuery;
}

std::string HeaderName(const Parameter& parameter) { return ReplaceAll(parameter.name, "_", "-"); }

Json GatherArguments(const service::Operation& operation, const Request& request, const Json& from_path,
                     std::string_view json_body) {
  Json arguments = Json::Object();
  try {
    if (!Trim(json_body).empty()) arguments = Json::Parse(json_body);
  } catch (const Error& error) {
    throw Refusal(400, fmt::format("The body is not valid JSON: {}", error.what()));
  }
  if (!arguments.is_object()) throw Refusal(400, "The body must be a JSON object of arguments.");
  for (const auto& [name, text] : request.Query()) SetFromText(operation, name, text, arguments);
  for (const Parameter& parameter : operation.parameters) {
    if (PlaceOf(operation, parameter) != Place::kHeader) continue;
    if (const auto value = request.Header(HeaderName(parameter))) arguments.Set(parameter.name, *value);
  }
  for (const Json::Member& member : from_path.members())
    SetFromText(operation, member.key, member.value.text(), arguments);
  return arguments;
}

}  // namespace weir::http
