// Text and codes that a repair respells or maps: against the other ways to pair new values with old.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "repair/proof/heirs.h"
#include "repair/proof/weighing.h"

namespace weir::repair {
namespace {

// Whether the history leaves only this spelling for what the edit started from.
bool IsOnlySpelling(const FieldTrial& trial, const Edit& edit) {
  constexpr double kShareOfNewCategory = 0.1;
  const profile::FieldProfile& all = trial.subject.history->all;
  const std::string essence = detect::Essence(edit.result.text());
  if (essence.empty() || detect::Essence(edit.source.text()) != essence) return false;
  if (const profile::Value* known = trial.model.Known(edit.result)) {
    return std::ranges::none_of(all.values, [&](const profile::Value& other) {
      return &other != known && detect::Essence(other.text) == essence;
    });
  }
  if (detect::IsCategory(*trial.subject.history) &&
      edit.count > 1 + kShareOfNewCategory * trial.subject.values)
    return false;
  // For a value that is new, the field must never have had what the repair takes away.
  const std::string& result = edit.result.text();
  const std::string_view source = edit.source.text();
  const auto never = [&](profile::Trait trait) {
    return all.traits[trait].count == 0 && all.count(profile::kText) != 0;
  };
  const uint32_t traits = profile::TraitsOf(result);
  const auto lacks = [&](profile::Trait trait) { return never(trait) && (traits >> trait & 1U) == 0; };
  if (Trim(source) != source && !(lacks(profile::kStartsSpace) && lacks(profile::kEndsSpace))) return false;
  if (Trim(source) == result) return true;
  return ToLower(Trim(source)) == ToLower(result) && (traits >> profile::kHasNonAscii & 1U) == 0 &&
         (lacks(profile::kHasLower) || lacks(profile::kHasUpper));
}

Evidence WeighMapping(const FieldTrial& trial, const RecordSample& sample, const Edits& mapped) {
  const std::string question =
      fmt::format("Which old value of {} does each new one stand for?", trial.name());
  std::map<std::string, std::string> results;
  for (const Edit* edit : mapped) {
    if (trial.model.Known(edit->result) == nullptr ||
        !results.emplace(edit->source.text(), edit->result.text()).second)
      return Unproved(
          fmt::format("the repair rewrites {} in a way that history cannot confirm", trial.name()), question);
  }
  const auto unknown = [&](const Edit* edit) { return trial.model.Known(edit->result) == nullptr; };
  if (std::ranges::any_of(trial.untouched, unknown))
    return Unproved(
        fmt::format("{} has further new values, which the repair leaves as they are", trial.name()),
        question);
  const Heirs heirs = FindHeirs(*trial.subject.history, sample.before_profile.Of(trial.subject.source));
  for (const auto& [source, result] : results) {
    const auto heir = heirs.find(source);
    if (heir == heirs.end() || !heir->second.clear) {
      return Unproved(
          fmt::format(
              "neither their shares nor their spelling tell which old value of {} each new one stands for",
              trial.name()),
          question);
    }
    if (heir->second.old != trial.model.Known(result))
      return Against(fmt::format(
          "by their shares and spelling, the new values of {} stand for other old ones", trial.name()));
  }
  return Statistical(fmt::format(
      "each new value of {} has the share or the spelling of one old value, and of no other", trial.name()));
}

}  // namespace

MaybeEvidence WeighUnmapped(const FieldTrial& trial) {
  if (trial.words.empty() || trial.subject.by_producer) return std::nullopt;
  uint32_t gained = ~0U;
  uint32_t lost = ~0U;
  for (const Edit* edit : trial.words) {
    if (edit->source.text().empty() || edit->result.text().empty()) return std::nullopt;
    const uint32_t now = profile::TraitsOf(edit->source.text());
    const uint32_t before = profile::TraitsOf(edit->result.text());
    gained &= now & ~before;
    lost &= before & ~now;
  }
  double missed = 0;
  for (const Edit* edit : trial.untouched) {
    if (edit->result.text().empty() || trial.model.Known(edit->result) != nullptr) continue;
    const uint32_t traits = profile::TraitsOf(edit->result.text());
    missed += (gained | lost) != 0 && (traits & gained) == gained && (traits & lost) == 0 ? edit->count : 0;
  }
  if (missed == 0 || trial.subject.mapping.empty()) return std::nullopt;
  return Unproved(fmt::format("{} has {} in the new spelling that the repair does not list", trial.name(),
                              Values(missed)),
                  "How would they have spelt those?");
}

MaybeEvidence WeighWords(const FieldTrial& trial, const RecordSample& sample) {
  if (trial.words.empty()) return std::nullopt;
  if (MaybeEvidence unmapped = WeighUnmapped(trial)) return unmapped;
  Edits mapped;
  std::ranges::copy_if(trial.words, std::back_inserter(mapped),
                       [&](const Edit* edit) { return !IsOnlySpelling(trial, *edit); });
  if (mapped.empty())
    return Exact(fmt::format("history knows only one way to spell each value of {}", trial.name()));
  return WeighMapping(trial, sample, mapped);
}

}  // namespace weir::repair
