#include "detect/judge.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/text.h"

namespace weir::detect {
namespace {

profile::Profile RestoreRenamed(const profile::Profile& now, const std::vector<Finding>& renames) {
  profile::Profile restored = now;
  for (const Finding& rename : renames) {
    for (const auto& [path, field] : now.fields) {
      if (!rename.to->Covers(path)) continue;
      restored.fields.erase(path);
      restored.fields[profile::Rebase(path, *rename.to, *rename.field)].Merge(field);
    }
  }
  // An old key that stayed on as a null, or a new one that came early, is no empty value.
  for (const Finding& rename : renames) {
    const auto at = restored.fields.find(*rename.field);
    if (at == restored.fields.end()) continue;
    uint64_t surplus = at->second.present() - std::min(at->second.present(), now.Of(*rename.field).slots);
    for (const profile::Class empty : {profile::kNull, profile::kEmpty}) {
      const uint64_t dropped = std::min(surplus, at->second.count(empty));
      at->second.classes[empty].count -= dropped;
      surplus -= dropped;
    }
    if (at->second.present() == at->second.filled()) at->second.missing_tail = {};
  }
  restored.CountSlots();
  return restored;
}

// The objects whose producer leaves out keys that have no value, and never writes a null.
std::vector<FieldPath> FindOmitters(const FieldHistories& known) {
  std::map<FieldPath, std::pair<size_t, size_t>> optional_and_null;
  for (const auto& [path, history] : known) {
    const bool optional = Ratio(history.all.absent(), history.all.slots) > kFew && !history.latecomer;
    if (!optional && history.all.count(profile::kNull) == 0) continue;
    auto& counts = optional_and_null[path.Parent()];
    counts.first += optional ? 1 : 0;
    counts.second += history.all.count(profile::kNull);
  }
  std::vector<FieldPath> omitters;
  for (const auto& [path, counts] : optional_and_null) {
    if (counts.first >= kOptionalKeysOfOmitter && counts.second == 0) omitters.push_back(path);
  }
  return omitters;
}

bool HasKey(const std::vector<Finding>& findings, const std::string& key) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& one) { return one.Key() == key; });
}

// A warning that rested on too few values becomes a hold when the batches that show it add up to enough.
void Escalate(const FieldCase& c, const TrackedChange& change, const FieldHistory& candidate,
              std::vector<Finding>& found) {
  const Kind kind = change.latest.kind;
  // For longer than a weekend.
  const bool stays_away = (kind == Kind::kWentEmpty || kind == Kind::kFieldRemoved) &&
                          change.sightings >= 2 && c.all.missing() == 0;
  if (kind != Kind::kUnitChanged && !stays_away &&
      (kind != Kind::kWentZero || candidate.all.zeros.count + c.now.zeros.count < kValuesForShape))
    return;
  profile::FieldProfile together = candidate.all;
  together.Merge(c.now);
  const std::string key = change.latest.Key();
  // The world does not stay a hundred times larger for three batches in a row.
  const double factor = std::fabs(change.latest.detail.factor.value_or(1));
  bool sure = std::max(factor, 1 / factor) >= kFactorBeyondWorld && change.whole() && change.sightings >= 2;
  for (const Finding& finding : JudgeField(FieldCase(c.path, c.history, together, c.context))) {
    sure = sure || (finding.severity == Severity::kBreaking && finding.Key() == key);
  }
  for (Finding& one : found) {
    if (sure && one.Key() == key) one.severity = Severity::kBreaking;
  }
}

// Holds a field against the candidates of its open changes, oldest first.
void JudgeAgainstCandidates(const FieldCase& c, const std::vector<TrackedChange>& changes,
                            std::vector<Finding>& found) {
  for (const TrackedChange& change : changes) {
    if (change.ended || change.from_check || change.latest.field != c.path ||
        change.latest.kind == Kind::kFieldRenamed)
      continue;
    const auto candidate = change.candidate.find(c.path);
    if (candidate == change.candidate.end()) continue;
    const bool presence = IsAboutPresence(change.latest);
    const auto rival = std::find_if(found.begin(), found.end(),
                                    [&](const Finding& one) { return IsAboutPresence(one) == presence; });
    const bool shown = HasKey(found, change.latest.Key());
    if (shown && !change.breaking()) Escalate(c, change, candidate->second, found);
    const std::vector<Finding> further = JudgeField(FieldCase(c.path, candidate->second, c.now, c.context));
    if (shown) {
      for (const Finding& finding : further) {
        const bool news = finding.severity == Severity::kBreaking && finding.kind != change.latest.kind &&
                          !IsAboutPresence(finding);
        if (news && !presence && change.breaking() && !HasKey(found, finding.Key())) found.push_back(finding);
      }
      continue;
    }
    if (presence || !further.empty() || c.now.scalars() == 0) continue;
    // As the frozen history ages, one change may come to look like another, or be too faint for a small
    // batch.
    const bool same_change = rival != found.end() && rival->kind != change.latest.kind &&
                             !change.breaking() &&
                             (rival->severity != Severity::kBreaking || rival->kind == Kind::kUnitChanged);
    if (same_change) {
      *rival = change.latest;
    } else if (rival == found.end() && change.breaking() && change.whole() &&
               Unlikeness(candidate->second, c.now) + kUnlikeItself < Unlikeness(c.history, c.now)) {
      found.push_back(change.latest);
    }
  }
}

}  // namespace

