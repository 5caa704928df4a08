#include "schema/contract.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace weir::schema {
namespace {

std::string FieldDemands(const ContractField& field) {
  std::vector<std::string> demands;
  if (field.required || field.expected) demands.emplace_back(field.required ? "required" : "present");
  for (size_t i = 0; i < kClauseCount; ++i) demands.push_back(Demand(field, static_cast<Clause>(i)));
  if (field.unique_items) demands.emplace_back("no item twice");
  if (field.sensitive) demands.emplace_back("sensitive");
  std::erase(demands, "");
  return Join(demands, "; ");
}

bool TypeAdmits(const ContractField& field, const std::string& held) {
  using enum ContractField::Type;
  const bool integer = held.find("int") != std::string::npos;
  switch (field.type) {
    case kAny:
      return true;
    case kString:
      return held == "string" || held == "enum" || held == "bytes";
    case kInteger:
      return integer;
    case kNumber:
      return integer || held == "float" || held == "double" || held == "decimal";
    case kBoolean:
      return held == "boolean";
    case kObject:
      return held == "object" || held == "map";
    case kArray:
      return held == "array";
    default:
      return held == "string" || (!field.date_format && (integer || held == "object"));
  }
}

}  // namespace

const ContractField* Contract::Find(const FieldPath& path) const {
  const auto found = std::ranges::find(fields, path, &ContractField::path);
  return found == fields.end() ? nullptr : &*found;
}

Json ToJson(const Contract& contract) {
  Json enforced = Json::Array();
  const auto add = [&](const std::string& field, const std::string& clause) {
    if (!clause.empty())
      enforced.Push(Json::Object({{"field", field.empty() ? Json() : Json(field)}, {"clause", clause}}));
  };
  for (const ContractField& field : contract.fields) add(field.path.str(), FieldDemands(field));
  for (const QualityRule& rule : contract.rules) {
    std::vector<std::string> fields;
    fields.reserve(rule.fields.size());
    for (const FieldPath& field : rule.fields) fields.push_back(field.str());
    add(Join(fields, ", "),
        fmt::format("{} must be {} in each batch ({})", Name(rule.metric), rule.demand, rule.severity));
  }
  if (const auto every = contract.frequency ? contract.frequency : contract.latency)
    add("", "a batch every " + FormatDuration(*every));
  if (contract.latency_field) {
    add(contract.latency_field->str(),
        fmt::format("a batch's newest value is at most {} old (warning)", FormatDuration(*contract.latency)));
  }
  Json unenforced = Json::Array();
  for (const auto& [line, what, why] : contract.unenforced)
    unenforced.Push(Json::Object({{"line", line}, {"what", what}, {"why", why}}));
  return Json::Object({{"file", contract.file},
                       {"object", contract.object},
                       {"owners", contract.owners},
                       {"enforced", enforced},
                       {"unenforced", unenforced}});
}

std::vector<Shortfall> Shortfalls(const Contract& contract, const Outline& schema) {
  std::map<FieldPath, const Outline*> declared;
  for (const Outline* field : schema.Flatten()) declared[field->path] = field;
  std::vector<Shortfall> shortfalls;
  for (const ContractField& field : contract.fields) {
    const auto add = [&](bool breaking, const std::string& problem) {
      shortfalls.push_back({field.path, breaking, fmt::format("`{}` {}", field.path.str(), problem)});
    };
    const auto found = declared.find(field.path);
    if (found == declared.end()) {
      const auto said = [&](const Shortfall& other) {
        return other.breaking && other.field.Covers(field.path);
      };
      if (std::ranges::none_of(shortfalls, said)) add(true, "is in the contract and not in the schema");
      continue;
    }
    const Outline& given = *found->second;
    if (!std::ranges::all_of(given.holds, [&](const std::string& held) { return TypeAdmits(field, held); })) {
      add(true, fmt::format("must be {}, and the schema has {}", Demand(field, Clause::kType), given.type));
    } else if (field.required && given.nullable) {
      add(false, "is required, and the schema lets it be null");
    } else if (field.required && given.optional && given.default_text.empty() && !given.zero_is_unset) {
      add(false, "is required, and the schema lets it be absent");
    }
  }
  return shortfalls;
}

}  // namespace weir::schema
