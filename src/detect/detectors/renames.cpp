#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

// The most Unlikeness that a pair may have: by values alone, and when it is the only one possible.
constexpr double kAlikeValues = 0.04;
constexpr double kAlikeEnough = 0.4;
// Among alike columns, the place outweighs the luck of their values, but not their names.
constexpr double kWeightOfPlace = 0.15;
constexpr size_t kMostPairs = 250000;

struct Vanished {
  const FieldPath* path = nullptr;
  const FieldHistory* history = nullptr;
  double lost = 0;     // How many of its occurrences are missing.
  bool plain = false;  // It was always there, or is not there at all.
  bool sure = false;   // More than chance would take from an optional field.
};

struct Pairing {
  const Vanished* from = nullptr;
  const FieldPath* to = nullptr;
  double unlikeness = 0;
  double score = 0;
};

// The words of a path, whether symbols or capitals part them.
std::vector<std::string> WordsOf(std::string_view path) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < path.size(); ++i) {
    const char c = path[i];
    const bool upper = c >= 'A' && c <= 'Z';
    const bool part = upper || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c < 0;
    if (!words.back().empty() && (!part || (upper && path[i - 1] >= 'a'))) words.emplace_back();
    if (part) words.back() += upper ? static_cast<char>(c | 0x20) : c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

size_t Repetitions(const FieldPath& path) {
  return std::count_if(path.steps().begin(), path.steps().end(),
                       [](const auto& step) { return step.kind != FieldPath::Step::Kind::kKey; });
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
    one.sure = one.lost > 0 && (rate == 1 || slots * Divergence(present / slots, rate) > 6);
    const auto parent = std::find_if(vanished.rbegin(), vanished.rend(), [&](const Vanished& v) {
      return v.path->steps().size() + 1 == path.steps().size() && v.path->Covers(path);
    });
    if (parent != vanished.rend()) {
      one.lost += parent->lost * Ratio(history.all.present(), parent->history->all.present());
      one.sure = one.sure || parent->sure;
    }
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
    unlike = {unlike.hits + weight * (there != nullptr ? 0.3 * Unlikeness(at->second, *there) : 1),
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
  const double found = field.present();
  if (names < 1 &&
      std::fabs(found - from.lost) >
          0.35 * std::max(found, from.lost) + (from.history->all.absent() != 0 ? 2 * std::sqrt(found) : 0))
    return std::nullopt;
  if (names < 1 && !from.sure) return std::nullopt;

  double unlike = container ? UnlikeContent(known, *from.path, now, to) : Unlikeness(*from.history, field);
  // A new unit often comes with a name that says so: ts_ms, amount_cents.
  const bool akin = only_pair ? names >= 0.3 : to.str().starts_with(from.path->str());
  if (unlike > kAlikeValues && akin && DetectUnit(FieldCase(*from.path, *from.history, field, {})))
    unlike = kAlikeValues;
  const double fill = std::fabs(Ratio(field.filled(), found) -
                                Ratio(from.history->all.filled(), from.history->all.present()));
  const bool by_name = names == 1 ? !container || unlike < kAlikeEnough
                                  : names >= 0.9 && unlike < 2 * kAlikeEnough && !container;
  if (!by_name && unlike > (only_pair || container ? kAlikeEnough : kAlikeValues)) return std::nullopt;
  const double drift = container ? 0 : Drift(*from.history, field);
  return Pairing{&from, &to, unlike,
                 (container ? 10 - 0.01 * static_cast<double>(to.steps().size()) : 0) + 0.6 * names * names -
                     unlike - 0.5 * drift - 0.3 * fill};
}

Finding RenamedField(const FieldPath& from, const FieldPath& to, const profile::Profile& now,
                     double similarity) {
  const uint64_t moved = now.Find(to)->present();
  const uint64_t stayed = now.Find(from) != nullptr ? now.Find(from)->present() : 0;
  const bool same_parent = from.Parent() == to.Parent();
  Finding finding{
      .kind = Kind::kFieldRenamed,
      .severity = Severity::kBreaking,
      .field = from,
      .to = to,
      .subject = to.str(),
      .line = now.layout.typed() ? now.Find(to)->FirstLine() : 0,
      .detail = {.share = Ratio(moved, moved + stayed), .similarity = std::round(similarity * 100) / 100}};
  return Worded(std::move(finding),
                fmt::format("{} {} {}{}", from.str(), same_parent ? "was renamed to" : "moved to", to.str(),
                            InPart(moved, moved + stayed, "record")),
                from.str(), to.str());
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

}  // namespace

double NameLikeness(const FieldPath& a, const FieldPath& b) {
  const std::vector<std::string> left = WordsOf(a.str());
  const std::vector<std::string> right = WordsOf(b.str());
  const auto abbreviates = [](const std::string& x, const std::string& y) {
    return x == y || (std::min(x.size(), y.size()) >= 3 && (x.starts_with(y) || y.starts_with(x)));
  };
  if (Join(left, "") == Join(right, "") ||
      std::equal(left.begin(), left.end(), right.begin(), right.end(), abbreviates))
    return 1;
  if (!a.steps().back().key.empty() && a.steps().back() == b.steps().back()) return 0.9;
  const auto shared = std::count_if(left.begin(), left.end(), [&](const auto& word) {
    return std::count(right.begin(), right.end(), word) != 0;
  });
  return 0.8 * Ratio(shared, std::max(left.size(), right.size()));
}

std::vector<Finding> DetectRenames(const FieldHistories& known, const KnownLayout& layout,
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
