#include "flow/shadow/difference.h"

namespace weir::flow {
namespace {

void AddLeaves(const Json& value, const FieldPath& path, std::vector<FieldPath>& leaves) {
  if (value.members().empty() && value.items().empty()) leaves.push_back(path);
  for (const Json::Member& member : value.members()) AddLeaves(member.value, path.Key(member.key), leaves);
  for (const Json& item : value.items()) AddLeaves(item, path.Items(), leaves);
}

void DifferAt(const Json& before, const Json& after, const FieldPath& path, Difference& out) {
  if (before.is_object() && after.is_object()) {
    for (size_t i = 0; i < before.members().size(); ++i) {
      const Json::Member& member = before.members()[i];
      const bool in_place = i < after.members().size() && after.members()[i].key == member.key;
      const Json* now = in_place ? &after.members()[i].value : after.Find(member.key);
      if (now == nullptr) {
        out.gone.push_back(path.Key(member.key));
        AddLeaves(member.value, out.gone.back(), out.altered);
      } else if (member.value != *now) {
        DifferAt(member.value, *now, path.Key(member.key), out);
      }
    }
    for (size_t i = 0; i < after.members().size(); ++i) {
      const Json::Member& member = after.members()[i];
      const bool in_place = i < before.members().size() && before.members()[i].key == member.key;
      if (!in_place && before.Find(member.key) == nullptr)
        AddLeaves(member.value, path.Key(member.key), out.altered);
    }
  } else if (before.is_array() && after.is_array() && before.items().size() == after.items().size()) {
    for (size_t i = 0; i < before.items().size(); ++i) {
      if (before.At(i) != after.At(i)) DifferAt(before.At(i), after.At(i), path.Items(), out);
    }
  } else {
    AddLeaves(before, path, out.altered);
    AddLeaves(after, path, out.altered);
  }
}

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

Difference Differ(const Json& before, const Json& after) {
  Difference difference;
  DifferAt(before, after, {}, difference);
  return difference;
}

std::vector<const Json*> ValuesAt(const Json& record, const FieldPath& path) {
  std::vector<const Json*> found;
  CollectValues(record, path, 0, found);
  return found;
}

}  // namespace weir::flow
