#include <algorithm>

#include "schema/json_schema/shape.h"

namespace weir::schema {
namespace {

void AddJsonNodes(const JsonNodes& nodes, Outline& field, OutlineBuilder& builder);

void AddAnnotations(const JsonNode& node, Outline& field) {
  if (node.Annotation("format").is_string()) field.logical = node.Annotation("format").text();
  if (!node.Annotation("default").is_null()) field.default_text = node.Annotation("default").Dump();
  field.deprecated = field.deprecated || node.Annotation("deprecated").text() == "true";
  for (const Json& value : node.values.value_or(std::vector<Json>())) {
    if (std::ranges::count(field.symbols, value.Dump()) == 0) field.symbols.push_back(value.Dump());
  }
}

void AddJsonChildren(const JsonNode& node, const Shape& shape, Outline& field, OutlineBuilder& builder) {
  if (!builder.Enter(&node)) return;
  if ((shape.kinds & kJsonArray) != 0 && node.items != nullptr && node.items->kinds != 0) {
    AddJsonNodes({node.items}, builder.Child(field, field.path.Items()), builder);
  }
  if ((shape.kinds & kJsonObject) != 0) {
    for (const auto& [name, sub] : node.properties) {
      if (sub->kinds == 0) continue;
      Outline& child = builder.Child(field, field.path.Key(name));
      child.optional = !shape.required.contains(name);
      AddJsonNodes(shape.Property(name), child, builder);
    }
    if (node.other_properties != nullptr && node.other_properties->written != nullptr) {
      AddJsonNodes({node.other_properties}, builder.Child(field, field.path.Values()), builder);
    }
  }
  builder.Leave();
}

void AddJsonNodes(const JsonNodes& nodes, Outline& field, OutlineBuilder& builder) {
  unsigned kinds = 0;
  std::set<const JsonNode*> described;
  for (const Shape& shape : ShapesOf(nodes)) {
    kinds |= shape.kinds;
    for (const JsonNode* node : shape.nodes) {
      if (!described.insert(node).second) continue;
      AddAnnotations(*node, field);
      AddJsonChildren(*node, shape, field, builder);
    }
  }
  field.type = DescribeKinds(kinds) + (field.logical.empty() ? "" : " (" + field.logical + ")");
  field.nullable = field.nullable || (kinds & kJsonNull) != 0;
  if ((kinds & kJsonNumber) != 0)
    OutlineBuilder::Holds(field, (kinds & kJsonFraction) != 0 ? "double" : "int64");
  for (const unsigned kind : EachKind(kinds & ~(kJsonNumber | kJsonNull)))
    OutlineBuilder::Holds(field, DescribeKinds(kind));
}

}  // namespace

Outline OutlineOf(const JsonSchema& schema) {
  Outline outline;
  OutlineBuilder builder;
  AddJsonNodes({&schema.root()}, outline, builder);
  return outline;
}

}  // namespace weir::schema
