#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr double kPercent = 100;
constexpr size_t kMostPairs = 250000;

struct Vanished {
  const FieldPath* path = nullptr;
  const FieldHistory* history = nullptr;
  double lost = 0;      // How many of its occurrences are missing.
  bool plain = false;   // It was always there, or is not there at all.
  bool sure = false;    // More than chance would take from an optional field.
  bool hollow = false;  // Its key is still there, and it is values that are missing.
};

struct Pairing {
  const Vanished* from = nullptr;
  const FieldPath* to = nullptr;
  double unlikeness = 0;
  double score = 0;
};

size_t Repetitions(const FieldPath& path) {
  return std::count_if(path.steps().begin(), path.steps().end(),
                       [](const auto& step) { return step.kind != FieldPath::Step::Kind::kKey; });
}

Vanished Hollowed(const FieldPath& path, const FieldHistory& history, const profile::FieldProfile& now) {
  const double rate = Ratio(history.all.filled(), history.all.slots);
  const double lost = static_cast<double>(now.slots) * rate - static_cast<double>(now.filled());
  const double evidence = static_cast<double>(now.slots) * Divergence(Ratio(now.filled(), now.slots), rate);
  return {.path = &path,
          .history = &history,
          .lost = lost,
          .plain = rate == 1 || now.filled() == 0,
          .sure = lost > 0 && evidence > kEvidenceOfVanishing,
          .hollow = true};
}

std::vector<Vanished> FindVanished(const FieldHistories& known, const profile::Profile& now) {
  std::vector<Vanished> vanished;
  for (const auto& [path, history] : known) {
    if (history.all.present() == 0) continue;
    const profile::FieldProfile* there = now.Find(path);
    const double rate = Ratio(history.all.present(), history.all.slots);
    const double slots = there != nullptr ? there->slots : now.Of(path).slots;
    const double present = there != nullptr ? there->present() : 0;
    Vanished one{&path, &history, slots * rate - present, rate == 1 || present == 0};
    one.sure =
        one.lost > 0 && (rate == 1 || slots * Divergence(present / slots, rate) > kEvidenceOfVanishing);
    const auto parent = std::find_if(vanished.rbegin(), vanished.rend(), [&](const Vanished& v) {
      return v.path->steps().size() + 1 == path.steps().size() && v.path->Covers(path);
    });
    if (parent != vanished.rend()) {
      one.lost += parent->lost * Ratio(history.all.present(), parent->history->all.present());
      one.sure = one.sure || parent->sure;
    }
    if (!one.sure && there != nullptr && there->filled() < there->present())
      one = Hollowed(path, history, *there);
    if (one.sure || (one.lost > 0 && present == 0)) vanished.push_back(one);
  }
  return vanished;
}

// An object or array is the same as another if what is in them is.
double UnlikeContent(const FieldHistories& known, const FieldPath& from, const profile::Profile& now,
                     const FieldPath& to) {
  Rate unlike;
  for (auto at = known.upper_bound(from); at != known.end() && at->first.str().starts_with(from.str());
       ++at) {
    if (!from.Covers(at->first)) continue;
    const profile::FieldProfile* there = now.Find(profile::Rebase(at->first, from, to));
    const double weight = Ratio(at->second.all.present(), at->second.all.slots);
    unlike = {
        unlike.hits + weight * (there != nullptr ? kWeightOfContent * Unlikeness(at->second, *there) : 1),
        unlike.total + weight};
  }
  return unlike.total > 0 ? unlike.share() : 1;
}

