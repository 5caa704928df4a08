#include "detect/knowledge/row_table.h"

#include <bit>
#include <cmath>
#include <utility>

#include "detect/statistics.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

void LinkEqualRows(RowTable::Column& column) {
  struct Slot {
    uint32_t row = 0;
    uint32_t count = 0;
  };
  std::vector<Slot> slots(std::bit_ceil(2 * column.hashes.size() + 1));
  double pairs = 0;
  double values = 0;
  for (uint32_t row = 0; row < column.hashes.size(); ++row) {
    const uint32_t hash = column.hashes[row];
    if (hash == 0) continue;
    size_t at = hash & (slots.size() - 1);
    while (slots[at].count != 0 && column.hashes[slots[at].row] != hash) at = (at + 1) & (slots.size() - 1);
    if (slots[at].count != 0) column.links.emplace_back(slots[at].row, row);
    column.distinct += slots[at].count == 0 ? 1 : 0;
    pairs += slots[at].count;
    values += 1;
    slots[at] = {row, slots[at].count + 1};
  }
  if (values > 1) column.chance = pairs / (values * (values - 1) / 2);
}

}  // namespace

RowTable::Entry& RowTable::Open(const FieldPath& path) const {
  if (!places_) {
    places_.emplace();
    std::vector<std::vector<Place>*> by_id;
    by_id.reserve(sample_.paths().size());
    for (const FieldPath& one : sample_.paths())
      by_id.push_back(one.repeats() ? nullptr : &(*places_)[one.str()]);
    for (uint32_t i = 0; i < size(); ++i) {
      for (const profile::RowSample::Cell& cell : sample_.cells(row(i))) {
        if (by_id[cell.field] != nullptr) by_id[cell.field]->push_back({i, &cell});
      }
    }
  }
  const auto [at, added] = entries_.try_emplace(path);
  Entry& entry = at->second;
  if (!added) return entry;
  entry.column.presence.resize(size(), kAbsent);
  entry.texts.resize(size());
  const auto places = places_->find(path.str());
  for (size_t i = 0; places != places_->end() && i < places->second.size(); ++i) {
    const auto [index, cell] = places->second[i];
    const bool filled =
        cell->type != Json::Type::kNull && (cell->size != 0 || cell->type != Json::Type::kString);
    entry.column.presence[index] = filled ? kFilled : kNoValue;
    if (filled) entry.texts[index] = sample_.text(*cell);
  }
  return entry;
}

const RowTable::Column& RowTable::Read(const FieldPath& path) const {
  Entry& entry = Open(path);
  Column& column = entry.column;
  if (std::exchange(entry.read, true)) return column;
  column.hashes.resize(size());
  column.numbers.resize(size(), std::nan(""));
  for (size_t i = 0; i < size(); ++i) {
    if (entry.texts[i].empty()) continue;
    const profile::Sample identity = profile::IdentifyPadded(entry.texts[i]);
    column.hashes[i] = identity.hash;
    column.numbers[i] = identity.number;
  }
  LinkEqualRows(column);
  return column;
}

std::string_view RowTable::Text(const FieldPath& path, size_t row) const { return Open(path).texts[row]; }

}  // namespace weir::detect
