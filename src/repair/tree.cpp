#include "repair/tree.h"

#include <algorithm>

namespace weir::repair {
namespace {

std::vector<Json::Member>::iterator FindMember(Json& object, const std::string& key) {
  return std::find_if(object.members().begin(), object.members().end(),
                      [&](const Json::Member& member) { return member.key == key; });
}

}  // namespace

void EraseAndPrune(Json& start, expr::Steps keys) {
  Json& child = *start.Find(keys[0].key);
  if (keys.size() > 1) EraseAndPrune(child, keys.subspan(1));
  if (keys.size() == 1 || child.members().empty()) start.Erase(keys[0].key);
}

Json* FindValue(Json& start, expr::Steps keys) { return const_cast<Json*>(expr::Follow(start, keys)); }

bool CanPut(const Json& start, expr::Steps keys) {
  if (keys.empty() || start.is_null()) return true;
  return start.is_object() && CanPut(start[keys[0].key], keys.subspan(1));
}

void PutValue(Json& start, expr::Steps keys, Json value) {
  Json* at = &start;
  for (const FieldPath::Step& step : keys) {
    Json* child = at->Find(step.key);
    at = child != nullptr ? child : &at->Set(step.key, Json());
  }
  *at = std::move(value);
}

bool MoveValue(Json& start, expr::Steps from, expr::Steps to) {
  if (!from.empty() && !to.empty() && from[0] == to[0]) {
    return MoveValue(*start.Find(from[0].key), from.subspan(1), to.subspan(1));
  }
  if (!from.empty() && !CanPut(start, to)) return false;
  Json value = std::move(*FindValue(start, from));
  if (from.empty() || to.empty()) {
    // One path lies within the other: the value goes one level down, or replaces what held it.
    start = Json();
    PutValue(start, to, std::move(value));
    return true;
  }
  if (start.Find(to[0].key) == nullptr) {
    start.members().insert(FindMember(start, from[0].key), Json::Member{to[0].key, Json()});
  }
  PutValue(start, to, std::move(value));
  EraseAndPrune(start, from);
  return true;
}

bool SameContent(const Json& a, const Json& b) {
  if (a.type() != b.type() || a.text() != b.text() || a.members().size() != b.members().size()) return false;
  return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(), SameContent) &&
         std::all_of(a.members().begin(), a.members().end(), [&](const Json::Member& member) {
           const Json* other = b.Find(member.key);
           return other != nullptr && SameContent(member.value, *other);
         });
}

}  // namespace weir::repair
