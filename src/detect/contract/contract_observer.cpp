#include "detect/contract/contract_observer.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/text.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxContractHashes = 10'000'000;

void NoteBreach(Breaches& breaches, uint64_t line, const record::Cell& cell) {
  if (breaches.count++ > 0) return;
  breaches.line = line;
  breaches.example =
      cell.type == Json::Type::kString ? Json(Shorten(cell.text, 60)).Dump() : Shorten(cell.text, 60);
  if (breaches.example.empty()) breaches.example = Name(cell.type);
}

// Hashes the value that starts at `index`, and moves past it. Key order does not count.
uint64_t HashCells(std::span<const record::Cell> cells, size_t& index) {
  const record::Cell& cell = cells[index++];
  uint64_t hash = Hash64(cell.text, static_cast<uint64_t>(cell.type));
  for (uint32_t i = 0; i < cell.size && index < cells.size(); ++i) {
    const uint64_t place = cell.type == Json::Type::kArray ? i : cells[index].field;
    hash += Hash64(std::to_string(place), HashCells(cells, index));
  }
  return hash;
}

bool RepeatsAnItem(std::span<const record::Cell> cells, size_t array) {
  std::vector<uint64_t> hashes;
  for (size_t index = array + 1; hashes.size() < cells[array].size && index < cells.size();)
    hashes.push_back(HashCells(cells, index));
  std::ranges::sort(hashes);
  return std::ranges::adjacent_find(hashes) != hashes.end();
}

bool IsListed(const std::vector<Json>& values, const record::Cell& cell, bool typed) {
  return std::ranges::any_of(values, [&](const Json& value) {
    if (value.is_null() || (typed && value.type() != cell.type)) return false;
    return value.text() == cell.text ||
           (value.is_number() && ParseDouble(cell.text) == value.AsDouble() && !ParseInt(cell.text));
  });
}

// Counts one batch.
class ContractCounter {
 public:
  // Both must outlive the counter.
  ContractCounter(const schema::Contract& contract, record::Reader& reader);

  void Observe(const record::Record& record);
  ContractCounts Finish();

 private:
  struct Field {
    const schema::ContractField* declared = nullptr;  // Null for one that only a rule or a child names.
    size_t parent = 0;
    bool item = false;
    uint64_t objects = 0;  // How often it was an object, in which its keys could have stood.
    uint64_t items = 0;
    ContractCounts::Field counts;
    std::vector<size_t> rules;
  };
  struct Rule {
    Breaches matches;
    std::vector<std::pair<uint64_t, uint64_t>> hashes;  // And lines.
    uint64_t key = 0;                                   // Of this record, for a rule on several fields.
    size_t key_parts = 0;
  };
  static constexpr size_t kNoField = 0;

  size_t Track(const FieldPath& path);
  const Field& field(const FieldPath& path) const { return fields_[by_path_.at(path)]; }
  uint64_t Places(const Field& field) const;
  uint64_t Gaps(const Field& field) const;
  void ObserveCell(const record::Record& record, size_t index, Field& field);
  void ObserveForRule(size_t rule, const record::Record& record, size_t index);
  static void Remember(Rule& rule, uint64_t hash, uint64_t line);
  std::optional<Breaches> Matches(size_t rule);

  const schema::Contract& contract_;
  record::Reader& reader_;
  bool typed_ = true;
  bool binary_ = false;
  std::vector<Field> fields_;  // The record itself is first.
  std::map<FieldPath, size_t> by_path_;
  std::vector<size_t> by_id_;
  std::vector<size_t> required_;
  std::vector<Rule> rules_;
  const schema::ContractField* latency_field_ = nullptr;
  std::optional<Time> newest_;
};

ContractCounter::ContractCounter(const schema::Contract& contract, record::Reader& reader)
    : contract_(contract),
      reader_(reader),
      fields_(1),
      by_path_{{FieldPath(), 0}},
      rules_(contract.rules.size()) {
  for (const schema::ContractField& declared : contract.fields) {
    const size_t field = Track(declared.path);
    fields_[field].declared = &declared;
    if (declared.required || declared.expected) required_.push_back(field);
  }
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    for (const FieldPath& path : contract.rules[rule].fields) fields_[Track(path)].rules.push_back(rule);
  }
  if (contract.latency_field) latency_field_ = contract.Find(*contract.latency_field);
}

size_t ContractCounter::Track(const FieldPath& path) {
  if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
  const size_t parent = Track(path.Parent());
  const FieldPath::Step::Kind kind = path.steps().back().kind;
  if (kind == FieldPath::Step::Kind::kValues) reader_.fields().TreatAsMap(path.Parent());
  fields_.push_back({.parent = parent, .item = kind != FieldPath::Step::Kind::kKey});
  return by_path_[path] = fields_.size() - 1;
}

uint64_t ContractCounter::Places(const Field& field) const {
  return field.item ? fields_[field.parent].items : fields_[field.parent].objects;
}

uint64_t ContractCounter::Gaps(const Field& field) const {
  const uint64_t kept = field.declared->required ? field.counts.filled : field.counts.present;
  return Places(field) - std::min(kept, Places(field));
}

