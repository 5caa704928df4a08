// What the rest of a record says of a field: through an identity, or through a key that was seen before.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "profile/profiler.h"
#include "repair/proof/identities.h"
#include "repair/proof/values.h"
#include "repair/proof/weighing.h"

namespace weir::repair {
namespace {

constexpr double kKeysToRefute = 12;
constexpr double kEvidenceOfKey = 14;  // In nats, that values agree by more than chance.

std::string Records(double count) { return Count(std::llround(count), "record"); }

const Json* OnlyValueAt(const Json& record, const FieldPath& path) {
  const std::vector<const Json*> values = ValuesAt(record, path);
  return values.size() == 1 && !values.front()->text().empty() ? values.front() : nullptr;
}

Testimony HearIdentity(const FieldTrial& trial, const RecordSample& sample) {
  const Subject& subject = trial.subject;
  if (!trial.model.numeric()) return {};
  const std::optional<Identity> identity =
      FindIdentity(trial.memory.fields, subject.field, trial.model.numbers.unit(), sample.sound);
  if (!identity) return {};
  double agree = 0;
  double disagree = 0;
  double spoilt = 0;  // Those that are off by far, or were right as they came.
  double unheard = 0;
  for (size_t i = 0; i < sample.after.size(); ++i) {
    const Json* result = OnlyValueAt(sample.after[i], subject.field);
    const Json* stood = OnlyValueAt(sample.before[i], subject.field);
    const std::optional<double> number = result != nullptr ? NumberIn(*result) : std::nullopt;
    const std::optional<double> expected = ExpectedBy(*identity, sample.before[i]);
    unheard += number && !expected ? 1 : 0;
    if (!number || !expected || (*number == 0 && *expected == 0)) continue;
    if (identity->Agrees(*expected, *number)) {
      agree += 1;
      continue;
    }
    disagree += 1;
    const bool was_right = stood != nullptr && identity->Agrees(*expected, NumberIn(*stood).value_or(0));
    const bool far = *number != 0 && *expected != 0 &&
                     std::fabs(*number - *expected) > std::max(std::fabs(*number), std::fabs(*expected)) / 3;
    spoilt += was_right || (far && !trial.numbers.empty()) ? 1 : 0;
  }
  const std::string rule = fmt::format("{} has always been `{}`", trial.name(), identity->Sql());
  // History is known from a sample, so the identity may have exceptions.
  if (spoilt > 0 || disagree > 0.25 * (agree + disagree))
    return {Against(fmt::format("{}, and after the repair it is not in {} of {}", rule, disagree,
                                Records(agree + disagree)))};
  if (agree == 0 || disagree > 0.02 * agree) return {};
  return {Exact(fmt::format("{}, and after the repair it is in {} of {}", rule, agree,
                            Records(agree + disagree))),
          unheard + disagree == 0};
}

// The field's value by the key's, in the latest records.
struct Lookup {
  std::unordered_map<uint32_t, const detect::RowValue*> values;  // Null for a key that has had several.
  detect::Rate lasting;  // Of the keys that came again in another batch.
  double chance = 0;     // That any two values are the same.

