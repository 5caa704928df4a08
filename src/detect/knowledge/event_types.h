#pragma once

#include <map>
#include <optional>
#include <vector>

#include "detect/knowledge/lesson.h"

namespace weir::detect {

// The field that decides a record's shape, and the fields that each of its values comes with.
struct EventTypes {
  // Of the sampled records of one type since the field first came.
  struct Counts {
    uint64_t records = 0;
    uint64_t present = 0;
    uint64_t filled = 0;

    void Transfer(profile::Serializer& serializer);
  };
  // A batch's sampled rows of one type.
  struct Group {
    std::optional<size_t> type;  // Its place in `types`. Nothing for a new one.
    uint32_t hash = 0;
    std::vector<size_t> rows;

    Counts Count(const std::vector<RowTable::Presence>& presence) const;
  };

  std::optional<FieldPath> by;
  bool declared = false;
  std::vector<uint32_t> types;                      // The hashes of its values.
  std::map<FieldPath, std::vector<Counts>> fields;  // By the place of the type.

  std::vector<Group> GroupRows(const RowTable& rows) const;
  Counts Known(const FieldPath& path, const Group& group) const;
  // Whether some field comes with every record of one type, and with none of another.
  bool DifferInShape() const;

  // `repeated` says that the batch has the same rows as earlier ones, which are then no more evidence.
  void Learn(const Lesson& lesson, bool repeated);
  void Transfer(profile::Serializer& serializer);
};

}  // namespace weir::detect