double BarFor(size_t fields, Extent extent) {
  return std::sqrt(2 * std::log(kBatchesPerFalseWarning *
                                static_cast<double>(std::max(fields, kFewestFieldsInBudget)))) +
         (extent == Extent::kBatch ? kSurpriseForTests : kSurpriseForStreams);
}

Detection JudgeFields(const Memory& memory, const std::vector<TrackedChange>& changes,
                      const profile::Profile& now, const Context& context) {
  Detection detection{.raw = &now};
  if (now.sample) detection.rows = std::make_shared<const RowTable>(now);
  if (now.records == 0 || memory.fields.empty()) return detection;
  std::vector<Finding>& found = detection.found;
  FeedCase feed{memory, changes, context, now, detection.rows.get()};
  JudgeFeed(FeedGroup::kMoves, feed, found);
  if (!found.empty()) detection.restored = RestoreRenamed(now, found);

  std::deque<profile::FieldProfile> absent;
  std::vector<FieldCase> cases;
  cases.reserve(memory.fields.size());
  std::optional<std::vector<FieldPath>> omitters;
  for (const auto& [path, history] : memory.fields) {
    const profile::FieldProfile* field = detection.view().Find(path);
    FieldCase& c = cases.emplace_back(
        path, history, field != nullptr ? *field : absent.emplace_back(detection.view().Of(path)), context);
    if (c.now.absent() != 0 && IsRequired(history)) {
      if (!omitters) omitters = FindOmitters(memory.fields);
      c.omits_keys = std::find(omitters->begin(), omitters->end(), path.Parent()) != omitters->end();
    }
    if (const auto items =
            c.now.count(profile::kArray) != 0 ? memory.fields.find(path.Items()) : memory.fields.end();
        items != memory.fields.end())
      c.items = &items->second;
    for (const TrackedChange& change : changes) {
      if (!change.ended && change.latest.field == path && change.whole())
        c.unlearned_batches = change.sightings;
    }
    std::vector<Finding> own = JudgeField(c);
    JudgeAgainstCandidates(c, changes, own);
    found.insert(found.end(), own.begin(), own.end());
  }
  feed.fields = cases;
  JudgeFeed(FeedGroup::kFields, feed, found);
  for (const FieldCase& c : cases) {
    if (c.summarized()) detection.summaries.emplace_hint(detection.summaries.end(), c.path, c.summary());
  }
  return detection;
}

Detection RestoreOpenRenames(const std::vector<TrackedChange>& changes, const profile::Profile& now) {
  const std::vector<Finding> renames = OpenRenames(changes);
  return {.raw = &now,
          .restored = renames.empty() ? std::nullopt : std::optional(RestoreRenamed(now, renames))};
}

std::vector<Finding> FindNeverArrived(const Memory& memory, const profile::Profile& now,
                                      const std::vector<FieldPath>& named) {
  std::vector<Finding> found;
  for (const FieldPath& path : named) {
    if (path.is_root() || memory.fields.contains(path) || now.fields.contains(path)) continue;
    const auto holds = [&](const auto& entry) { return path.Covers(entry.first); };
    if (std::any_of(memory.fields.begin(), memory.fields.end(), holds) ||
        std::any_of(now.fields.begin(), now.fields.end(), holds))
      continue;
    if (std::any_of(memory.gone.begin(), memory.gone.end(),
                    [&](const FieldPath& one) { return one.Covers(path); }))
      continue;
    std::vector<std::string> names;
    names.reserve(now.fields.size());
    for (const auto& entry : now.fields) names.push_back(entry.first.str());
    const std::string nearest = Nearest(path.str(), names);
    found.push_back(
        Worded({.kind = Kind::kFieldRemoved,
                .severity = Severity::kWarning,
                .field = path,
                .subject = "never arrived",
                .detail = {.never_arrived = true}},
               fmt::format("{} is named in the configuration, but no record has ever had it{}", path.str(),
                           nearest.empty() ? "" : "; the nearest field is " + nearest),
               "present", "never seen"));
  }
  return found;
}

}  // namespace weir::detect
