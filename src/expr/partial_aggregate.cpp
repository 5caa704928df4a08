#include "expr/partial_aggregate.h"

#include <cmath>

#include "base/hash.h"

namespace weir::expr {
namespace {

Value ValueOfExtreme(const Json& extreme) {
  return extreme.is_string() ? Value::Text(extreme.text()) : Value::OfField(extreme.type(), extreme.text());
}

// A number beats text, so that a stray "n/a" is never the largest amount.
void KeepExtreme(Fold fold, const Value& value, Json& extreme) {
  if (value.is_null()) return;
  const std::optional<int> order = Compare(value, ValueOfExtreme(extreme));
  const bool better = order ? (fold == Fold::kMin ? *order < 0 : *order > 0) : value.is_number();
  if (better || extreme.is_null()) extreme = value.ToJson();
}

}  // namespace

void PartialAggregate::Merge(Fold fold, const PartialAggregate& other) {
  count += other.count;
  sum = RoundToDecimal(sum + other.sum, std::abs(sum) + std::abs(other.sum));
  unknown |= other.unknown;
  KeepExtreme(fold, ValueOfExtreme(other.extreme), extreme);
}

Value PartialAggregate::Result(Fold fold) const {
  switch (fold) {
    case Fold::kSum:
      return count > 0 ? Value::Real(sum) : Value();
    case Fold::kTotal:
      return Value::Real(sum);
    case Fold::kAverage:
      return count > 0 ? Value::Real(RoundToDecimal(sum / count, sum / count)) : Value();
    case Fold::kCount:
    case Fold::kCountDistinct:
      return unknown ? Value() : Value::Real(count);
    case Fold::kMin:
    case Fold::kMax:
      break;
  }
  return ValueOfExtreme(extreme);
}

Json PartialAggregate::Save() const {
  Json saved = Json::Array({count, sum});
  if (unknown || !extreme.is_null()) saved.Push(extreme);
  if (unknown) saved.Push(true);
  return saved;
}

PartialAggregate PartialAggregate::Load(const Json& saved) {
  return {saved.At(0).DoubleOr(0), saved.At(1).DoubleOr(0), saved.At(2), saved.At(3).BoolOr(false)};
}

void Accumulator::Add(const Value& value) {
  if (value.is_null()) return;
  if (fold_ == Fold::kCountDistinct) {
    if (partial_.unknown) return;
    seen_.insert(value.is_text() ? Hash64(value.text) : Hash64(value.ToJson().text()));
    partial_.count = static_cast<double>(seen_.size());
    partial_.unknown = seen_.size() > kMaxDistinct;
  } else if (fold_ == Fold::kCount) {
    ++partial_.count;
  } else if (fold_ == Fold::kMin || fold_ == Fold::kMax) {
    ++partial_.count;
    KeepExtreme(fold_, value, partial_.extreme);
  } else if (const Value number = value.AsNumber(); !number.is_null()) {
    // Neumaier's compensated sum.
    const double sum = partial_.sum + number.real;
    lost_ += std::abs(partial_.sum) >= std::abs(number.real) ? (partial_.sum - sum) + number.real
                                                             : (number.real - sum) + partial_.sum;
    partial_.sum = sum;
    magnitude_ += std::abs(number.real);
    ++partial_.count;
  }
}

PartialAggregate Accumulator::Finish() const {
  PartialAggregate partial = partial_;
  partial.sum = RoundToDecimal(partial_.sum + lost_, magnitude_);
  return partial;
}

}  // namespace weir::expr
