#include "repair/narrow.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace weir::repair {
namespace {

constexpr char kRunMark = '\xFF';  // Not UTF-8, so no reader lets it through.

bool IsRunKey(const std::string& key) { return key.starts_with(kRunMark); }

std::string RunKey(uint32_t run) {
  std::string key(1 + sizeof run, kRunMark);
  std::memcpy(&key[1], &run, sizeof run);
  return key;
}

uint32_t RunOf(const std::string& key) {
  uint32_t run = 0;
  std::memcpy(&run, &key[1], sizeof run);
  return run;
}

}  // namespace

bool Narrower::Suits(const std::vector<FieldPath>& fields) {
  return std::all_of(fields.begin(), fields.end(), [](const FieldPath& field) {
    return !field.is_root() && field.steps()[0].kind == FieldPath::Step::Kind::kKey &&
           !IsRunKey(field.steps()[0].key);
  });
}

Narrower::Narrower(const std::vector<FieldPath>& fields) {
  for (const FieldPath& field : fields) kept_.insert(field.steps()[0].key);
}

void Narrower::Learn(const record::FieldTable& table) {
  for (record::FieldId id = fields_.size(); id < table.size(); ++id) {
    Field& field = fields_.emplace_back();
    if (id == 0 || table.path(id).steps().back().kind != FieldPath::Step::Kind::kKey) continue;
    const std::string& key = table.path(id).steps().back().key;
    AppendJsonString(key, field.token);
    field.token += ':';
    field.key_size = key.size() + 3;
    field.top = table.parent(id) == 0;
    field.kept = kept_.contains(key);
  }
}

// White space and escapes only make a record longer. So if it is as short as its cells allow, it is
// written as Json would write it, and the cells' lengths say where each member stands.
bool Narrower::Measure(const record::Record& record) {
  // By type: what a value has beyond its text and its content, with the comma or bracket after it.
  static constexpr std::array<size_t, 6> kBeyondText = {5, 1, 1, 3, 3, 3};
  members_.clear();
  size_t offset = 1;
  for (size_t i = 0; i < record.cells.size(); ++i) {
    const record::Cell& cell = record.cells[i];
    const Field& field = fields_[cell.field];
    if (field.top) members_.push_back({offset, i, 0, field.kept});
    offset += field.key_size + cell.text.size() + kBeyondText[static_cast<size_t>(cell.type)] -
              static_cast<size_t>(cell.size > 0);
  }
  members_.push_back({offset, record.cells.size()});
  return offset == record.raw.size();
}

void Narrower::Respell(const record::Record& record) {
  members_.clear();
  respelt_.clear();
  size_t cell = 0;
  size_t key = 0;
  while (cell < record.cells.size()) {
    const bool apart = key < record.keys.size() && record.keys[key].cell == cell;
    members_.push_back(
        {respelt_.size(), cell, key,
         apart ? kept_.contains(record.keys[key].key) : fields_[record.cells[cell].field].kept});
    Spell(record, true, cell, key);
    respelt_ += ',';
  }
  members_.push_back({respelt_.size(), cell, key});
}

void Narrower::Spell(const record::Record& record, bool keyed, size_t& cell, size_t& key) {
  const record::Cell& value = record.cells[cell];
  if (keyed && key < record.keys.size() && record.keys[key].cell == cell) {
    AppendJsonString(record.keys[key++].key, respelt_);
    respelt_ += ':';
  } else if (keyed) {
    respelt_ += fields_[value.field].token;
  }
  ++cell;
  const bool object = value.type == Json::Type::kObject;
  if (value.type == Json::Type::kString) {
    AppendJsonString(value.text, respelt_);
  } else if (object || value.type == Json::Type::kArray) {
    respelt_ += object ? '{' : '[';
    for (uint32_t i = 0; i < value.size; ++i) {
      if (i > 0) respelt_ += ',';
      Spell(record, object, cell, key);
    }
    respelt_ += object ? '}' : ']';
  } else {
    respelt_ += value.type == Json::Type::kNull ? "null" : value.text;
  }
}

void Narrower::Read(const record::Record& record, const record::FieldTable& table, Json& value) {
  if (fields_.size() < table.size()) Learn(table);
  const bool compact = record.keys.empty() && Measure(record);
  if (!compact) Respell(record);
  const std::string_view text = compact ? record.raw : respelt_;

  if (!value.is_object()) value = Json::Object();
  std::vector<Json::Member>& members = value.members();
  members.clear();
  runs_.clear();
  for (size_t i = 0; i + 1 < members_.size();) {
    const Member& first = members_[i++];
    while (i + 1 < members_.size() && members_[i].kept == first.kept) ++i;
    const Member& next = members_[i];
    if (!first.kept) {
      members.emplace_back().key = RunKey(runs_.size());
      runs_.push_back(text.substr(first.offset, next.offset - first.offset - 1));
      continue;
    }
    keys_.assign(record.keys.data() + first.key, record.keys.data() + next.key);
    for (record::CellKey& key : keys_) key.cell -= first.cell;
    Json part = record::ToJson(
        {.cells = record.cells.subspan(first.cell, next.cell - first.cell), .keys = keys_}, table);
    for (Json::Member& member : part.members()) members.push_back(std::move(member));
  }
}

void Narrower::AppendWhole(const Json& narrow, std::string& out) const {
  if (narrow.members().empty()) return narrow.AppendTo(out);
  char before = '{';
  for (const Json::Member& member : narrow.members()) {
    out += before;
    before = ',';
    if (IsRunKey(member.key)) {
      out += runs_[RunOf(member.key)];
    } else {
      AppendJsonString(member.key, out);
      out += ':';
      member.value.AppendTo(out);
    }
  }
  out += '}';
}

Json Narrower::Whole(const Json& narrow) const {
  Json whole = Json::Object();
  for (const Json::Member& member : narrow.members()) {
    if (!IsRunKey(member.key)) {
      whole.members().push_back(member);
      continue;
    }
    Json run = Json::Parse('{' + std::string(runs_[RunOf(member.key)]) + '}');
    for (Json::Member& inner : run.members()) whole.members().push_back(std::move(inner));
  }
  return whole;
}

}  // namespace weir::repair
