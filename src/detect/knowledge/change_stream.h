#pragma once

#include <optional>
#include <span>
#include <vector>

#include "profile/serializer.h"
#include "record/field_table.h"

namespace weir::detect {

// The parts of a record that tells of an insert, an update or a delete.
struct ChangeEnvelope {
  FieldPath operation;
  FieldPath row;  // Where the new row is. The root if the record is the row.

  // Whether the field tells of the change and not of the row.
  bool IsAround(const FieldPath& path) const { return path == operation || !row.Overlaps(path); }
  // Where an update or a delete has the value that this field of the row had before.
  std::optional<FieldPath> InOldRow(const FieldPath& field) const;
  void Transfer(profile::Serializer& serializer);
};

bool IsInsertion(std::string_view operation);  // In any dialect. A snapshot's rows count.

// Knows the records of Debezium, Maxwell, AWS DMS, Airbyte and Delta's change feed by their fields.
class ChangeRecognizer {
 public:
  explicit ChangeRecognizer(const record::FieldTable& fields) : fields_(fields) {}

  // Nothing unless the record brings no row, as a delete or a truncation does. Then its cells of the old row.
  std::optional<std::span<const record::Cell>> AsDeletion(const record::Record& record) {
    return MayApply() ? ReadOperation(record) : std::nullopt;
  }
  bool MayApply() {  // To the fields that the reader has met.
    if (known_ != fields_.size()) LookAtNewFields();
    return dialect_ != nullptr;
  }
  std::optional<ChangeEnvelope> envelope() const;  // If a record had one of the operations.

  struct Dialect;

 private:
  void LookAtNewFields();
  record::FieldId Sibling(record::FieldId field, std::string_view key) const;
  std::optional<std::span<const record::Cell>> ReadOperation(const record::Record& record);

  const record::FieldTable& fields_;
  size_t known_ = 1;
  std::vector<std::pair<record::FieldId, const Dialect*>> candidates_;
  const Dialect* dialect_ = nullptr;
  record::FieldId operation_ = 0;
  record::FieldId old_row_ = 0;
  bool confirmed_ = false;
};

}  // namespace weir::detect
