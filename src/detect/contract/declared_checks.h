#pragma once

#include <memory>

#include "detect/check.h"
#include "detect/options.h"
#include "schema/contract.h"

namespace weir::detect {

// Fills in what a contract says and the feed's own settings leave open: cadence and sensitive fields.
void ApplyContract(const schema::Contract& contract, Options& options);

// Holds records to a declared contract, from the first batch on.
std::unique_ptr<Check> MakeContractCheck(std::shared_ptr<const schema::Contract> contract,
                                         const Options& options);

// Compares each new Avro or Protobuf schema with the feed's last accepted one, at its first record.
// It has nothing to do in other formats.
std::unique_ptr<Check> MakeWriterSchemaCheck();

}  // namespace weir::detect
