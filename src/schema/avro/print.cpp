#include <set>

#include "schema/avro.h"

namespace weir::schema {
namespace {

class AvroPrinter {
 public:
  Json Print(const AvroType& type, bool in_namespace) {
    if (type.kind == AvroType::Kind::kUnion) {
      Json branches = Json::Array();
      for (const AvroType* branch : type.branches) branches.Push(Print(*branch, in_namespace));
      return branches;
    }
    if (type.named() && !defined_.insert(&type).second) return type.name;

    Json json = Json::Object({{"type", Name(type.kind)}});
    if (type.named()) AddDefinition(type, in_namespace, json);
    if (type.element != nullptr) {
      json.Set(type.kind == AvroType::Kind::kArray ? "items" : "values", Print(*type.element, in_namespace));
    }
    for (const auto& [key, value] : type.attributes.members()) json.Set(key, value);
    return json.members().size() == 1 ? Json(Name(type.kind)) : json;
  }

 private:
  void AddDefinition(const AvroType& type, bool in_namespace, Json& json) {
    const bool qualified = type.name != type.short_name();
    json.Set("name", type.name);
    if (in_namespace && !qualified) json.Set("namespace", "");
    for (const std::string& alias : type.aliases) {
      Json& aliases = json.Find("aliases") != nullptr ? *json.Find("aliases") : json.Set("aliases", nullptr);
      aliases.Push(qualified && alias.find('.') == std::string::npos ? "." + alias : alias);
    }
    if (type.kind == AvroType::Kind::kFixed) json.Set("size", type.size);
    if (type.kind == AvroType::Kind::kEnum) json.Set("symbols", type.symbols);
    if (type.default_symbol) json.Set("default", *type.default_symbol);
    if (type.kind != AvroType::Kind::kRecord) return;

    Json fields = Json::Array();
    for (const AvroField& field : type.fields) {
      Json entry = Json::Object({{"name", field.name}, {"type", Print(*field.type, qualified)}});
      if (!field.aliases.empty()) entry.Set("aliases", field.aliases);
      if (field.default_value) entry.Set("default", *field.default_value);
      for (const auto& [key, value] : field.attributes.members()) entry.Set(key, value);
      fields.Push(std::move(entry));
    }
    json.Set("fields", std::move(fields));
  }

  std::set<const AvroType*> defined_;
};

}  // namespace

Json AvroSchema::ToJson() const { return AvroPrinter().Print(*root_, false); }

}  // namespace weir::schema