  bool Tells(detect::Rate agreement) const {
    return agreement.share() >= 0.9 && agreement.share() > chance &&
           agreement.total * detect::Divergence(agreement.share(), chance) >= kEvidenceOfKey;
  }
};

Lookup LookupBy(const detect::FieldHistory& key, const detect::FieldHistory& field) {
  std::unordered_map<uint64_t, uint32_t> keys;
  for (const detect::RowValue& value : key.rows) keys.emplace(value.record(), value.hash);
  Lookup lookup;
  std::map<uint32_t, double> counts;
  std::unordered_map<uint32_t, const detect::RowValue*> last;
  for (const detect::RowValue& value : field.rows) {
    counts[value.hash] += 1;
    const auto its_key = keys.find(value.record());
    if (its_key == keys.end()) continue;
    const auto [known, added] = lookup.values.emplace(its_key->second, &value);
    const detect::RowValue* earlier = std::exchange(last[its_key->second], &value);
    if (added) continue;
    if (earlier->hash != value.hash) known->second = nullptr;
    if (earlier->batch != value.batch)
      lookup.lasting = {lookup.lasting.hits + (earlier->hash == value.hash ? 1 : 0),
                        lookup.lasting.total + 1};
  }
  for (const auto& [hash, count] : counts)
    lookup.chance += std::pow(count / static_cast<double>(field.rows.size()), 2);
  return lookup;
}

MaybeEvidence HearKey(const FieldTrial& trial, const RecordSample& sample, const FieldPath& key,
                      const Lookup& lookup) {
  detect::Rate agreement;
  double spoilt = 0;
  std::map<double, std::set<uint32_t>> by_ratio;
  std::set<std::pair<uint32_t, uint32_t>> heard;
  for (size_t i = 0; i < sample.after.size(); ++i) {
    const Json* its_key = OnlyValueAt(sample.before[i], key);
    const Json* result = OnlyValueAt(sample.after[i], trial.subject.field);
    const Json* stood = OnlyValueAt(sample.before[i], trial.subject.field);
    if (its_key == nullptr || result == nullptr || (stood != nullptr && *stood == *result)) continue;
    const auto old = lookup.values.find(profile::Identify(its_key->text()).hash);
    if (old == lookup.values.end() || old->second == nullptr) continue;
    const profile::Sample now = profile::Identify(result->text());
    if (!heard.emplace(old->first, now.hash).second) continue;
    const bool agrees =
        now.hash == old->second->hash || (NumberIn(*result) && SameNumber(now.number, old->second->number));
    agreement = {agreement.hits + (agrees ? 1 : 0), agreement.total + 1};
    spoilt +=
        !agrees && stood != nullptr && profile::Identify(stood->text()).hash == old->second->hash ? 1 : 0;
    if (const double ratio = now.number / old->second->number;
        !agrees && NumberIn(*result) && std::isnormal(ratio))
      by_ratio[std::stod(fmt::format("{:.9g}", ratio))].insert(now.hash);
  }
  const std::string lead =
      fmt::format("of {} whose `{}` was seen before", Records(agreement.total), key.str());
  // Times and other large numbers that have only moved on all have one ratio, and that is no factor.
  for (const auto& [ratio, values] : by_ratio) {
    if (!trial.model.numbers.is_clock() && !SameFactor(ratio, 1) && values.size() >= 5 &&
        static_cast<double>(values.size()) * 2 > agreement.total)
      return Against(
          fmt::format("{}, most have a {} that is {:.6g} times what it was", lead, trial.name(), ratio));
  }
  const bool lasts = lookup.Tells(lookup.lasting);
  if (lasts && spoilt > 0)
    return Against(fmt::format("{}, {} had the same {} as then until the repair changed it", lead, spoilt,
                               trial.name()));
  if (lookup.Tells(agreement))
    return Exact(fmt::format("{}, {} have the same {} as then", lead, agreement.hits, trial.name()));
  if (lasts && agreement.total >= kKeysToRefute && lookup.Tells({agreement.total, agreement.total}) &&
      agreement.share() < 0.2 + lookup.chance)
    return Against(fmt::format("{}, only {} have the same {} as then, and it used to stay", lead,
                               agreement.hits, trial.name()));
  return std::nullopt;
}

}  // namespace

Testimony HearWitnesses(const FieldTrial& trial, const RecordSample& sample) {
  const Subject& subject = trial.subject;
  if (subject.history->rows.empty() || trial.unsettled) return {};
  if (Testimony identity = HearIdentity(trial, sample); identity.evidence) return identity;
  MaybeEvidence against;
  for (const FieldPath& path : sample.sound) {
    if (path == subject.field) continue;
    const Lookup lookup = LookupBy(trial.memory.fields.at(path), *subject.history);
    const auto settled = [](const auto& entry) { return entry.second != nullptr; };
    if (std::ranges::count_if(lookup.values, settled) * 2 < std::ssize(lookup.values)) continue;
    MaybeEvidence evidence = HearKey(trial, sample, path, lookup);
    if (evidence && evidence->proved()) return {evidence};
    if (evidence && !against) against = std::move(evidence);
  }
  return {against};
}

}  // namespace weir::repair
