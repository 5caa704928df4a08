#include <simdjson.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace weir {
namespace {

namespace ondemand = simdjson::ondemand;

// The on-demand parser checks only the tokens that it is asked to convert, so the rest are checked here.
Json ScalarFromToken(std::string_view token) {
  token = Trim(token);
  if (token == "null") return nullptr;
  if (token == "true" || token == "false") return token == "true";
  if (!IsJsonNumber(token)) Fail(ErrorCode::kInvalid, "not valid JSON: unexpected {}", Shorten(token, 30));
  return Json::Number(std::string(token));
}

Json TreeFromValue(ondemand::value value, int depth) {
  if (depth > Json::kMaxDepth)
    Fail(ErrorCode::kInvalid, "JSON is nested deeper than {} levels", Json::kMaxDepth);
  switch (value.type().value()) {
    case ondemand::json_type::object: {
      Json object = Json::Object();
      for (ondemand::field field : value.get_object()) {
        std::string key(field.unescaped_key().value());
        object.members().push_back({std::move(key), TreeFromValue(field.value(), depth + 1)});
      }
      return object;
    }
    case ondemand::json_type::array: {
      Json array = Json::Array();
      for (ondemand::value item : value.get_array()) array.items().push_back(TreeFromValue(item, depth + 1));
      return array;
    }
    case ondemand::json_type::string:
      return value.get_string().value();
    default:
      return ScalarFromToken(value.raw_json_token());
  }
}

}  // namespace

Json Json::Parse(std::string_view text) {
  // Inside an array, a lone scalar and trailing text need no special cases.
  std::string padded;
  padded.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
  padded.append("[").append(text).append("]");

  constexpr size_t kReuseBytes = 1 << 16;  // A larger parser gives its memory back.
  thread_local ondemand::parser reused;
  ondemand::parser single_use;
  ondemand::parser& parser = padded.size() <= kReuseBytes ? reused : single_use;
  try {
    ondemand::document document = parser.iterate(padded.data(), padded.size(), padded.capacity());
    Json outer = TreeFromValue(document.get_value(), 0);
    if (outer.items().empty()) Fail(ErrorCode::kInvalid, "not valid JSON: there is nothing");
    if (outer.items().size() > 1 || document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      Fail(ErrorCode::kInvalid, "not valid JSON: more text follows the value");
    }
    return std::move(outer.items().front());
  } catch (const simdjson::simdjson_error& error) {
    Fail(ErrorCode::kInvalid, "not valid JSON: {}", error.what());
  }
}

}  // namespace weir