std::optional<Pairing> TryPair(const FieldHistories& known, const Vanished& from, const profile::Profile& now,
                               const FieldPath& to, bool only_pair) {
  const profile::FieldProfile& field = *now.Find(to);
  const bool container = from.history->all.MainClass() >= profile::kArray;
  if (Repetitions(*from.path) != Repetitions(to) || from.path->Overlaps(to) ||
      to.steps().back().key.empty() != from.path->steps().back().key.empty())
    return std::nullopt;
  if (container != (field.MainClass() >= profile::kArray)) return std::nullopt;
  const double names = NameLikeness(*from.path, to);
  const double found = from.hollow ? field.filled() : field.present();
  if ((names < 1 || from.hollow) &&
      std::fabs(found - from.lost) >
          kSlackOfMovedCount * std::max(found, from.lost) +
              ((from.hollow ? from.history->all.missing() : from.history->all.absent()) != 0
                   ? 2 * std::sqrt(found)
                   : 0))
    return std::nullopt;
  if (names < 1 && !from.sure) return std::nullopt;

  double unlike = container ? UnlikeContent(known, *from.path, now, to) : Unlikeness(*from.history, field);
  // A new unit often comes with a name that says so: ts_ms, amount_cents.
  const bool akin = only_pair ? names >= kAkinNames : to.str().starts_with(from.path->str());
  if (unlike > kAlikeValues && akin && DetectUnit(FieldCase(*from.path, *from.history, field, {})))
    unlike = kAlikeValues;
  const double fill = std::fabs(Ratio(field.filled(), found) -
                                Ratio(from.history->all.filled(), from.history->all.present()));
  const bool by_name = names == 1 ? !container || unlike < kAlikeEnough
                                  : names >= kSameLastKey && unlike < 2 * kAlikeEnough && !container;
  if (!by_name && unlike > (only_pair || container ? kAlikeEnough : kAlikeValues)) return std::nullopt;
  const double drift = container ? 0 : Drift(*from.history, field);
  return Pairing{
      &from, &to, unlike,
      (container ? kWeightOfContainer - kWeightOfDepth * static_cast<double>(to.steps().size()) : 0) +
          kWeightOfName * names * names - unlike - kWeightOfDrift * drift - kWeightOfFill * fill};
}

bool IsTaken(const std::vector<Finding>& renames, const FieldPath& from, const FieldPath& to) {
  return std::any_of(renames.begin(), renames.end(),
                     [&](const Finding& one) { return one.field->Overlaps(from) || one.to->Overlaps(to); });
}

// For each column that is gone, the new one that stands in its place: between the same two neighbours, which
// have as many between them as before.
std::map<FieldPath, FieldPath> Successors(const std::vector<std::string>& before,
                                          const std::vector<std::string>& now) {
  std::map<FieldPath, FieldPath> successors;
  const std::set<std::string> old_names(before.begin(), before.end());
  const std::set<std::string> new_names(now.begin(), now.end());
  for (auto old_at = before.begin(), new_at = now.begin();;) {
    const auto old_end =
        std::find_if(old_at, before.end(), [&](const auto& name) { return new_names.contains(name); });
    const auto new_end =
        std::find_if(new_at, now.end(), [&](const auto& name) { return old_names.contains(name); });
    for (; old_at != old_end && old_end - old_at == new_end - new_at; ++old_at, ++new_at)
      successors.emplace(FieldPath().Key(*old_at), FieldPath().Key(*new_at));
    if (old_end == before.end() || new_end == now.end()) return successors;
    if (*old_end != *new_end) return {};  // The columns were put in another order.
    std::tie(old_at, new_at) = std::pair(old_end + 1, new_end + 1);
  }
}

void DetectRenames(const FeedCase& c, std::vector<Finding>& found) {
  found = FindRenames(c.memory.fields, c.memory.layout, c.now, OpenRenames(c.changes));
}

// Where rows come again, a column that is gone has left its very values in another.
void DetectMovedValues(const FeedCase& c, std::vector<Finding>& found) {
  if (c.rows == nullptr || !RepeatsRows(c.context.arrives)) return;
  for (const auto& [from, history] : c.memory.fields) {
    if (c.now.Find(from) != nullptr || history.all.absent() != 0 || IsTaken(found, from, from)) continue;
    std::set<uint32_t> old;
    for (const profile::Sample& one : history.all.sample) old.insert(one.hash);
    size_t tried = 0;
    for (const auto& [to, field] : c.now.fields) {
      if (old.size() < kValuesForShape || c.memory.fields.contains(to) || IsTaken(found, from, to) ||
          ++tried > kMostStudiedFields)
        continue;
      std::set<uint32_t> kept;
      std::ranges::copy_if(c.rows->Read(to).hashes, std::inserter(kept, kept.end()),
                           [&](uint32_t hash) { return old.contains(hash); });
      if (const double share = Ratio(kept.size(), old.size()); share >= kMost)
        found.push_back(RenamedField(from, to, c.now, share));
    }
  }
}

const FeedDetectorRegistration kRenamesDetector(FeedGroup::kMoves, 10, DetectRenames);
const FeedDetectorRegistration kMovedValuesDetector(FeedGroup::kMoves, 30, DetectMovedValues);

}  // namespace

