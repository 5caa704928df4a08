#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "record/reader.h"
#include "schema/contract.h"

namespace weir::detect {

// How often something was so in a batch, and where first.
struct Breaches {
  uint64_t count = 0;
  uint64_t line = 0;
  std::string example;
};

// Counts what one batch does against a contract.
class ContractCounter {
 public:
  struct Field {
    const schema::ContractField* declared = nullptr;  // Null for one that only a rule or a child names.
    size_t parent = 0;
    bool item = false;
    uint64_t objects = 0;  // How often it was an object, in which its keys could have stood.
    uint64_t items = 0;
    uint64_t present = 0;
    uint64_t filled = 0;  // Present, and not null.
    uint64_t first_gap_line = 0;
    std::array<Breaches, schema::kClauseCount> broken;
    Breaches repeated_items;
    std::vector<size_t> rules;
  };

  // Both must outlive the counter.
  ContractCounter(const schema::Contract& contract, record::Reader& reader);

  void Observe(const record::Record& record);

  uint64_t records() const { return fields_[0].objects; }
  const Field& field(const FieldPath& path) const { return fields_[by_path_.at(path)]; }
  uint64_t Places(const Field& field) const;  // Where it could have had a value.
  uint64_t Gaps(const Field& field) const;    // Where `required` is not kept.
  // The contract's rule of that number. Nothing if the batch had too many values to tell duplicates.
  std::optional<Breaches> Measure(size_t rule);
  std::optional<Time> newest() const { return newest_; }  // Of the contract's latency field.

 private:
  struct Rule {
    Breaches matches;
    std::vector<std::pair<uint64_t, uint64_t>> hashes;  // And lines.
    uint64_t key = 0;                                   // Of this record, for a rule on several fields.
    size_t key_parts = 0;
  };
  static constexpr size_t kNoField = 0;

  size_t Track(const FieldPath& path);
  void ObserveCell(const record::Record& record, size_t index, Field& field);
  void ObserveForRule(size_t rule, const record::Record& record, size_t index);
  void Remember(Rule& rule, uint64_t hash, uint64_t line);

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

}  // namespace weir::detect
