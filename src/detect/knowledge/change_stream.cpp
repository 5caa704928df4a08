#include "detect/knowledge/change_stream.h"

#include <algorithm>
#include <array>

namespace weir::detect {

struct ChangeRecognizer::Dialect {
  std::string_view operation;
  std::string_view row;                     // Empty if the record is the row.
  std::string_view old_row;                 // With `row`, a record has one of the two,
  std::array<std::string_view, 2> beside;   // and one of these.
  std::array<std::string_view, 3> deletes;  // None if any value says so.
  std::array<std::string_view, 3> others;
};

namespace {

constexpr std::string_view kConnectWrapper = "payload";
constexpr auto kDialects = std::to_array<ChangeRecognizer::Dialect>({
    {"op", "after", "before", {"source", "before"}, {"d", "t", "m"}, {"c", "u", "r"}},
    {"type", "data", "", {"xid", "database"}, {"delete"}, {"insert", "update", "bootstrap-insert"}},
    {"__op", "", "", {}, {"d"}, {"c", "u", "r"}},
    {"__deleted", "", "", {}, {"true"}, {"false"}},
    {"Op", "", "", {}, {"D"}, {"I", "U"}},
    {"_change_type", "", "", {}, {"delete", "update_preimage"}, {"insert", "update_postimage"}},
    {"_ab_cdc_deleted_at", "", "", {}, {}, {}},
});

}  // namespace

bool IsInsertion(std::string_view operation) {
  constexpr auto kInsertions = std::to_array<std::string_view>({"c", "r", "insert", "bootstrap-insert", "I"});
  return std::ranges::count(kInsertions, operation) != 0;
}

std::optional<FieldPath> ChangeEnvelope::InOldRow(const FieldPath& field) const {
  if (row.is_root() || !row.Covers(field)) return std::nullopt;
  const auto* const dialect =
      std::ranges::find(kDialects, row.steps().back().key, &ChangeRecognizer::Dialect::row);
  if (dialect == kDialects.end() || dialect->old_row.empty()) return std::nullopt;
  return FieldPath::Parse(row.Parent().Key(dialect->old_row).str() + field.str().substr(row.str().size()));
}

void ChangeEnvelope::Transfer(profile::Serializer& serializer) {
  serializer(1, operation);
  if (serializer.reading() || !row.is_root()) serializer(2, row);
}

record::FieldId ChangeRecognizer::Sibling(record::FieldId field, std::string_view key) const {
  for (record::FieldId id = 1; !key.empty() && id < fields_.size(); ++id) {
    if (fields_.parent(id) == fields_.parent(field) && fields_.path(id).steps().back().key == key) return id;
  }
  return 0;
}

void ChangeRecognizer::LookAtNewFields() {
  for (auto id = static_cast<record::FieldId>(known_); id < fields_.size(); ++id) {
    const std::vector<FieldPath::Step>& steps = fields_.path(id).steps();
    if (steps.size() > 1 && (steps.size() > 2 || steps[0].key != kConnectWrapper)) continue;
    const auto* const dialect = std::ranges::find(kDialects, steps.back().key, &Dialect::operation);
    if (dialect != kDialects.end()) candidates_.emplace_back(id, dialect);
  }
  known_ = fields_.size();
  // An unreadable record takes the fields that it brought away again.
  std::erase_if(candidates_, [&](const auto& one) { return one.first >= known_; });
  dialect_ = nullptr;
  for (const auto& [id, dialect] : candidates_) {
    const auto has = [&, id = id](std::string_view key) { return Sibling(id, key) != 0; };
    if (!dialect->row.empty() &&
        !((has(dialect->row) || has(dialect->old_row)) && std::ranges::any_of(dialect->beside, has)))
      continue;
    dialect_ = dialect;
    operation_ = id;
    old_row_ = Sibling(id, dialect->old_row);
    return;
  }
}

std::optional<std::span<const record::Cell>> ChangeRecognizer::ReadOperation(const record::Record& record) {
  const auto cell = std::ranges::find(record.cells, operation_, &record::Cell::field);
  if (cell == record.cells.end()) return std::nullopt;
  const bool by_value = dialect_->deletes[0].empty();
  const bool has_value = !cell->text.empty() && cell->type != Json::Type::kNull;
  const bool deletes = has_value && (by_value || std::ranges::count(dialect_->deletes, cell->text) != 0);
  confirmed_ |= by_value || deletes || (has_value && std::ranges::count(dialect_->others, cell->text) != 0);
  if (!deletes) return std::nullopt;
  const auto first = std::ranges::find(record.cells, old_row_, &record::Cell::field);
  const auto last = std::find_if(first, record.cells.end(), [&](const record::Cell& one) {
    return !fields_.path(old_row_).Covers(fields_.path(one.field));
  });
  return std::span(first, last);
}

std::optional<ChangeEnvelope> ChangeRecognizer::envelope() const {
  if (dialect_ == nullptr || !confirmed_) return std::nullopt;
  const FieldPath& operation = fields_.path(operation_);
  return ChangeEnvelope{operation,
                        dialect_->row.empty() ? FieldPath() : operation.Parent().Key(dialect_->row)};
}

}  // namespace weir::detect
