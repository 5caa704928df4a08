#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "profile/field_profile.h"
#include "record/layout.h"

namespace weir::profile {

inline constexpr size_t kMaxProblems = 10;
inline constexpr size_t kMaxRowHashes = 256;
inline constexpr size_t kMaxKeyHashes = 64;

class RowSample;

struct Problem {
  uint64_t line = 0;
  std::string reason;
};

struct RowHash {
  uint64_t hash = 0;
  uint64_t count = 0;

  void Transfer(Serializer& serializer);
};

// What the fields that identify a record held together.
struct KeyProfile {
  std::vector<FieldPath> fields;  // None if it was not measured.
  Tally copies;
  std::vector<uint32_t> smallest;  // Hashes, in rising order.
};

// What a run of records held. Its size depends on the number of fields, not of records.
struct Profile {
  uint64_t records = 0;  // Readable ones.
  uint64_t bytes = 0;    // Theirs.
  uint64_t first_line = 0;
  uint64_t unreadable = 0;
  std::vector<Problem> problems;  // The first few.
  record::Layout layout;
  std::vector<FieldPath> maps;  // The objects whose keys are data.

  // The records with the smallest hashes, in that order: a fair sample in which copies stay together.
  std::vector<RowHash> rows;
  uint64_t digest = 0;  // Of all records, whatever their order.

  // These three are of one pass: they are neither merged nor stored.
  uint64_t deletions = 0;  // Records that only say that a row is gone. Nothing else counts them.
  KeyProfile key;
  std::shared_ptr<const RowSample> sample;

  std::map<FieldPath, FieldProfile> fields;  // A parent comes before its children.

  const FieldProfile* Find(const FieldPath& path) const;
  // The field's profile, or that of a field that was never there.
  FieldProfile Of(const FieldPath& path) const;
  // The part of the records that are copies of another.
  double DuplicateShare() const;

  void Merge(const Profile& later);
  // Joins the keys of the object at `map` into `map{}`, as if the reader had known it for a map.
  void FoldMap(const FieldPath& map);
  void ShiftLines(uint64_t by);  // As if that many lines had come before. `problems` keep theirs.
  void CountSlots();             // Sets each field's from its parent.
  void Transfer(Serializer& serializer);
};

// Sorts, adds up equal hashes and keeps the kMaxRowHashes smallest.
void CompactRows(std::vector<RowHash>& rows);

// `path`, which `from` covers, with `to` in the place of `from`.
FieldPath Rebase(const FieldPath& path, const FieldPath& from, const FieldPath& to);

}  // namespace weir::profile
