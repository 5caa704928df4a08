#include "service/retention_options.h"

namespace weir::service {

RetentionOptions ParseRetentionOptions(const Setting& retention) {
  retention.AllowKeys({"age", "size", "warn_below"});
  RetentionOptions options;
  if (retention["age"]) options.age = retention["age"].AsDuration();
  if (retention["size"]) options.size_bytes = retention["size"].AsBytes();
  if (retention["warn_below"]) options.warn_below = retention["warn_below"].AsFraction();
  return options;
}

}  // namespace weir::service
