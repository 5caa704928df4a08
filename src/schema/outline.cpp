#include "schema/outline.h"

#include <algorithm>

#include "base/error.h"

namespace weir::schema {
namespace {

constexpr size_t kMaxOutlineFields = 100'000;
constexpr size_t kMaxOutlineDepth = 64;

void AddWithDescendants(const Outline& field, std::vector<const Outline*>& all) {
  all.push_back(&field);
  for (const Outline& child : field.children) AddWithDescendants(child, all);
}

}  // namespace

std::vector<const Outline*> Outline::Flatten() const {
  std::vector<const Outline*> all;
  AddWithDescendants(*this, all);
  return all;
}

// A flat list, because an outline may be deeper than JSON is allowed to nest.
Json ToJson(const Outline& outline) {
  Json fields = Json::Array();
  for (const Outline* field : outline.Flatten()) {
    Json& json = fields.Push(
        Json::Object({{"path", field->path.str()}, {"type", field->type}, {"holds", field->holds}}));
    if (!field->logical.empty()) json.Set("logical", field->logical);
    if (!field->symbols.empty()) json.Set("symbols", field->symbols);
    if (!field->aliases.empty()) json.Set("aliases", field->aliases);
    if (!field->default_text.empty()) json.Set("default", field->default_text);
    if (field->number != 0) json.Set("number", field->number);
    if (field->nullable) json.Set("nullable", true);
    if (field->optional) json.Set("optional", true);
    if (field->zero_is_unset) json.Set("zero_is_unset", true);
    if (field->deprecated) json.Set("deprecated", true);
  }
  return fields;
}

Outline OutlineFromJson(const Json& json) {
  Outline root;
  for (const Json& item : json.items()) {
    const std::string& path = item["path"].text();
    Outline field{.path = path.empty() ? FieldPath() : FieldPath::Parse(path),
                  .type = item["type"].text(),
                  .holds = item["holds"].AsStrings(),
                  .logical = item["logical"].text(),
                  .symbols = item["symbols"].AsStrings(),
                  .aliases = item["aliases"].AsStrings(),
                  .default_text = item["default"].text(),
                  .number = static_cast<int32_t>(item["number"].IntOr(0)),
                  .nullable = item["nullable"].BoolOr(false),
                  .optional = item["optional"].BoolOr(false),
                  .zero_is_unset = item["zero_is_unset"].BoolOr(false),
                  .deprecated = item["deprecated"].BoolOr(false)};
    if (field.path.is_root()) {
      root = std::move(field);
      continue;
    }
    Outline* parent = &root;
    for (size_t depth = 1; depth < field.path.steps().size(); ++depth) {
      if (parent->children.empty()) Fail(ErrorCode::kCorrupt, "a saved schema lacks the parent of {}", path);
      parent = &parent->children.back();
    }
    parent->children.push_back(std::move(field));
  }
  return root;
}

Outline& OutlineBuilder::Child(Outline& parent, const FieldPath& path) {
  if (++visits_ > kMaxOutlineFields) {
    Fail(ErrorCode::kInvalid, "the schema spells out more than {} fields", kMaxOutlineFields);
  }
  const auto found = std::ranges::find(parent.children, path, &Outline::path);
  return found != parent.children.end() ? *found : parent.children.emplace_back(Outline{.path = path});
}

void OutlineBuilder::Holds(Outline& field, std::string_view kind) {
  const auto at = std::ranges::lower_bound(field.holds, kind);
  if (at == field.holds.end() || *at != kind) field.holds.emplace(at, kind);
}

bool OutlineBuilder::Enter(const void* type) {
  if (open_.size() >= kMaxOutlineDepth || std::ranges::count(open_, type) > 0) return false;
  open_.push_back(type);
  return true;
}

}  // namespace weir::schema
