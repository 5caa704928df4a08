#include "sinks/table/rows.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "record/declared_type.h"
#include "record/exact_number.h"

namespace weir::sinks {
namespace {

using table::Takes;

// 2026-01-05T07:30:01.250Z, with `digits` after the point.
std::string TimeOfTicks(int64_t ticks, int digits) {
  const int64_t second = std::llround(std::pow(10, digits));
  const int64_t part = (ticks % second + second) % second;
  std::string text = FormatTime(Time(std::chrono::seconds(ticks / second - (ticks % second < 0 ? 1 : 0))));
  return text.insert(text.size() - 1, fmt::format(".{:0{}}", part, digits));
}

void Blank(Json& value, std::span<const FieldPath::Step> steps) {
  using Kind = FieldPath::Step::Kind;
  if (steps.empty()) {
    value = nullptr;
  } else if (value.is_object()) {
    for (Json::Member& member : value.members()) {
      if (steps[0].kind == Kind::kValues || (steps[0].kind == Kind::kKey && member.key == steps[0].key))
        Blank(member.value, steps.subspan(1));
    }
  } else if (value.is_array() && steps[0].kind != Kind::kKey && steps[0].kind != Kind::kValues) {
    for (Json& item : value.items()) Blank(item, steps.subspan(1));
  }
}

}  // namespace

TableRows::TableRows(const TableOptions& options, const std::vector<table::TargetColumn>& columns,
                     size_t longest_name)
    : table_(options.name), longest_name_(longest_name), converted_(columns.size()) {
  for (const table::TargetColumn& column : columns) columns_.push_back({column});
  for (const std::string& key : options.key) Named(key).is_key = true;
  for (const auto& [name, field] : options.columns) Named(name).field = field;
  if (!options.record_column.empty()) Named(options.record_column).field = FieldPath();
}

TableRows::Column& TableRows::Named(const std::string& name) {
  auto found = std::ranges::find(columns_, name, &Column::name);
  if (found == columns_.end())
    found = std::ranges::find_if(columns_, [&](const Column& column) { return IsNameOf(column, name); });
  if (found == columns_.end())
    Fail(ErrorCode::kNotFound, "table {} has no column '{}' that can be written", table_, name);
  return *found;
}

// Databases fold the case of names, and cut long ones between characters.
bool TableRows::IsNameOf(const Column& column, const std::string& key) const {
  size_t size = std::min(key.size(), longest_name_);
  while (size < key.size() && size > 0 && (key[size] & 0xC0) == 0x80) --size;
  return size == column.name.size() && ToLower(key.substr(0, size)) == ToLower(column.name);
}

void TableRows::RequireColumnsFor(std::span<const FieldPath> fields) const {
  for (const FieldPath& field : fields) {
    const auto takes_it = [&](const Column& column) {
      return column.field ? column.field->Overlaps(field) : IsNameOf(column, field.steps().at(0).key);
    };
    if (std::ranges::any_of(columns_, takes_it)) continue;
    Fail(ErrorCode::kInvalid,
         "the product reads `{}`, and {} has no column for it. Add one, map the field under `columns`, or "
         "take it off the product's inputs",
         field.str(), table_);
  }
}

void TableRows::Begin(const deliver::OutgoingBatch& outgoing) {
  RequireColumnsFor(outgoing.fields);
  records_.emplace(outgoing.view);
  count_ = 0;
  unfit_ = {};
  withheld_.clear();
  const deliver::Form form = outgoing.form.value_or(deliver::Form());
  for (const std::string& field : form.withheld) withheld_.push_back(FieldPath::Parse(field));
  for (Column& column : columns_) {
    column.seen = column.withheld = std::ranges::any_of(withheld_, [&](const FieldPath& field) {
      return column.field ? field.Covers(*column.field)
                          : field.steps().size() == 1 && IsNameOf(column, field.steps()[0].key);
    });
  }
}

// Sets `key` unless the column has a field.
const Json* TableRows::Find(const Column& column, const std::string*& key) const {
  if (column.field) {
    const Json* value = &record_;
    for (const FieldPath::Step& step : column.field->steps())
      value = value == nullptr ? nullptr : value->Find(step.key);
    return value;
  }
  key = &column.name;
  if (const Json* value = record_.Find(column.name)) return value;
  for (const Json::Member& member : record_.members()) {
    if (!IsNameOf(column, member.key) || std::ranges::count(columns_, member.key, &Column::name) != 0)
      continue;
    key = &member.key;
    return &member.value;
  }
  return nullptr;
}

const Json* TableRows::ValueFor(size_t place) {
  using Kind = record::DeclaredType::Kind;
  const Column& column = columns_[place];
  const std::string* key = nullptr;
  const Json* value = Find(column, key);
  const bool is_time = column.takes == Takes::kTimestamp || column.takes == Takes::kTimeOfDay;
  if (value == nullptr ||
      !(is_time ? value->is_number() : column.takes == Takes::kBytes && value->is_string()))
    return value;
  const record::DeclaredType declared =
      record::DeclaredTypeAt(records_->reader(), column.field ? *column.field : FieldPath().Key(*key));
  if (!is_time) {
    if (declared.kind == Kind::kBase64) return value;
    const std::optional<std::string> bytes =
        value->text().starts_with("\\x") ? FromHex(value->text().substr(2)) : std::nullopt;
    return &(converted_[place] = ToBase64(bytes.value_or(value->text())));
  }
  const std::optional<int64_t> ticks = record::ExactInt(*value);
  const bool of_day = column.takes == Takes::kTimeOfDay;
  if (!ticks || declared.kind != (of_day ? Kind::kSinceMidnight : Kind::kSinceEpoch)) return value;
  const std::string text = TimeOfTicks(*ticks, declared.digits);
  const size_t clock = text.find('T') + 1;
  return &(converted_[place] = of_day ? text.substr(clock, text.size() - clock - 1) : text);
}

void TableRows::SetAside(size_t place) {
  const Column& column = columns_[place];
  const std::string* key = nullptr;
  Find(column, key);
  unfit_.fields.insert((column.field ? *column.field : FieldPath().Key(*key)).str());
  ++unfit_.records;
  --count_;
}

bool TableRows::Next(std::vector<const Json*>& values) {
  if (!records_->Next(record_)) {
    if (count_ > 0 && std::ranges::none_of(columns_, &Column::seen))
      Fail(ErrorCode::kInvalid, "no field of the records matches a column of {}; map them with `columns`",
           table_);
    return false;
  }
  ++count_;
  for (const FieldPath& field : withheld_) Blank(record_, field.steps());
  values.resize(columns_.size());
  for (size_t place = 0; place < columns_.size(); ++place) {
    Column& column = columns_[place];
    const Json*& value = values[place] = column.withheld ? nullptr : ValueFor(place);
    column.seen = column.seen || value != nullptr;
    const bool can_be_empty = column.takes == Takes::kText || column.takes == Takes::kBytes;
    if (value != nullptr &&
        (value->is_null() || (value->is_string() && value->text().empty() && !can_be_empty)))
      value = nullptr;
    if (value == nullptr && column.is_key)
      Fail(ErrorCode::kInvalid, "record {} has no value for the key column {}", count_ + unfit_.records,
           column.name);
  }
  return true;
}

}  // namespace weir::sinks
