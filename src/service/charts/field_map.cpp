#include <algorithm>
#include <map>
#include <unordered_map>

#include "service/charts/charts.h"

namespace weir::service {
namespace {

constexpr char kNoBatchCell = '.';
constexpr char kAbsentCell = 'a';
constexpr char kFullCell = 'f';

char CellOf(const inspect::FieldPoint& field) {
  const uint64_t filled = field.filled();
  if (filled == 0) {
    if (field.nulls + field.empties == 0) return kAbsentCell;
    return field.nulls >= field.empties ? 'n' : 'e';
  }
  if (field.zeros * 20 >= filled * 19) return 'z';
  if (filled >= field.slots) return kFullCell;
  return static_cast<char>('0' + filled * 10 / field.slots);
}

struct MapRow {
  std::string cells;
  std::string form;  // The latest.
  bool in_shape = false;
  bool always = true;  // In every record that could have had it, so its absence is a change of shape.
  size_t seen = 0;     // One more than the last column that had it.
  Json changes = Json::Array();
};

class MapBuilder {
 public:
  void Add(const inspect::FeedPoint* point) {
    const bool has_records = point != nullptr && point->records != 0;
    blanks_.push_back(has_records ? kAbsentCell : kNoBatchCell);
    if (!has_records) return;
    Json version = Json::Object({{"column", blanks_.size() - 1},
                                 {"added", Json::Array()},
                                 {"removed", Json::Array()},
                                 {"retyped", Json::Array()}});
    const size_t unchanged = shape_changes_;
    for (const inspect::FieldPoint& field : point->fields) AddField(field, version);
    std::vector<std::string_view> removed;
    for (auto& [path, row] : rows_) {
      if (!row.in_shape || !row.always || row.seen == blanks_.size()) continue;
      row.in_shape = false;
      --shape_size_;
      removed.push_back(path);
    }
    std::sort(removed.begin(), removed.end());
    for (const std::string_view path : removed) Note(version, "removed", path);
    if (shape_changes_ == unchanged) return;
    version.Set("fields", shape_size_);
    shapes_.Push(std::move(version));
  }

  void WriteTo(Json& result) {
    std::map<std::string_view, MapRow*> sorted;
    for (auto& [path, row] : rows_) sorted[path] = &row;
    Json fields = Json::Array();
    for (const auto& [path, row] : sorted) {
      fields.Push(Json::Object({{"path", path},
                                {"form", row->form},
                                {"cells", row->cells + blanks_.substr(row->cells.size())},
                                {"changes", row->changes}}));
    }
    result.Set("fields", std::move(fields));
    result.Set("shapes", std::move(shapes_));
  }

 private:
  void AddField(const inspect::FieldPoint& field, Json& version) {
    MapRow& row = rows_[field.path];
    const size_t column = blanks_.size() - 1;
    row.cells.append(blanks_, row.cells.size(), column - row.cells.size());
    row.cells.push_back(CellOf(field));
    if (field.trouble.begins) row.changes.Push(column);
    if (row.cells.back() == kAbsentCell) return;

    row.seen = column + 1;
    row.always = row.always && field.filled() + field.nulls + field.empties >= field.slots;
    const std::string_view form = field.MainForm();
    if (!row.in_shape) {
      row.in_shape = true;
      ++shape_size_;
      Note(version, "added", field.path);
    } else if (!form.empty() && !row.form.empty() && form != row.form) {
      // A field of mixed forms keeps its own until nearly every value has another.
      if (field.CountOf(form) * 10 < field.filled() * 9) return;
      Note(version, "retyped", Json::Object({{"field", field.path}, {"from", row.form}, {"to", form}}));
    }
    if (!form.empty() && form != row.form) row.form = form;
  }

  void Note(Json& version, std::string_view list, Json change) {
    ++shape_changes_;
    if (!shapes_.items().empty()) version.Find(list)->Push(std::move(change));  // The first has them all.
  }

  std::string blanks_;  // The cells of a field that was never there.
  std::unordered_map<std::string, MapRow> rows_;
  Json shapes_ = Json::Array();
  size_t shape_size_ = 0;
  size_t shape_changes_ = 0;
};

Json MapOf(Window window) {
  MapBuilder map;
  Json result = window.Walk([&](const inspect::FeedPoint* point) { map.Add(point); });
  map.WriteTo(result);
  return result;
}

char StateOf(char cell) { return std::isdigit(cell) != 0 ? kFullCell : cell; }

// Follows a field's present state back through a map's columns.
struct PresentState {
  char state = kNoBatchCell;
  Json since;
  bool began = false;  // A column with another state has been met.
  bool had_values = false;

  void Extend(const std::string& cells, const Json& columns) {
    for (size_t i = cells.size(); i-- > 0;) {
      const char cell = StateOf(cells[i]);
      if (cell == kNoBatchCell) continue;
      if (state == kNoBatchCell) state = cell;
      began = began || cell != state;
      had_values = had_values || cell == kFullCell;
      if (!began) since = columns.At(i)["time"];
    }
  }
};

}  // namespace

Json FieldMap(const Window& window) {
  Json result = MapOf(window);
  Json earlier;  // Read only if a field has had no value in all of the window.
  std::unordered_map<std::string_view, const Json*> earlier_fields;
  for (Json& field : result.Find("fields")->items()) {
    PresentState run;
    run.Extend(field["cells"].text(), result["columns"]);
    if (!run.had_values && earlier.is_null()) {
      earlier = MapOf(window.DaysThrough(ParseTime(result["columns"].At(0)["time"].text()).value()));
      for (const Json& one : earlier["fields"].items()) earlier_fields[one["path"].text()] = &one;
    }
    if (const auto before = earlier_fields.find(field["path"].text());
        !run.had_values && before != earlier_fields.end()) {
      run.Extend((*before->second)["cells"].text(), earlier["columns"]);
      if (field["form"].text().empty()) field.Set("form", (*before->second)["form"]);
    }
    field.Set("state", std::string(1, run.state));
    field.Set("since", run.began ? run.since : Json());
    field.Set("had_values", run.had_values);
  }
  return result;
}

}  // namespace weir::service
