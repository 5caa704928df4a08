#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/field_path.h"
#include "record/record.h"

namespace weir::record {

// Numbers the paths that one reader meets. It grows while reading, and an id never changes meaning. A
// parent's id is lower than its children's.
class FieldTable {
 public:
  FieldTable();

  size_t size() const { return nodes_.size(); }
  const FieldPath& path(FieldId field) const { return nodes_[field].path; }
  FieldId parent(FieldId field) const { return nodes_[field].parent; }

  // Reads every key of this object as `path{}`. Call it before the first record. An object that is
  // plainly keyed by ids, or has more keys than any record type would, becomes a map by itself.
  void TreatAsMap(const FieldPath& path);
  bool is_map(FieldId field) const { return nodes_[field].map; }
  // Whether the field lies below an object that became a map later on, so that it gets no more cells.
  bool superseded(FieldId field) const { return nodes_[field].superseded; }
  std::vector<FieldPath> Maps() const;  // Declared or found, for the feed's next reader.

  // The rest is for readers. Past a limit on fields these throw BadData.
  FieldId Child(FieldId object, std::string_view key);
  FieldId Items(FieldId array);
  FieldId Values(FieldId map);

  uint32_t key_count(FieldId object) const { return nodes_[object].keys; }
  void MakeMap(FieldId object);
  // Call when an object got new keys, with how many this instance of it has. True if that made it a map.
  bool ReviewKeys(FieldId object, uint32_t members);
  // Makes a map of the nested object with the most keys, if that frees room in a full table.
  bool MakeRoom();
  // Forgets the fields from `size` on, which an unreadable record brought.
  void Truncate(size_t size);

 private:
  struct Node {
    FieldPath path;
    FieldId parent = 0;
    FieldId items = 0;
    FieldId values = 0;
    uint32_t keys = 0;
    uint32_t keys_with_digits = 0;
    uint32_t widest = 0;
    bool map = false;
    bool superseded = false;
  };

  FieldId Add(FieldId parent, FieldPath path);
  const std::string& LookupKey(FieldId object, std::string_view key);

  std::deque<Node> nodes_;
  std::unordered_map<std::string, FieldId> children_;
  std::vector<FieldPath> declared_maps_;
  size_t superseded_ = 0;
  std::string lookup_;
};

// Whether these keys of one object are plainly data: numbers, UUIDs, hashes, dates or addresses.
bool KeysAreIds(const std::vector<std::string_view>& keys);

// The record as a tree.
Json ToJson(const Record& record, const FieldTable& fields);

}  // namespace weir::record
