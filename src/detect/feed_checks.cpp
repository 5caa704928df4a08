#include "detect/feed_checks.h"

#include "detect/contract/column_type_check.h"
#include "detect/contract/declared_checks.h"

namespace weir::detect {

FeedChecks ChecksOfFeed(const Options& options) {
  FeedChecks checks{MakeChecks(options)};
  for (const auto& check : checks.all) {
    for (FieldPath& path : check->fields()) checks.named.push_back(std::move(path));
  }
  if (options.declared.contract) checks.all.push_back(MakeContractCheck(options.declared.contract, options));
  checks.all.push_back(MakeWriterSchemaCheck());
  checks.all.push_back(MakeColumnTypeCheck());
  return checks;
}

}  // namespace weir::detect