Finding RenamedField(const FieldPath& from, const FieldPath& to, const profile::Profile& now,
                     double similarity) {
  const profile::FieldProfile old = now.Of(from);
  const profile::FieldProfile& young = *now.Find(to);
  // Where records have both keys, the one with the value counts.
  const bool both = old.present() + young.present() > old.slots && young.filled() != 0;
  const uint64_t moved = both ? young.filled() : young.present();
  const uint64_t stayed = both ? old.filled() : old.present();
  const bool same_parent = from.Parent() == to.Parent();
  Finding finding{.kind = Kind::kFieldRenamed,
                  .severity = Severity::kBreaking,
                  .field = from,
                  .to = to,
                  .subject = to.str(),
                  .line = now.layout.typed() ? now.Find(to)->FirstLine() : 0,
                  .detail = {.share = Ratio(moved, moved + stayed),
                             .similarity = std::round(similarity * kPercent) / kPercent}};
  return Worded(std::move(finding),
                fmt::format("{} {} {}{}", from.str(), same_parent ? "was renamed to" : "moved to", to.str(),
                            InPart(moved, moved + stayed, "record")),
                from.str(), to.str());
}

double NameLikeness(const FieldPath& a, const FieldPath& b) {
  const std::vector<std::string> left = WordsOf(a.str());
  const std::vector<std::string> right = WordsOf(b.str());
  const auto abbreviates = [](const std::string& x, const std::string& y) {
    return x == y ||
           (std::min(x.size(), y.size()) >= kLettersOfAbbreviation && (x.starts_with(y) || y.starts_with(x)));
  };
  if (Join(left, "") == Join(right, "") ||
      std::equal(left.begin(), left.end(), right.begin(), right.end(), abbreviates))
    return 1;
  if (!a.steps().back().key.empty() && a.steps().back() == b.steps().back()) return kSameLastKey;
  const auto shared = std::count_if(left.begin(), left.end(), [&](const auto& word) {
    return std::count(right.begin(), right.end(), word) != 0;
  });
  return kSameWords * Ratio(shared, std::max(left.size(), right.size()));
}

std::vector<Finding> FindRenames(const FieldHistories& known, const KnownLayout& layout,
                                 const profile::Profile& now, const std::vector<Finding>& open) {
  std::vector<Finding> renames;
  std::vector<const FieldPath*> appeared;
  for (const auto& [path, field] : now.fields) {
    if (!known.contains(path)) appeared.push_back(&path);
  }
  if (appeared.empty()) return renames;
  const std::vector<Vanished> vanished = FindVanished(known, now);
  for (const Finding& before : open) {
    const bool lacking = std::any_of(vanished.begin(), vanished.end(),
                                     [&](const Vanished& one) { return *one.path == *before.field; });
    if (lacking && now.Find(*before.to) != nullptr && !IsTaken(renames, *before.field, *before.to)) {
      renames.push_back(RenamedField(*before.field, *before.to, now, before.detail.similarity.value_or(1)));
    }
  }
  const auto old_leaves = std::count_if(vanished.begin(), vanished.end(), [&](const Vanished& one) {
    return one.sure && one.plain && one.history->all.MainClass() < profile::kArray &&
           !IsTaken(renames, *one.path, *one.path);
  });
  const auto new_leaves = std::count_if(appeared.begin(), appeared.end(), [&](const FieldPath* path) {
    return now.Find(*path)->MainClass() < profile::kArray && !IsTaken(renames, *path, *path);
  });
  const std::map<FieldPath, FieldPath> successors =
      now.layout.typed() ? std::map<FieldPath, FieldPath>() : Successors(layout.columns, now.layout.columns);
  std::vector<Pairing> pairings;
  const bool by_name_only = vanished.size() * appeared.size() > kMostPairs;
  for (const Vanished& from : vanished) {
    const auto successor = successors.find(*from.path);
    for (const FieldPath* to : appeared) {
      const bool in_place = successor != successors.end() && successor->second == *to;
      if (by_name_only && !in_place &&
          ToLower(from.path->steps().back().key) != ToLower(to->steps().back().key))
        continue;
      if (auto pairing = TryPair(known, from, now, *to, from.plain && old_leaves == 1 && new_leaves == 1)) {
        pairing->score += in_place ? kWeightOfPlace : 0;
        pairings.push_back(*pairing);
      }
    }
  }
  std::stable_sort(pairings.begin(), pairings.end(),
                   [](const Pairing& a, const Pairing& b) { return a.score > b.score; });
  for (const Pairing& pairing : pairings) {
    if (IsTaken(renames, *pairing.from->path, *pairing.to)) continue;
    renames.push_back(RenamedField(*pairing.from->path, *pairing.to, now, 1 - pairing.unlikeness));
    if (const auto successor = successors.find(*pairing.from->path); successor != successors.end())
      renames.back().detail.in_its_place = successor->second;
  }
  return renames;
}

}  // namespace weir::detect
