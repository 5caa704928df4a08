#include "schema/json_schema/resources.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "schema/source.h"

namespace weir::schema {
namespace {

bool UsesOldForms(const Json& json) {
  const bool here = json["items"].is_array() || json["exclusiveMinimum"].is_bool() ||
                    json["exclusiveMaximum"].is_bool() ||
                    (json["dependencies"].is_object() && json.Find("properties") != nullptr);
  return here || std::ranges::any_of(json.items(), UsesOldForms) ||
         std::ranges::any_of(json.members(), UsesOldForms, &Json::Member::value);
}

int DraftOf(const Json& document, int fallback) {
  const std::string& uri = document["$schema"].text();
  for (const int draft : {4, 6, 7}) {
    if (uri.find(fmt::format("draft-0{}", draft)) != std::string::npos) return draft;
  }
  if (uri.find("2019-09") != std::string::npos) return 2019;
  if (uri.find("2020-12") != std::string::npos) return 2020;
  if (uri.find("draft-03") != std::string::npos)
    Fail(ErrorCode::kInvalid, "draft 3 is not supported, only 4 and later");
  return fallback > 7 && UsesOldForms(document) ? 7 : fallback;
}

const std::string& IdOf(const Json& json, int draft) { return json[draft == 4 ? "id" : "$id"].text(); }

std::string DecodePointerStep(std::string_view step) {
  std::string decoded;
  for (size_t i = 0; i < step.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = step.data() + i + 1;
    const bool escape = step[i] == '%' && i + 2 < step.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded.push_back(escape ? static_cast<char>(byte) : step[i]);
    if (escape) i += 2;
  }
  return ReplaceAll(ReplaceAll(decoded, "~1", "/"), "~0", "~");
}

std::optional<JsonLocation> FollowPointer(JsonLocation at, std::string_view pointer) {
  for (const std::string& step : Split(pointer.substr(1), '/')) {
    const Json* next = at.json->Find(DecodePointerStep(step));
    const int64_t index = ParseInt(step).value_or(-1);
    if (index >= 0 && index < std::ssize(at.json->items())) next = &at.json->items()[index];
    if (next == nullptr) return std::nullopt;
    at = at.Inside(*next);
  }
  return at;
}

}  // namespace

JsonLocation JsonLocation::Inside(const Json& child) const {
  const std::string& id = IdOf(child, draft);
  const bool own_resource =
      !id.empty() && !id.starts_with('#') && (draft > 7 || child.Find("$ref") == nullptr);
  return {&child, own_resource ? &child : resource, document, draft};
}

JsonResources::JsonResources(const std::map<std::string, Json>& documents) {
  const int main_draft = DraftOf(documents.at(""), 2020);
  for (const auto& [name, json] : documents) by_name_[name] = {&json, &json, name, DraftOf(json, main_draft)};
  for (const auto& [name, json] : documents) Index(by_name_.at(name));
}

void JsonResources::Index(const JsonLocation& at) {
  const std::string& id = IdOf(*at.json, at.draft);
  if (id.starts_with('#')) anchors_.try_emplace({at.resource, id.substr(1)}, at);
  if (!id.empty() && at.resource == at.json) by_name_.try_emplace(id.substr(0, id.find('#')), at);
  for (const char* keyword : {"$anchor", "$dynamicAnchor"}) {
    if (const Json& anchor = (*at.json)[keyword]; anchor.is_string())
      anchors_.try_emplace({at.resource, anchor.text()}, at);
  }
  for (const Json& item : at.json->items()) Index(at.Inside(item));
  for (const auto& member : at.json->members()) Index(at.Inside(member.value));
}

std::optional<JsonLocation> JsonResources::Resolve(const JsonLocation& from,
                                                   const std::string& reference) const {
  const size_t hash = std::min(reference.find('#'), reference.size());
  const std::string name = reference.substr(0, hash);
  const std::string fragment = reference.substr(std::min(hash + 1, reference.size()));

  std::optional<JsonLocation> found = JsonLocation{from.resource, from.resource, from.document, from.draft};
  if (!name.empty()) {
    auto named = by_name_.find(ReferencedName(Language::kJsonSchema, from.document, name));
    if (named == by_name_.end()) named = by_name_.find(name);
    if (named == by_name_.end()) {
      named = by_name_.find(ReferencedName(Language::kJsonSchema, IdOf(*from.resource, from.draft), name));
    }
    if (named == by_name_.end() && name.find(':') != std::string::npos) return std::nullopt;
    found = named == by_name_.end() ? std::nullopt : std::optional(named->second);
  }
  if (found && fragment.starts_with('/')) {
    found = FollowPointer(*found, fragment);
  } else if (found && !fragment.empty()) {
    const auto anchor = anchors_.find({found->resource, fragment});
    found = anchor == anchors_.end() ? std::nullopt : std::optional(anchor->second);
  }
  if (!found) Fail(ErrorCode::kInvalid, "the $ref \"{}\" leads nowhere", reference);
  return found;
}

}  // namespace weir::schema
