#include "repair/steps/step.h"

#include <algorithm>

#include "base/error.h"

namespace weir::repair {
namespace {

class EditedRows final : public Rows {
 public:
  EditedRows(const Step& step, std::unique_ptr<Rows> rows)
      : scope_(step.scope),
        when_(step.when),
        schema_ids_(step.schema_ids),
        edit_(step.start()),
        rows_(std::move(rows)) {}

  bool Next(Row& row) override {
    if (!rows_->Next(row)) return false;
    if (!IsEligible(row, schema_ids_)) return true;
    record_[0] = &row.value;
    try {
      if (scope_.is_root()) {
        if (!when_ || when_->Test(scope_, record_) == true) edit_(row, record_);
        return true;
      }
      std::vector<expr::Place> places = expr::PlacesOf(scope_, record_);
      // Every element is chosen before any is changed, so that their order does not matter.
      if (when_) {
        std::erase_if(places, [&](const expr::Place& place) { return when_->Test(scope_, place) != true; });
      }
      for (const expr::Place& place : places) edit_(row, place);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalid) throw;
      MarkFailed(row, fmt::format("the SQL failed: {}", error.what()));
    }
    return true;
  }

 private:
  FieldPath scope_;
  std::optional<expr::Expression> when_;
  std::vector<int64_t> schema_ids_;
  Editor edit_;
  expr::Place record_{nullptr};
  std::unique_ptr<Rows> rows_;
};

}  // namespace

std::unique_ptr<Rows> ApplyStep(const Step& step, std::unique_ptr<Rows> rows, const Workspace& workspace) {
  if (step.wrap) return step.wrap(step, std::move(rows), workspace);
  if (step.start) return std::make_unique<EditedRows>(step, std::move(rows));
  return rows;
}

bool IsEligible(const Row& row, const std::vector<int64_t>& schema_ids) {
  return row.aside.empty() && (schema_ids.empty() || std::find(schema_ids.begin(), schema_ids.end(),
                                                               row.schema_id) != schema_ids.end());
}

bool IsChosen(Row& row, const std::vector<int64_t>& schema_ids, std::optional<expr::Expression>& when) {
  try {
    return IsEligible(row, schema_ids) && (!when || when->Test(row.value) == true);
  } catch (const Error& error) {
    MarkFailed(row, fmt::format("the SQL failed: {}", error.what()));
    return false;
  }
}

// Editors get only places within the row that they may change.
Json& ElementAt(const expr::Place& place) { return const_cast<Json&>(*place.back()); }

void Overwrite(Row& row, Json& target, Json value) {
  if (target == value) return;
  target = std::move(value);
  row.raw.clear();
}

void MarkFailed(Row& row, std::string reason) {
  if (!row.failed) row.reason = std::move(reason);
  row.failed = true;
}

void SendAside(Row& row, const std::string& stream, const std::string& reason) {
  row.aside = stream;
  row.reason = reason;
  row.failed = false;  // Nothing is delivered that an earlier step left unconverted.
}

expr::Expression ParseSql(const Setting& sql) {
  const std::string text = sql.AsString();
  try {
    return expr::Expression::Compile(text);
  } catch (const Error& error) {
    sql.Refuse(error.what());
  }
}

std::string ParseStreamName(const Setting& name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  std::string text = name.AsString();
  if (text.empty() || text.size() > 64 || text.find_first_not_of(kAllowed) != std::string::npos) {
    name.Refuse("a side stream's name is up to 64 letters, digits, _ and -");
  }
  return text;
}

}  // namespace weir::repair
