#include "expr/place.h"

#include <algorithm>

namespace weir::expr {
namespace {

using StepKind = FieldPath::Step::Kind;

void CollectPlaces(const Json& at, Steps rest, Place& place, std::vector<Place>& places) {
  if (rest.empty()) {
    places.push_back(place);
    return;
  }
  const auto enter = [&](const Json& element) {
    place.push_back(&element);
    CollectPlaces(element, rest.subspan(1), place, places);
    place.pop_back();
  };
  if (rest[0].kind == StepKind::kItems) {
    for (const Json& item : at.items()) enter(item);
  } else if (rest[0].kind == StepKind::kValues) {
    for (const Json::Member& member : at.members()) enter(member.value);
  } else if (const Json* child = at.Find(rest[0].key)) {
    CollectPlaces(*child, rest.subspan(1), place, places);
  }
}

}  // namespace

FieldPath ScopeOf(const FieldPath& path) {
  FieldPath scope = path;
  for (size_t i = KeysInScope(path).size(); i > 0; --i) scope = scope.Parent();
  return scope;
}

Steps KeysInScope(const FieldPath& path) {
  const Steps steps = path.steps();
  size_t first = steps.size();
  while (first > 0 && steps[first - 1].kind == StepKind::kKey) --first;
  return steps.subspan(first);
}

bool StartsWith(const FieldPath& path, const FieldPath& prefix) {
  return prefix.steps().size() <= path.steps().size() &&
         std::equal(prefix.steps().begin(), prefix.steps().end(), path.steps().begin());
}

std::vector<Place> PlacesOf(const FieldPath& scope, const Place& start) {
  Steps rest = scope.steps();
  for (size_t chosen = 1; chosen < start.size(); rest = rest.subspan(1)) {
    if (rest[0].kind != StepKind::kKey) ++chosen;
  }
  std::vector<Place> places;
  Place place = start;
  CollectPlaces(*start.back(), rest, place, places);
  return places;
}

namespace {

void CollectValues(const Json& value, const FieldPath& path, size_t depth, std::vector<const Json*>& found) {
  if (depth == path.steps().size()) {
    if (!value.is_null() && !(value.is_string() && value.text().empty())) found.push_back(&value);
    return;
  }
  const FieldPath::Step& step = path.steps()[depth];
  if (step.kind == FieldPath::Step::Kind::kKey) return CollectValues(value[step.key], path, depth + 1, found);
  for (const Json& item : value.items()) CollectValues(item, path, depth + 1, found);
  for (const Json::Member& member : value.members()) CollectValues(member.value, path, depth + 1, found);
}

}  // namespace

std::vector<const Json*> ValuesAt(const Json& record, const FieldPath& path) {
  std::vector<const Json*> found;
  CollectValues(record, path, 0, found);
  return found;
}

const Json* Follow(const Json& start, Steps keys) {
  const Json* at = &start;
  for (size_t i = 0; i < keys.size() && at != nullptr; ++i) at = at->Find(keys[i].key);
  return at;
}

}  // namespace weir::expr
