// Keys that come twice, in rows that are not copies of each other.

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

MaybeFinding RepeatedKeys(const FeedCase& c, const std::vector<FieldPath>& key, profile::Tally copies,
                          profile::Tally past, bool declared, bool label) {
  const Rate now = RateOf(copies.hits, copies.of);
  const Rate before = RateOf(past.hits, past.of);
  // Whole rows that come twice have a finding of their own.
  const double whole = c.now.DuplicateShare();
  if (now.hits == 0 || kRiseOfSpike * before.share() > now.share() ||
      (whole > 0 && now.share() < whole + kFew))
    return std::nullopt;
  std::optional<Severity> severity = c.context.SeverityOf(
      EvidenceOfRise(now, before) + (label && past.hits == 0 && now.hits > 1 ? kEvidenceOfKey : 0));
  if (declared && past.hits == 0) severity = Severity::kBreaking;
  if (!severity || (!declared && now.share() < kTrace / 2)) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const FieldPath& path : key) names.push_back(path.str());
  const bool exact = copies.of == c.now.records;
  return Worded({.kind = Kind::kDuplicates,
                 .severity = *severity,
                 .field = key.front(),
                 .related = {key.begin() + 1, key.end()},
                 .subject = "key",
                 .detail = {.share = now.share()}},
                fmt::format("{} no longer {} a row: {}{} of the records repeat another's, with other values",
                            ListInWords(names), key.size() == 1 ? "identifies" : "identify",
                            exact ? "" : "about ", AsPercent(now.share())),
                "each once", AsPercent(now.share()) + " repeated");
}

// Whether numbers drawn at random from the field's range would have had about as few copies, and could have
// some now. Postcodes are so.
bool IsUniqueByLuck(const FieldCase& c, profile::Tally past) {
  if (c.all.numbers() != c.all.scalars() || c.all.decimals.high != 0) return false;
  const double share = Ratio(c.now.scalars(), 2 * (c.all.highest.number - c.all.lowest.number + 1));
  const double expected = share * static_cast<double>(past.of);
  return expected > kFew && expected < static_cast<double>(kSeveral * (past.hits + 1));
}

// Any field that has been unique is a key to someone. One value that comes many times is a placeholder.
MaybeFinding RepeatedValues(const FeedCase& c, const FieldCase& field) {
  const profile::Tally copies = field.now.Copies();
  if (copies.hits < 2 || field.usual().size() < kBatchesToConfirm || !IsUnique(field.history))
    return std::nullopt;
  const auto dominates = [&](const profile::Value& value) {
    return value.occurrences.count > kFewValues &&
           Ratio(value.occurrences.count, field.now.scalars()) > kHalf * Ratio(copies.hits, copies.of);
  };
  const bool is_key = c.memory.knowledge.key.fields == std::vector{field.path};
  profile::Tally past;
  uint64_t largest = 0;
  for (const FieldSummary* one : field.usual()) {
    past.Merge(one->copies);
    largest = std::max(largest, one->scalars());
  }
  const bool label = (is_key || field.role() == Role::kId) && !IsUniqueByLuck(field, past);
  if (std::ranges::any_of(field.now.Common(), dominates) || (!label && Ratio(copies.hits, copies.of) < kFew))
    return std::nullopt;
  // Where values are unique by luck, a larger batch has more that are equal.
  if (!label && (field.now.scalars() > 2 * largest || Ratio(field.all.missing(), field.all.slots) > kHalf ||
                 (field.role() == Role::kMeasure && (past.hits != 0 || copies.hits < kValuesForShare))))
    return std::nullopt;
  MaybeFinding finding = RepeatedKeys(c, {field.path}, copies, past, false, label);
  if (finding && !label && (past.hits != 0 || field.role() == Role::kMeasure))
    finding->severity = Severity::kWarning;
  return finding;
}

void DetectRepeatedKeys(const FeedCase& c, std::vector<Finding>& found) {
  if (c.context.arrives == Arrives::kChanges) return;
  const Key& key = c.memory.knowledge.key;
  const auto is_sound = [&](const FieldPath& path) {
    return !HasFindingOn(found, path, Severity::kBreaking);
  };
  const auto add = [&](MaybeFinding finding) {
    if (!finding || HasFindingOn(found, *finding->field, finding->severity)) return;
    std::erase_if(found,
                  [&](const Finding& one) { return one.field == finding->field && !IsAboutPresence(one); });
    found.push_back(std::move(*finding));
  };
  // A stream may deliver a record twice, so only its owner can say that it must not.
  const bool file = c.context.extent == Extent::kBatch;
  if ((key.declared || (file && key.fields.size() > 1)) && key.firm() && c.now.key.fields == key.fields &&
      std::ranges::all_of(key.fields, is_sound))
    add(RepeatedKeys(c, key.fields, c.now.key.copies, key.copies, key.declared, true));
  for (const FieldCase& field : c.fields) {
    if (file && !field.path.repeats() && is_sound(field.path)) add(RepeatedValues(c, field));
  }
}

const FeedDetectorRegistration kRepeatedKeysDetector(FeedGroup::kFields, 50, DetectRepeatedKeys);

}  // namespace
}  // namespace weir::detect
