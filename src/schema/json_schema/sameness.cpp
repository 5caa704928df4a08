#include "schema/json_schema/sameness.h"

#include <algorithm>

namespace weir::schema {
namespace {

bool SameKeywords(const JsonNode& a, const JsonNode& b) {
  const auto simple = [](const JsonNode& n) {
    return std::tie(n.kinds, n.minimum, n.maximum, n.multiple_of, n.length, n.item_count, n.unique_items,
                    n.property_count, n.required);
  };
  const auto sizes = [](const JsonNode& n) {
    return std::tuple(n.values.has_value(), n.pattern.has_value(), n.prefix_items.size(), n.all_of.size(),
                      n.any_of.size(), n.one_of.size());
  };
  const auto same_name = [](const auto& x, const auto& y) { return x.first == y.first; };
  const auto same_pattern = [](const auto& x, const auto& y) { return x.first.text() == y.first.text(); };
  return a.opaque.empty() && b.opaque.empty() && simple(a) == simple(b) && sizes(a) == sizes(b) &&
         (!a.values || std::ranges::equal(*a.values, *b.values, SameValue)) &&
         (!a.pattern || a.pattern->text() == b.pattern->text()) &&
         std::ranges::equal(a.properties, b.properties, same_name) &&
         std::ranges::equal(a.pattern_properties, b.pattern_properties, same_pattern);
}

std::vector<const JsonNode*> Subschemas(const JsonNode& node) {
  std::vector<const JsonNode*> all = {node.items, node.other_properties, node.property_names, node.negated};
  for (const auto* list : {&node.prefix_items, &node.all_of, &node.any_of, &node.one_of}) {
    all.insert(all.end(), list->begin(), list->end());
  }
  for (const auto& property : node.properties) all.push_back(property.second);
  for (const auto& property : node.pattern_properties) all.push_back(property.second);
  return all;
}

}  // namespace

bool Sameness::operator()(const JsonNode& a, const JsonNode& b) {
  std::set<Pair> met;
  for (std::vector<Pair> open = {{&a, &b}}; !open.empty();) {
    const Pair pair = open.back();
    open.pop_back();
    const auto [x, y] = pair;
    if (x == y || same_.contains(pair) || !met.insert(pair).second) continue;
    if (x == nullptr || y == nullptr || different_.contains(pair) || !SameKeywords(*x, *y)) {
      different_.emplace(&a, &b);
      return false;
    }
    const auto left = Subschemas(*x);
    const auto right = Subschemas(*y);
    for (size_t i = 0; i < left.size(); ++i) open.emplace_back(left[i], right[i]);
  }
  same_.merge(met);
  return true;
}

}  // namespace weir::schema
