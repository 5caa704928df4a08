#include "record/field_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

// An object is a map once it has shown this many keys, of which each instance has only a small part.
constexpr uint32_t kMapKeys = 1000;
constexpr uint32_t kMapKeysWithDigits = 64;
constexpr uint32_t kMapSparseness = 4;

constexpr size_t kMaxFieldsEverSeen = 3 * kMaxFields;

bool HasDigit(std::string_view key) { return std::any_of(key.begin(), key.end(), IsAsciiDigit); }

bool LooksLikeId(std::string_view key) {
  const size_t digits = std::count_if(key.begin(), key.end(), IsAsciiDigit);
  const size_t at_sign = key.find('@');
  if (at_sign != 0 && at_sign != std::string_view::npos && key.find('.', at_sign) != std::string_view::npos) {
    return true;
  }
  if (digits == 0) return false;
  if (key.find_first_not_of("0123456789-:./ TZ+") == std::string_view::npos && IsAsciiDigit(key[0]))
    return true;
  if (key.size() >= 16 && key.find_first_not_of("0123456789abcdefABCDEF-") == std::string_view::npos)
    return true;
  size_t run = 0;
  for (const char byte : key) {
    run = IsAsciiDigit(byte) ? run + 1 : 0;
    if (run >= 5) return true;
  }
  return false;
}

class TreeBuilder {
 public:
  TreeBuilder(const Record& record, const FieldTable& fields) : record_(record), fields_(fields) {}

  Json Root() {
    Json root = Json::Object();
    while (cell_ < record_.cells.size()) AddMember(root);
    return root;
  }

 private:
  void AddMember(Json& object) {
    const bool spelled_apart = key_ < record_.keys.size() && record_.keys[key_].cell == cell_;
    std::string key = spelled_apart ? std::string(record_.keys[key_++].key)
                                    : fields_.path(record_.cells[cell_].field).steps().back().key;
    object.members().push_back({std::move(key), Value()});
  }

  Json Value() {
    const Cell& cell = record_.cells[cell_++];
    Json value;
    switch (cell.type) {
      case Json::Type::kNull:
        break;
      case Json::Type::kBool:
        return cell.text == "true";
      case Json::Type::kNumber:
        return Json::Number(std::string(cell.text));
      case Json::Type::kString:
        return cell.text;
      case Json::Type::kArray:
        value = Json::Array();
        for (uint32_t item = 0; item < cell.size; ++item) value.items().push_back(Value());
        break;
      case Json::Type::kObject:
        value = Json::Object();
        for (uint32_t member = 0; member < cell.size; ++member) AddMember(value);
        break;
    }
    return value;
  }

  const Record& record_;
  const FieldTable& fields_;
  size_t cell_ = 0;
  size_t key_ = 0;
};

}  // namespace

FieldTable::FieldTable() : nodes_(1) {}

void FieldTable::TreatAsMap(const FieldPath& path) {
  declared_maps_.push_back(path);
  for (FieldId field = 0; field < size(); ++field) {
    if (nodes_[field].path == path) MakeMap(field);
  }
}

std::vector<FieldPath> FieldTable::Maps() const {
  std::vector<FieldPath> maps = declared_maps_;
  for (const Node& node : nodes_) {
    if (node.map && !node.superseded && std::find(maps.begin(), maps.end(), node.path) == maps.end()) {
      maps.push_back(node.path);
    }
  }
  return maps;
}

const std::string& FieldTable::LookupKey(FieldId object, std::string_view key) {
  return lookup_.assign(reinterpret_cast<const char*>(&object), sizeof object).append(key);
}

FieldId FieldTable::Child(FieldId object, std::string_view key) {
  const auto found = children_.find(LookupKey(object, key));
  if (found != children_.end()) return found->second;
  const FieldId child = Add(object, path(object).Key(key));
  children_.emplace(lookup_, child);
  ++nodes_[object].keys;
  nodes_[object].keys_with_digits += HasDigit(key);
  return child;
}

FieldId FieldTable::Items(FieldId array) {
  if (nodes_[array].items == 0) nodes_[array].items = Add(array, path(array).Items());
  return nodes_[array].items;
}

FieldId FieldTable::Values(FieldId map) {
  if (nodes_[map].values == 0) nodes_[map].values = Add(map, path(map).Values());
  return nodes_[map].values;
}

FieldId FieldTable::Add(FieldId parent, FieldPath path) {
  if (path.str().size() > kMaxPathBytes) {
    throw BadData(fmt::format("the path of a field is longer than {}: {}", Count(kMaxPathBytes, "byte"),
                              Printable(Shorten(path.str(), 60))));
  }
  if (size() - superseded_ > kMaxFields || size() > kMaxFieldsEverSeen) {
    throw BadData(
        fmt::format("the batch has more than {}, the limit; if an object's keys are data, list it under "
                    "`read: {{maps: [...]}}`",
                    Count(kMaxFields, "field")));
  }
  const bool map = std::find(declared_maps_.begin(), declared_maps_.end(), path) != declared_maps_.end();
  nodes_.push_back({.path = std::move(path), .parent = parent, .map = map});
  return size() - 1;
}

void FieldTable::MakeMap(FieldId object) {
  if (nodes_[object].map) return;
  nodes_[object].map = true;
  if (nodes_[object].keys == 0) return;
  for (FieldId field = object + 1; field < size(); ++field) {
    Node& node = nodes_[field];
    const bool below = node.parent == object ? field != nodes_[object].items : nodes_[node.parent].superseded;
    if (below && !node.superseded) {
      node.superseded = true;
      ++superseded_;
    }
  }
}

bool FieldTable::ReviewKeys(FieldId object, uint32_t members) {
  Node& node = nodes_[object];
  node.widest = std::max(node.widest, members);
  const uint32_t enough = node.keys_with_digits == node.keys ? kMapKeysWithDigits : kMapKeys;
  if (object == 0 || node.keys < enough || node.keys < kMapSparseness * node.widest) return false;
  MakeMap(object);
  return true;
}

bool FieldTable::MakeRoom() {
  if (size() - superseded_ <= kMaxFields) return false;
  FieldId fullest = 0;
  uint32_t most = std::max(kMapKeysWithDigits, nodes_[0].map ? 0 : nodes_[0].keys);
  for (FieldId field = 1; field < size(); ++field) {
    const Node& node = nodes_[field];
    if (node.map || node.superseded || node.keys <= most) continue;
    fullest = field;
    most = node.keys;
  }
  if (fullest != 0) MakeMap(fullest);
  return fullest != 0;
}

void FieldTable::Truncate(size_t size) {
  for (; nodes_.size() > size; nodes_.pop_back()) {
    const Node& node = nodes_.back();
    Node& owner = nodes_[node.parent];
    const FieldPath::Step& step = node.path.steps().back();
    superseded_ -= node.superseded;
    if (step.kind == FieldPath::Step::Kind::kItems) {
      owner.items = 0;
    } else if (step.kind == FieldPath::Step::Kind::kValues) {
      owner.values = 0;
    } else {
      children_.erase(LookupKey(node.parent, step.key));
      --owner.keys;
      owner.keys_with_digits -= HasDigit(step.key);
    }
  }
}

bool KeysAreIds(const std::vector<std::string_view>& keys) {
  return !keys.empty() && std::all_of(keys.begin(), keys.end(), LooksLikeId);
}

Json ToJson(const Record& record, const FieldTable& fields) { return TreeBuilder(record, fields).Root(); }

}  // namespace weir::record
