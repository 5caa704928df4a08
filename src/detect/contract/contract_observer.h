#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "detect/observer.h"
#include "schema/contract.h"

namespace weir::detect {

// How often something was so in a batch, and where first.
struct Breaches {
  uint64_t count = 0;
  uint64_t line = 0;
  std::string example;
};

// What one batch does against a contract, in the order of the contract's fields and rules.
struct ContractCounts : Observation {
  struct Field {
    uint64_t places = 0;  // Where it could have had a value.
    uint64_t present = 0;
    uint64_t filled = 0;  // Present, and not null.
    Breaches gaps;        // Where `required` is not kept.
    std::array<Breaches, schema::kClauseCount> broken;
    Breaches repeated_items;
  };
  struct Rule {
    std::optional<Breaches> matches;  // Nothing if the batch had too many values to tell duplicates.
    uint64_t places = 0;              // Of its first field.
  };

  size_t Bytes() const override { return fields.size() * sizeof(Field); }

  std::vector<Field> fields;
  std::vector<Rule> rules;
  std::optional<Time> newest;  // Of the contract's latency field.
};

// Its observations are ContractCounts.
std::unique_ptr<Observer> MakeContractObserver(std::shared_ptr<const schema::Contract> contract);

}  // namespace weir::detect
