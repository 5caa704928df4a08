#pragma once

#include <functional>
#include <vector>

#include "detect/inspection.h"
#include "expr/partial_aggregate.h"

namespace weir::detect {

// A stream's pieces are too small to judge as batches, so checks gather this many records first.
inline constexpr uint64_t kCheckWindowRecords = 1000;

using ErasedText = std::function<bool(std::string_view)>;

bool AnyOverlap(const std::vector<FieldPath>& some, const std::vector<FieldPath>& others);

// Whether the finding says that its field's values have stopped coming under that name.
bool IsDarkness(const Finding& finding);

// Whether a breaking finding names one of the fields.
bool AnyBreaks(const std::vector<Finding>& findings, const std::vector<FieldPath>& fields);

Json SavePartials(const std::vector<expr::PartialAggregate>& partials);
std::vector<expr::PartialAggregate> LoadPartials(const Json& saved);

}  // namespace weir::detect
