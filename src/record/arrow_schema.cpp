#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

#include <algorithm>

#include "base/text.h"
#include "record/arrow_status.h"
#include "record/cell_builder.h"
#include "record/columnar.h"
#include "record/exact_number.h"

namespace weir::record {
namespace {

// Whether a double gives the number back with the same value.
bool SurvivesAsDouble(std::string_view number) {
  constexpr int kBeyondAnyDouble = 400;
  if (number.size() <= 15 && number.find_first_of("eE") == std::string_view::npos) return true;
  const std::optional<double> nearest = NearestDouble(Json::Number(std::string(number)));
  NumberDigits digits;
  return nearest && ScaledInteger(SpellNumber(*nearest, digits).second, kBeyondAnyDouble) ==
                        ScaledInteger(number, kBeyondAnyDouble);
}

// Works out the types of a batch that declares none.
class TypeFinder {
 public:
  explicit TypeFinder(Reader& reader) : fields_(reader.fields()) {
    for (Record record; reader.Next(record);) {
      seen_.resize(std::max(seen_.size(), fields_.size()));
      for (const Cell& cell : record.cells) seen_[cell.field].Add(cell);
    }
    seen_.resize(fields_.size());
    for (FieldId field = 1; field < fields_.size(); ++field)
      seen_[fields_.parent(field)].children.push_back(field);
  }

  arrow::FieldVector MembersOf(FieldId object) const {
    arrow::FieldVector members;
    for (const FieldId child : seen_[object].children)
      members.push_back(arrow::field(fields_.path(child).steps().back().key, TypeOf(child)));
    return members;
  }

 private:
  struct Seen {
    std::optional<Json::Type> type;
    bool mixed = false;
    bool integers = true;
    bool doubles = true;
    std::vector<FieldId> children;

    void Add(const Cell& cell) {
      if (cell.type == Json::Type::kNull) return;
      mixed = mixed || type.value_or(cell.type) != cell.type;
      type = cell.type;
      if (cell.type != Json::Type::kNumber) return;
      integers = integers && ParseInt(cell.text);
      doubles = doubles && SurvivesAsDouble(cell.text);
    }
  };

  // Text holds whatever no other type does.
  std::shared_ptr<arrow::DataType> TypeOf(FieldId field) const {
    const Seen& seen = seen_[field];
    const auto items = [&] { return seen.children.size() == 1 ? TypeOf(seen.children[0]) : arrow::utf8(); };
    if (seen.mixed) return arrow::utf8();
    if (seen.type == Json::Type::kBool) return arrow::boolean();
    if (seen.type == Json::Type::kNumber && seen.integers) return arrow::int64();
    if (seen.type == Json::Type::kNumber && seen.doubles) return arrow::float64();
    if (seen.type == Json::Type::kArray) return arrow::list(items());
    if (seen.type != Json::Type::kObject) return arrow::utf8();
    const bool named_keys = !seen.children.empty() && std::ranges::all_of(seen.children, [&](FieldId child) {
      return fields_.path(child).steps().back().kind == FieldPath::Step::Kind::kKey;
    });
    return named_keys ? arrow::struct_(MembersOf(field)) : arrow::map(arrow::utf8(), items());
  }

  const FieldTable& fields_;
  std::vector<Seen> seen_;
};

std::string FamilyOf(const arrow::DataType& type) {
  if (arrow::is_integer(type.id())) return "integer";
  if (arrow::is_floating(type.id())) return "float";
  if (arrow::is_decimal(type.id())) return "decimal";
  if (arrow::is_time(type.id())) return "time";
  return type.id() == arrow::Type::TIMESTAMP || type.id() == arrow::Type::DURATION ? type.name() : "";
}

void FindSized(const arrow::DataType& type, const FieldPath& path, std::vector<SizedColumn>& found) {
  if (type.id() == arrow::Type::STRUCT) {
    for (const auto& member : type.fields()) FindSized(*member->type(), path.Key(member->name()), found);
  } else if (type.id() == arrow::Type::MAP) {
    FindSized(*static_cast<const arrow::MapType&>(type).item_type(), path.Values(), found);
  } else if (arrow::is_list(type.id()) || arrow::is_list_view(type.id())) {
    FindSized(*type.field(0)->type(), path.Items(), found);
  } else if (std::string family = FamilyOf(type); !family.empty()) {
    found.push_back({path, std::move(family), type.ToString()});
  }
}

}  // namespace

std::vector<SizedColumn> SizedColumns(const BinarySchema& schema) {
  std::vector<SizedColumn> found;
  FindSized(*arrow::struct_(schema.columns->fields()), {}, found);
  return found;
}

bool HoldsBytes(const BinarySchema& schema, const FieldPath& path) {
  std::vector<arrow::FieldRef> names;
  for (const FieldPath::Step& step : path.steps()) names.emplace_back(step.key);
  const auto field = arrow::FieldRef(names).GetOne(*schema.columns);
  const arrow::Type::type id = field.ok() ? (*field)->type()->id() : arrow::Type::NA;
  return arrow::is_binary(id) || id == arrow::Type::BINARY_VIEW || id == arrow::Type::FIXED_SIZE_BINARY;
}

std::shared_ptr<const BinarySchema> ColumnsFor(Reader& reader) {
  if (reader.layout().columnar() && reader.layout().schema) return reader.layout().schema;
  return std::make_shared<BinarySchema>(
      BinarySchema{.view = {"the batch's columns"},
                   .columns = arrow::schema(TypeFinder(reader).MembersOf(0)),
                   .inferred = true});
}

std::string SaveColumns(const BinarySchema& schema) {
  return Must(arrow::ipc::SerializeSchema(*schema.columns, arrow::system_memory_pool()))->ToString();
}

std::shared_ptr<const BinarySchema> LoadColumns(std::string saved) {
  arrow::io::BufferReader bytes(arrow::Buffer::FromString(std::move(saved)));
  arrow::ipc::DictionaryMemo dictionaries;
  return std::make_shared<BinarySchema>(BinarySchema{
      .view = {"the feed's usual schema"}, .columns = Must(arrow::ipc::ReadSchema(&bytes, &dictionaries))});
}

}  // namespace weir::record
