#include "schema/json_schema/shape.h"

#include <algorithm>
#include <cmath>

namespace weir::schema {
namespace {

constexpr size_t kMaxShapes = 128;
constexpr long double kMaxEnumerated = 32;

void Narrow(SizeLimits& range, SizeLimits by) {
  range = {std::max(range.min, by.min), std::min(range.max, by.max)};
}

// `sign` is 1 for a lower bound.
void Narrow(std::optional<NumberBound>& bound, const std::optional<NumberBound>& by, int sign) {
  if (by &&
      (!bound || sign * by->value > sign * bound->value || (by->value == bound->value && by->exclusive)))
    bound = by;
}

void AddToShape(const JsonNode& node, Shape& shape) {
  if (std::ranges::count(shape.nodes, &node) > 0) return;
  shape.nodes.push_back(&node);
  shape.kinds &= node.kinds;
  if (node.values) {
    unsigned kinds = 0;
    for (const Json& value : *node.values) kinds |= KindOf(value);
    shape.kinds &= kinds;
  }
  Narrow(shape.minimum, node.minimum, 1);
  Narrow(shape.maximum, node.maximum, -1);
  Narrow(shape.length, node.length);
  Narrow(shape.item_count, node.item_count);
  Narrow(shape.property_count, node.property_count);
  if (node.multiple_of && std::floor(*node.multiple_of) == *node.multiple_of) shape.kinds &= ~kJsonFraction;
  if (node.items != nullptr && node.items->kinds == 0)
    Narrow(shape.item_count, {0, node.prefix_items.size()});
  if (node.other_properties != nullptr && node.other_properties->kinds == 0 &&
      node.pattern_properties.empty()) {
    Narrow(shape.property_count, {0, node.properties.size()});
  }
  shape.required.insert(node.required.begin(), node.required.end());
  Narrow(shape.property_count, {shape.required.size(), SIZE_MAX});
  shape.unique_items = shape.unique_items || node.unique_items;
  for (const JsonNode* part : node.all_of) AddToShape(*part, shape);
}

// Chooses among the alternatives of each node from `from` on. With too many, a choice is left open.
void SplitShape(Shape shape, size_t from, size_t& splits_left, std::vector<Shape>& shapes) {
  if (shape.kinds == 0) return;
  for (size_t i = from; i < shape.nodes.size(); ++i) {
    const JsonNodes& branches =
        shape.nodes[i]->any_of.empty() ? shape.nodes[i]->one_of : shape.nodes[i]->any_of;
    if (branches.empty() || branches.size() > splits_left) continue;
    splits_left -= branches.size();
    for (const JsonNode* branch : branches) {
      Shape chosen = shape;
      AddToShape(*branch, chosen);
      SplitShape(std::move(chosen), i + 1, splits_left, shapes);
    }
    return;
  }
  shapes.push_back(std::move(shape));
}

}  // namespace

std::vector<Shape> ShapesOf(const JsonNodes& nodes) {
  Shape shape;
  for (const JsonNode* node : nodes) AddToShape(*node, shape);
  std::vector<Shape> shapes;
  size_t splits_left = kMaxShapes;
  SplitShape(std::move(shape), 0, splits_left, shapes);
  return shapes;
}

unsigned KindsOf(const JsonNodes& nodes) {
  unsigned kinds = 0;
  for (const Shape& shape : ShapesOf(nodes)) kinds |= shape.kinds;
  return kinds;
}

std::vector<unsigned> EachKind(unsigned kinds) {
  std::vector<unsigned> each = {kJsonInteger, kJsonString, kJsonFraction, kJsonBoolean,
                                kJsonObject,  kJsonArray,  kJsonNull};
  std::erase_if(each, [&](unsigned kind) { return (kinds & kind) == 0; });
  return each;
}

Validity Shape::Validate(const Json& value) const {
  Validity all = Validity::kValid;
  for (const JsonNode* node : nodes) {
    if (all != Validity::kInvalid) all = std::min(all, schema::Validate(*node, value));
  }
  return all;
}

std::pair<NumberBound, NumberBound> Shape::Range(unsigned kind) const {
  NumberBound low = minimum.value_or(NumberBound{-HUGE_VALL, true});
  NumberBound high = maximum.value_or(NumberBound{HUGE_VALL, true});
  if (kind == kJsonInteger && minimum)
    low = {low.exclusive ? std::floor(low.value) + 1 : std::ceil(low.value)};
  if (kind == kJsonInteger && maximum)
    high = {high.exclusive ? std::ceil(high.value) - 1 : std::floor(high.value)};
  if (kind == kJsonFraction) {
    low.exclusive = low.exclusive || std::floor(low.value) == low.value;
    high.exclusive = high.exclusive || std::floor(high.value) == high.value;
  }
  return {low, high};
}

std::optional<std::vector<Json>> Shape::Enumerate(unsigned kind) const {
  std::vector<Json> values;
  const auto listed =
      std::ranges::find_if(nodes, [](const JsonNode* node) { return node->values.has_value(); });
  const auto [low, high] = Range(kind);
  if (listed != nodes.end()) {
    values = *(*listed)->values;
  } else if (kind == kJsonNull || kind == kJsonBoolean) {
    values = {Json(), Json(false), Json(true)};
  } else if (kind == kJsonInteger && high.value - low.value < kMaxEnumerated &&
             std::fabs(low.value) < 1e15L) {
    for (auto n = static_cast<int64_t>(low.value); n <= high.value; ++n) values.emplace_back(n);
  } else if (kind == kJsonFraction && low.value >= high.value) {
    values.emplace_back(static_cast<double>(low.value));
  } else if (kind == kJsonString && length.max == 0) {
    values.emplace_back("");
  } else if (kind == kJsonArray && item_count.max == 0) {
    values.push_back(Json::Array());
  } else if (kind == kJsonObject && property_count.max == 0) {
    values.push_back(Json::Object());
  } else {
    return std::nullopt;
  }
  std::erase_if(values, [&](const Json& value) {
    return KindOf(value) != kind || Validate(value) == Validity::kInvalid;
  });
  return values;
}

JsonNodes Shape::Item(size_t index) const {
  JsonNodes found;
  for (const JsonNode* node : nodes) {
    if (node->Item(index) != nullptr) found.push_back(node->Item(index));
  }
  return found;
}

size_t Shape::PrefixSize() const {
  size_t size = 0;
  for (const JsonNode* node : nodes) size = std::max(size, node->prefix_items.size());
  return size;
}

JsonNodes Shape::Property(const std::string& name) const {
  JsonNodes found;
  bool sure = true;
  for (const JsonNode* node : nodes) std::ranges::copy(node->Property(name, sure), std::back_inserter(found));
  return found;
}

std::set<std::string> Shape::DeclaredProperties() const {
  std::set<std::string> names;
  for (const JsonNode* node : nodes) {
    for (const auto& property : node->properties) names.insert(property.first);
  }
  return names;
}

}  // namespace weir::schema