void ContractCounter::Observe(const record::Record& record) {
  typed_ = reader_.layout().typed();
  binary_ = reader_.layout().binary();
  const record::FieldTable& table = reader_.fields();
  while (by_id_.size() < table.size()) {
    const auto found = by_path_.find(table.path(by_id_.size()));
    by_id_.push_back(found == by_path_.end() ? kNoField : found->second);
  }
  ++fields_[0].objects;
  for (size_t i = 0; i < record.cells.size(); ++i) {
    if (const size_t field = by_id_[record.cells[i].field]; field != kNoField)
      ObserveCell(record, i, fields_[field]);
  }
  for (const size_t index : required_) {
    Field& field = fields_[index];
    if (field.counts.gaps.line == 0 && Gaps(field) > 0) field.counts.gaps.line = record.line;
  }
  for (size_t i = 0; i < rules_.size(); ++i) {
    Rule& rule = rules_[i];
    if (rule.key_parts > 1 && rule.key_parts == contract_.rules[i].fields.size())
      Remember(rule, rule.key, record.line);
    rule.key = rule.key_parts = 0;
  }
}

void ContractCounter::ObserveCell(const record::Record& record, size_t index, Field& field) {
  const record::Cell& cell = record.cells[index];
  ++field.counts.present;
  if (cell.type == Json::Type::kNull || (!typed_ && cell.text.empty())) return;
  ++field.counts.filled;
  if (cell.type == Json::Type::kObject && !reader_.fields().is_map(cell.field)) {
    ++field.objects;
  } else {
    field.items += cell.size;
  }
  for (const size_t rule : field.rules) ObserveForRule(rule, record, index);
  if (field.declared == nullptr) return;

  const schema::ContractValue value{cell.type, cell.text, cell.size, typed_, binary_};
  if (const auto clause = FirstBroken(*field.declared, value))
    NoteBreach(field.counts.broken[static_cast<size_t>(*clause)], record.line, cell);
  if (field.declared->unique_items && cell.type == Json::Type::kArray && RepeatsAnItem(record.cells, index)) {
    NoteBreach(field.counts.repeated_items, record.line, cell);
  }
  if (field.declared != latency_field_) return;
  if (const auto moment = MomentOf(*latency_field_, value))
    newest_ = std::max(newest_.value_or(moment->time), moment->time);
}

void ContractCounter::ObserveForRule(size_t rule, const record::Record& record, size_t index) {
  using enum schema::QualityRule::Metric;
  const schema::QualityRule& declared = contract_.rules[rule];
  const record::Cell& cell = record.cells[index];
  Rule& counter = rules_[rule];
  if (declared.metric == kDuplicateValues) {
    const uint64_t hash = HashCells(record.cells, index);
    if (declared.fields.size() == 1) return Remember(counter, hash, record.line);
    counter.key += Hash64(std::to_string(cell.field), hash);
    ++counter.key_parts;
    return;
  }
  const bool listed = IsListed(declared.values, cell, typed_);
  const bool invalid =
      (!declared.values.empty() && !listed) || (declared.pattern && !declared.pattern->FoundIn(cell.text));
  if ((declared.metric == kMissingValues && listed) || (declared.metric == kInvalidValues && invalid)) {
    NoteBreach(counter.matches, record.line, cell);
  }
}

void ContractCounter::Remember(Rule& rule, uint64_t hash, uint64_t line) {
  if (rule.hashes.size() <= kMaxContractHashes) rule.hashes.emplace_back(hash, line);
}

std::optional<Breaches> ContractCounter::Matches(size_t rule) {
  using enum schema::QualityRule::Metric;
  const schema::QualityRule& declared = contract_.rules[rule];
  if (declared.metric == kRowCount) return Breaches{fields_[0].objects};
  Breaches measure = rules_[rule].matches;
  const Field& subject = field(declared.fields[0]);
  const auto counts_null = [&](const Json& value) {
    return value.is_null() || (!typed_ && value == Json(""));
  };
  if (declared.metric == kNullValues ||
      (declared.metric == kMissingValues && std::ranges::any_of(declared.values, counts_null))) {
    measure.count += Places(subject) - std::min(subject.counts.filled, Places(subject));
  }
  auto& hashes = rules_[rule].hashes;
  if (hashes.size() > kMaxContractHashes) return std::nullopt;
  std::ranges::sort(hashes);
  for (size_t i = 1; i < hashes.size(); ++i) {
    if (hashes[i].first != hashes[i - 1].first) continue;
    measure.line = measure.count++ == 0 ? hashes[i].second : std::min(measure.line, hashes[i].second);
  }
  return measure;
}

ContractCounts ContractCounter::Finish() {
  ContractCounts counts;
  for (const schema::ContractField& declared : contract_.fields) {
    const Field& counted = field(declared.path);
    ContractCounts::Field& result = counts.fields.emplace_back(counted.counts);
    result.places = Places(counted);
    result.gaps.count = Gaps(counted);
  }
  for (size_t rule = 0; rule < rules_.size(); ++rule) {
    const std::vector<FieldPath>& read = contract_.rules[rule].fields;
    counts.rules.push_back({Matches(rule), read.empty() ? 0 : Places(field(read[0]))});
  }
  counts.newest = newest_;
  return counts;
}

class ContractObserver final : public Observer {
 public:
  explicit ContractObserver(std::shared_ptr<const schema::Contract> contract)
      : contract_(std::move(contract)) {}

  void Begin(record::Reader& reader) override { counter_.emplace(*contract_, reader); }
  void Observe(const record::Record& record) override { counter_->Observe(record); }

  std::unique_ptr<Observation> Finish() override {
    auto counts = std::make_unique<ContractCounts>(counter_->Finish());
    counter_.reset();
    return counts;
  }

 private:
  std::shared_ptr<const schema::Contract> contract_;
  std::optional<ContractCounter> counter_;
};

}  // namespace

std::unique_ptr<Observer> MakeContractObserver(std::shared_ptr<const schema::Contract> contract) {
  return std::make_unique<ContractObserver>(std::move(contract));
}

}  // namespace weir::detect
