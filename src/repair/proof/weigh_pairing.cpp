// Whether a field gets the values that are its own, and not those of another that is like it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"
#include "repair/proof/values.h"
#include "repair/proof/weighing.h"

namespace weir::repair {
namespace {

using detect::Kind;

constexpr double kClearlyLessAlike = 0.12;  // In Unlikeness.
constexpr double kClearlyCloserName = 0.3;
constexpr size_t kMostRivals = 40;

enum class Lean { kAgainst = -1, kNeither, kFor };

Lean LeanOf(double advantage, double clear) {
  return advantage >= clear ? Lean::kFor : (advantage <= -clear ? Lean::kAgainst : Lean::kNeither);
}

class Pairing {
 public:
  Pairing(const FieldTrial& trial, const RecordSample& sample) : trial_(trial), sample_(sample) {}

  // Whether `field` is more at home with `chosen` than with `rival`, by their values.
  Lean ByValues(const FieldPath& field, const FieldPath& chosen, const FieldPath& rival) const {
    const Distance near = DistanceOf(field, chosen);
    const Distance far = DistanceOf(field, rival);
    const Lean lean = LeanOf(far.unlikeness - near.unlikeness, kClearlyLessAlike);
    return lean != Lean::kNeither ? lean : LeanOf(far.drift - near.drift, std::max(near.luck, far.luck));
  }

  static Lean ByNames(const FieldPath& field, const FieldPath& chosen, const FieldPath& rival) {
    return LeanOf(detect::NameLikeness(field, chosen) - detect::NameLikeness(field, rival),
                  kClearlyCloserName);
  }

  Lean ByPlace(const FieldPath& chosen, const FieldPath& rival) const {
    for (const detect::Finding& finding : trial_.subject.findings) {
      const std::optional<FieldPath>& successor = finding.detail.in_its_place;
      if (!successor) continue;
      return successor == chosen ? Lean::kFor : (successor == rival ? Lean::kAgainst : Lean::kNeither);
    }
    return Lean::kNeither;
  }

  std::vector<FieldPath> Added() const {
    std::vector<FieldPath> added;
    for (const detect::Finding& finding : trial_.findings) {
      if (finding.kind == Kind::kFieldAdded) added.push_back(*finding.field);
    }
    return added;
  }

  // The other fields that have come with the change.
  std::vector<FieldPath> Newcomers() const {
    const Subject& subject = trial_.subject;
    const std::vector<FieldPath> added = Added();
    const bool container = subject.history->all.MainClass() >= profile::kArray;
    std::vector<FieldPath> newcomers;
    for (const auto& [path, field] : sample_.before_profile.fields) {
      if (newcomers.size() == kMostRivals) break;
      const bool is_new = !trial_.memory.fields.contains(path) || OverlapsAny(added, path);
      if (is_new && !path.Overlaps(subject.source) && field.filled() != 0 &&
          path.repeats() == subject.field.repeats() && (field.MainClass() >= profile::kArray) == container)
        newcomers.push_back(path);
    }
    return newcomers;
  }

  // The other fields that have gone with it.
  std::vector<const detect::Finding*> Leavers() const {
    std::vector<const detect::Finding*> leavers;
    for (const detect::Finding& finding : trial_.findings) {
      const bool gone = finding.kind == Kind::kFieldRenamed || finding.kind == Kind::kFieldRemoved;
      if (gone && leavers.size() < kMostRivals && !finding.field->Overlaps(trial_.subject.field))
        leavers.push_back(&finding);
    }
    return leavers;
  }

 private:
  struct Distance {
    double unlikeness = 0;
    double drift = 0;
    double luck = 0;  // The most that two drifts differ by chance.
  };

  // Of an object or array, the largest among the fields in it.
  Distance DistanceOf(const FieldPath& field, const FieldPath& path) const {
    Distance distance;
    const detect::FieldHistories& known = trial_.memory.fields;
    for (auto at = known.lower_bound(field); at != known.end() && at->first.str().starts_with(field.str());
         ++at) {
      const detect::FieldHistory& history = at->second;
      if (!field.Covers(at->first) ||
          history.all.filled() * 2 < history.all.slots * (at->first == field ? 0 : 1))
        continue;
      // The chosen values count as the repair leaves them, since their unit or format may have changed too.
      const bool repaired = field == trial_.subject.field && path == trial_.subject.source;
      const profile::FieldProfile now =
          repaired ? sample_.after_profile.Of(at->first)
                   : sample_.before_profile.Of(profile::Rebase(at->first, field, path));
      distance.unlikeness =
          std::max(distance.unlikeness, now.present() == 0 ? 1 : detect::Unlikeness(history, now));
      if (now.sample.empty() || history.all.sample.empty()) continue;
      double usual = 0;
      for (const detect::FieldSummary& one : history.recent) usual = std::fmax(usual, one.drift);
      distance.drift = std::max(distance.drift, detect::Drift(history, now));
      const double luck = 2 * std::sqrt(1.0 / static_cast<double>(now.sample.size()) +
                                        1.0 / static_cast<double>(history.all.sample.size()));
      distance.luck = std::max(distance.luck, history.recent.size() >= detect::kBatchesToLearn
                                                  ? std::min(luck, 0.05 + 2 * usual)
                                                  : luck);
    }
    return distance;
  }

