#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

Finding ChangedShape(const FieldCase& c, Severity severity, const profile::Occurrences& where, uint64_t among,
                     ShapeChange change) {
  Finding finding = c.Found(Kind::kShapeChanged, severity, where.line, Ratio(where.count, among));
  finding.subject = Name(change);
  finding.detail.change = change;
  return finding;
}

std::string WithArticle(std::string_view type) {
  return fmt::format("{} {}", type == "array" || type == "object" ? "an" : "a", type);
}

MaybeFinding DetectNesting(const FieldCase& c) {
  profile::Occurrences changed;
  profile::Class now = profile::kNull;
  for (size_t i = profile::kBool; i < profile::kClassCount; ++i) {
    const auto one = static_cast<profile::Class>(i);
    const bool known = one >= profile::kArray ? c.all.count(one) != 0 : c.all.scalars() != 0;
    if (known || c.now.count(one) <= changed.count) continue;
    changed = c.now.classes[one];
    now = one;
  }
  if (changed.count == 0) return std::nullopt;
  const std::string_view before = TypeName(c.all.MainClass());
  Finding finding = ChangedShape(c, Severity::kBreaking, changed, c.now.filled(), ShapeChange::kNesting);
  finding.detail.expected_type = JsonTypeOf(c.all.MainClass());
  finding.detail.observed_type = JsonTypeOf(now);
  return Worded(std::move(finding),
                fmt::format("{} went from {} to {}{}", c.name(), WithArticle(before),
                            WithArticle(TypeName(now)), InPart(changed.count, c.now.filled(), "value")),
                std::string(before), std::string(TypeName(now)));
}

MaybeFinding DetectArrayLength(const FieldCase& c) {
  const uint64_t before = c.all.count(profile::kArray);
  const uint64_t now = c.now.count(profile::kArray);
  if (before == 0 || now == 0) return std::nullopt;
  const profile::Occurrences& empty = c.now.empty_arrays;
  const double chance = empty.count == now ? ChanceOfRun(before, now) : 1;
  const bool sure = before >= kValuesForHabit || chance < kChanceToWarn;
  const bool likely =
      c.context.extent == Extent::kBatch && (before >= kValuesForShape || chance < kChanceOnShortHistory);
  if (empty.count != 0 && c.all.empty_arrays.count == 0 && (sure || likely)) {
    return Worded(
        ChangedShape(c, BreakingIf(sure), empty, now, ShapeChange::kEmptyArray),
        fmt::format("{} is an empty array{}; none of {} before was empty", c.name(),
                    InPart(empty.count, now, "record"), Count(static_cast<int64_t>(before), "array")),
        "at least one item", "no items");
  }
  if (before < kValuesForRule) return std::nullopt;
  const profile::Range& usual = c.all.items;
  const bool left_fixed =
      usual.fixed() && usual.high != 0 && (c.now.items.low != usual.low || c.now.items.high != usual.high);
  const bool all_empty =
      empty.count == now && now >= kValuesForHabit && c.all.empty_arrays.count * 2 < before;
  const bool far_longer = c.now.items.low > usual.high && now >= kValuesForShare && usual.high != 0;
  if (!left_fixed && !all_empty && !far_longer) return std::nullopt;
  const auto words = [](const profile::Range& range) {
    return range.fixed() ? Count(range.low, "item") : fmt::format("{} to {} items", range.low, range.high);
  };
  // A reader takes a fixed few numbers, such as coordinates, by position. A list of names or records just
  // grows.
  const bool tuple = usual.low > 1 && c.items != nullptr && c.items->all.numbers() != 0;
  const bool grew = c.now.items.low >= usual.low && !far_longer;
  const Severity severity = all_empty || (left_fixed && tuple) ? Severity::kBreaking
                            : grew || now < kFewValues         ? Severity::kInfo
                                                               : Severity::kWarning;
  const profile::Occurrences where{c.now.items.fixed() ? now : 1,
                                   c.now.items.fixed() ? c.now.classes[profile::kArray].line : 0};
  return Worded(ChangedShape(c, severity, where, now, ShapeChange::kArrayLength),
                fmt::format("{} has {}; it always had {}", c.name(), words(c.now.items), words(usual)),
                words(usual), words(c.now.items));
}

const FieldDetectorRegistration kNestingDetector(FieldGroup::kValues, 10, DetectNesting);
const FieldDetectorRegistration kArrayLengthDetector(FieldGroup::kValues, 40, DetectArrayLength);

}  // namespace
}  // namespace weir::detect
