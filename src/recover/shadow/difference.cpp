#include "recover/shadow/difference.h"

#include <algorithm>
#include <span>
#include <utility>

namespace weir::recover {
namespace {

constexpr size_t kDifferNodes = 50'000;

// The other object's value for a member. A key that is repeated pairs up by its turn.
const Json* Counterpart(const Json& object, size_t index, const Json& other) {
  const Json::Member& member = object.members()[index];
  const auto same_key = [&](const Json::Member& one) { return one.key == member.key; };
  if (index < other.members().size()) {
    const Json::Member& in_place = other.members()[index];
    if (same_key(in_place) && in_place.value == member.value) return &in_place.value;
  }
  const std::span earlier = std::span(object.members()).first(index);
  auto turn = std::count_if(earlier.begin(), earlier.end(), same_key);
  for (const Json::Member& one : other.members()) {
    if (same_key(one) && turn-- == 0) return &one.value;
  }
  return nullptr;
}

}  // namespace

Differ::Node& Differ::Key(Node& object, const std::string& key) {
  std::unique_ptr<Node>& node = object.keys[key];
  if (!node) {
    node = std::make_unique<Node>(Node{.path = object.path.Key(key)});
    ++nodes_;
  }
  return *node;
}

Differ::Node& Differ::Items(Node& array) {
  if (!array.items) {
    array.items = std::make_unique<Node>(Node{.path = array.path.Items()});
    ++nodes_;
  }
  return *array.items;
}

void Differ::AddLeaves(const Json& value, Node& at, Difference& out) {
  if (value.members().empty() && value.items().empty() && !std::exchange(at.altered, true))
    out.altered.push_back(at.path);
  for (const Json::Member& member : value.members()) AddLeaves(member.value, Key(at, member.key), out);
  for (const Json& item : value.items()) AddLeaves(item, Items(at), out);
}

void Differ::Compare(const Json& before, const Json& after, Node& at, Difference& out) {
  if (before.is_object() && after.is_object()) {
    for (size_t i = 0; i < before.members().size(); ++i) {
      const Json::Member& member = before.members()[i];
      const Json* now = Counterpart(before, i, after);
      if (now == nullptr) {
        Node& gone = Key(at, member.key);
        if (!std::exchange(gone.gone, true)) out.gone.push_back(gone.path);
        AddLeaves(member.value, gone, out);
      } else if (member.value != *now) {
        Compare(member.value, *now, Key(at, member.key), out);
      }
    }
    for (size_t i = 0; i < after.members().size(); ++i) {
      const Json::Member& member = after.members()[i];
      if (Counterpart(after, i, before) == nullptr) AddLeaves(member.value, Key(at, member.key), out);
    }
  } else if (before.is_array() && after.is_array() && before.items().size() == after.items().size()) {
    for (size_t i = 0; i < before.items().size(); ++i) {
      if (before.At(i) != after.At(i)) Compare(before.At(i), after.At(i), Items(at), out);
    }
  } else {
    AddLeaves(before, at, out);
    AddLeaves(after, at, out);
  }
}

Difference Differ::Next(const Json& before, const Json& after) {
  if (nodes_ > kDifferNodes) *this = Differ();
  Difference difference;
  Compare(before, after, root_, difference);
  return difference;
}

}  // namespace weir::recover