  const FieldTrial& trial_;
  const RecordSample& sample_;
};

// What the witnesses say, between the repair's pairing and another.
struct Contest {
  Lean values = Lean::kNeither;
  Lean names = Lean::kNeither;
  Lean place = Lean::kNeither;
  std::string rival;  // Completes "... and ": "`b` could be its new name as well".
};

// Two witnesses of one kind: for the field itself, and for the one that would be paired the other way too.
Lean Together(Lean a, Lean b) { return LeanOf(static_cast<int>(a) + static_cast<int>(b), 1); }

MaybeEvidence Decide(const FieldTrial& trial, const Contest& contest) {
  const std::string lead =
      fmt::format("{} gets the values of `{}`", trial.name(), trial.subject.source.str());
  if (contest.values == Lean::kFor) return std::nullopt;
  if (contest.values == Lean::kAgainst)
    return Against(fmt::format("{}, but by their values {}", lead, contest.rival));
  const Lean hint = Together(contest.names, contest.place);
  if (hint == Lean::kFor) {
    return Statistical(
        fmt::format("{}. By their values {} as well, but {} against that", lead, contest.rival,
                    contest.names == Lean::kFor ? "the names speak" : "the order of the columns speaks"));
  }
  return Unproved(
      hint == Lean::kAgainst
          ? fmt::format("{}, but by {} {}", lead,
                        contest.names == hint ? "their names" : "the order of the columns", contest.rival)
          : fmt::format("{}, but {} just as well", lead, contest.rival),
      fmt::format("Which field is {} now?", trial.name()));
}

MaybeEvidence WeighSwap(const FieldTrial& trial, const Pairing& pairing) {
  const Subject& subject = trial.subject;
  const Lean lean = Together(pairing.ByValues(subject.field, subject.source, subject.field),
                             pairing.ByValues(subject.source, subject.field, subject.source));
  if (lean == Lean::kFor)
    return Statistical(fmt::format("the values in `{}` fit the history of {}, and its own do not",
                                   subject.source.str(), trial.name()));
  const std::string reason = fmt::format("{} fits its history no better when it is swapped with `{}`",
                                         trial.name(), subject.source.str());
  return lean == Lean::kAgainst ? Against(reason) : Unproved(reason, "Have the two fields changed places?");
}

}  // namespace

MaybeEvidence WeighPairing(const FieldTrial& trial, const RecordSample& sample) {
  const Subject& subject = trial.subject;
  const FieldPath& field = subject.field;
  const FieldPath& chosen = subject.source;
  const auto moved = [](const Edit& edit) { return edit.touched() && edit.stood != edit.source; };
  if (subject.computed) {
    return Unproved(
        fmt::format("{} is worked out from other fields, in a way that history does not show", trial.name()),
        "Is that how they computed it?");
  }
  if (chosen == field || std::ranges::none_of(subject.edits, moved) || subject.history->all.filled() == 0)
    return std::nullopt;
  const Pairing pairing(trial, sample);
  if (subject.swapped) return WeighSwap(trial, pairing);
  const bool vouched = std::ranges::any_of(trial.findings, [&](const detect::Finding& finding) {
    return finding.to && finding.to->Covers(chosen);
  });
  const bool has_own = !trial.displaced.empty() ||
                       (subject.own_source && sample.before_profile.Of(*subject.own_source).filled() != 0);
  if (!vouched && has_own && !subject.lossy && !OverlapsAny(pairing.Added(), chosen) &&
      trial.memory.fields.contains(chosen))
    return Against(
        fmt::format("{} is filled from `{}`, not from its own values", trial.name(), chosen.str()));
  if (vouched && detect::NameLikeness(field, chosen) == 1) return std::nullopt;
  const std::vector<const detect::Finding*> leavers = pairing.Leavers();
  MaybeEvidence worst;
  const auto hear = [&](const Contest& contest) {
    const MaybeEvidence evidence = Decide(trial, contest);
    if (evidence && (!worst || evidence->grade < worst->grade)) worst = evidence;
  };
  const auto heir_of = [&](const detect::Finding* leaver) -> const std::optional<FieldPath>& {
    return leaver->to == chosen ? subject.own_source : leaver->to;
  };
  for (const FieldPath& rival : pairing.Newcomers()) {
    Contest contest{pairing.ByValues(field, chosen, rival), Pairing::ByNames(field, chosen, rival),
                    pairing.ByPlace(chosen, rival), fmt::format("`{}` could be its new name", rival.str())};
    for (size_t i = 0; i < leavers.size() && contest.values == Lean::kNeither; ++i) {
      if (heir_of(leavers[i]) != rival) continue;
      contest.values = pairing.ByValues(*leavers[i]->field, rival, chosen);
      contest.names = Together(contest.names, Pairing::ByNames(*leavers[i]->field, rival, chosen));
    }
    hear(contest);
  }
  // More fields went than came.
  for (const detect::Finding* gone : leavers) {
    const FieldPath& leaver = *gone->field;
    const auto other = trial.memory.fields.find(leaver);
    if (heir_of(gone) || other == trial.memory.fields.end()) continue;
    const double advantage = detect::Unlikeness(other->second, sample.before_profile.Of(chosen)) -
                             detect::Unlikeness(*subject.history, sample.after_profile.Of(field));
    hear({LeanOf(advantage, kClearlyLessAlike), Pairing::ByNames(chosen, field, leaver),
          pairing.ByPlace(chosen, chosen), fmt::format("that could be the new name of `{}`", leaver.str())});
  }
  if (vouched || (worst && !worst->proved())) return worst;
  if (detect::NameLikeness(field, chosen) >= kClearlyCloserName &&
      detect::Unlikeness(*subject.history, sample.after_profile.Of(field)) < kClearlyLessAlike) {
    return Statistical(fmt::format("{} gets the values of `{}`, which is like it in name and in values",
                                   trial.name(), chosen.str()));
  }
  return Unproved(fmt::format("nothing shows that `{}` means what {} did", chosen.str(), trial.name()),
                  fmt::format("Is `{}` the new name of {}?", chosen.str(), trial.name()));
}

}  // namespace weir::repair
