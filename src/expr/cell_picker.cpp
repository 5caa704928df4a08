#include "expr/cell_picker.h"

#include <algorithm>

#include "expr/place.h"

namespace weir::expr {
namespace {

constexpr int kUnwanted = -1;
constexpr int kBehindMap = -2;

}  // namespace

CellPicker::CellPicker(const std::vector<FieldPath>& fields, record::Reader& reader)
    : fields_(fields), reader_(&reader), picked_(fields.size()) {
  for (const FieldPath& field : fields) repeats_ |= !ScopeOf(field).is_root();
}

void CellPicker::LearnNewPaths() {
  const record::FieldTable& table = reader_->fields();
  while (slots_.size() < table.size()) {
    const FieldPath& path = table.path(static_cast<record::FieldId>(slots_.size()));
    int slot = kUnwanted;
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (path == fields_[i]) {
        slot = static_cast<int>(i);
      } else if (path.steps().size() == fields_[i].steps().size() && path.Covers(fields_[i])) {
        slot = kBehindMap;
      }
    }
    slots_.push_back(slot);
  }
}

bool CellPicker::Pick(const record::Record& record) {
  if (repeats_) return false;
  std::fill(picked_.begin(), picked_.end(), nullptr);
  for (const record::Cell& cell : record.cells) {
    if (cell.field >= slots_.size()) LearnNewPaths();
    const int slot = slots_[cell.field];
    if (slot == kUnwanted) continue;
    if (slot == kBehindMap || cell.type == Json::Type::kArray || cell.type == Json::Type::kObject)
      return false;
    picked_[slot] = &cell;
  }
  return true;
}

}  // namespace weir::expr
