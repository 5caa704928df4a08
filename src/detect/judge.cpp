#include "detect/judge.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/text.h"

namespace weir::detect {
namespace {

constexpr size_t kOptionalKeysOfOmitter = 2;

std::vector<Finding> OpenRenames(const std::vector<TrackedChange>& changes) {
  std::vector<Finding> renames;
  for (const TrackedChange& change : changes) {
    if (change.latest.kind == Kind::kFieldRenamed && !change.from_check && !change.ended)
      renames.push_back(change.latest);
  }
  return renames;
}

profile::Profile RestoreRenamed(const profile::Profile& now, const std::vector<Finding>& renames) {
  profile::Profile restored = now;
  for (const Finding& rename : renames) {
    for (const auto& [path, field] : now.fields) {
      if (!rename.to->Covers(path)) continue;
      restored.fields.erase(path);
      restored.fields[profile::Rebase(path, *rename.to, *rename.field)].Merge(field);
    }
  }
  restored.CountSlots();
  return restored;
}

// The objects whose producer leaves out keys that have no value, and never writes a null.
std::vector<FieldPath> FindOmitters(const FieldHistories& known) {
  std::map<FieldPath, std::pair<size_t, size_t>> optional_and_null;
  for (const auto& [path, history] : known) {
    const bool optional = history.all.absent() * 20 > history.all.slots && !history.latecomer;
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
  constexpr uint64_t kZerosToHold = 20;
  const Kind kind = change.latest.kind;
  // For longer than a weekend.
  const bool stays_away = (kind == Kind::kWentEmpty || kind == Kind::kFieldRemoved) &&
                          change.sightings >= 2 && c.all.missing() == 0;
  if (kind != Kind::kUnitChanged && !stays_away &&
      (kind != Kind::kWentZero || candidate.all.zeros.count + c.now.zeros.count < kZerosToHold))
    return;
  profile::FieldProfile together = candidate.all;
  together.Merge(c.now);
  const std::string key = change.latest.Key();
  // The world does not stay a hundred times larger for three batches in a row.
  const double factor = std::fabs(change.latest.detail.factor.value_or(1));
  bool sure = (factor >= 100 || factor <= 0.01) && change.whole() && change.sightings >= 2;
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
               Unlikeness(candidate->second, c.now) + 0.3 < Unlikeness(c.history, c.now)) {
      found.push_back(change.latest);
    }
  }
}

// Says where the values of a renamed or nested field are now, and drops what the renames explain.
void RelateToRenames(const Memory& memory, const profile::Profile& now, const std::vector<Finding>& renames,
                     std::vector<Finding>& found) {
  std::erase_if(found, [&](const Finding& finding) {
    if (!IsAboutPresence(finding) || renames.empty()) return false;
    bool below = false;
    for (const auto& [path, history] : memory.fields) {
      if (path == *finding.field || !finding.field->Covers(path)) continue;
      below = true;
      if (std::none_of(renames.begin(), renames.end(),
                       [&](const Finding& one) { return one.field->Overlaps(path); }))
        return false;
    }
    return below;
  });
  for (Finding& finding : found) {
    for (const Finding& rename : renames) {
      if (rename.field->Covers(*finding.field))
        finding.to = profile::Rebase(*finding.field, *rename.field, *rename.to);
    }
    const auto history = memory.fields.find(*finding.field);
    if (finding.subject != "nesting" || history == memory.fields.end() || history->second.all.scalars() == 0)
      continue;
    double best = 0.9;
    for (const auto& [path, field] : now.fields) {
      if (path == *finding.field || !finding.field->Covers(path) || field.scalars() == 0) continue;
      const double unlike = Unlikeness(history->second, field) + 0.1 * Drift(history->second, field);
      if (unlike < best) std::tie(best, finding.to) = std::pair(unlike, path);
    }
    if (finding.to) finding.message += "; its values are now at " + finding.to->str();
  }
}

double Correlation(const std::vector<FieldSummary>& a, const std::vector<FieldSummary>& b) {
  const size_t size = std::min(a.size(), b.size());
  double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (size_t i = 1; i <= size; ++i) {
    const double p = MissingRate(a[a.size() - i]).share();
    const double q = MissingRate(b[b.size() - i]).share();
    x += p, y += q, xx += p * p, yy += q * q, xy += p * q;
  }
  const auto n = static_cast<double>(size);
  return Ratio(n * xy - x * y, std::sqrt(std::max((n * xx - x * x) * (n * yy - y * y), 0.0)));
}

// Fields that have always been empty together, as the times of a cancelled trip are, tell of more such
// events when they rise together. That is worth a warning only when it is drastic.
void ExcuseJointEmpties(const std::vector<FieldCase>& cases, std::vector<Finding>& found) {
  for (Finding& finding : found) {
    if (finding.kind != Kind::kNullRateChanged || finding.severity != Severity::kWarning) continue;
    const double rise = finding.detail.observed_rate.value_or(0) - finding.detail.expected_rate.value_or(0);
    const auto self = std::find_if(cases.begin(), cases.end(),
                                   [&](const FieldCase& c) { return c.path == *finding.field; });
    if (rise >= 0.4 || self == cases.end()) continue;
    const bool joint = std::any_of(cases.begin(), cases.end(), [&](const FieldCase& other) {
      const double other_rise =
          Ratio(other.now.missing(), other.now.slots) - Ratio(other.all.missing(), other.all.slots);
      return &other != &*self && other_rise >= 0.7 * rise &&
             Correlation(self->history.recent, other.history.recent) >= 0.6;
    });
    if (joint) finding.severity = Severity::kInfo;
  }
}

}  // namespace

double BarFor(size_t fields, Extent extent) {
  // A stream is judged so often that it needs a far smaller chance each time.
  return std::sqrt(2 * std::log(100.0 * static_cast<double>(std::max<size_t>(fields, 5)))) +
         (extent == Extent::kBatch ? 0.2 : 1.7);
}

Detection JudgeFields(const Memory& memory, const std::vector<TrackedChange>& changes,
                      const profile::Profile& now, const Context& context) {
  Detection detection{.raw = &now};
  if (now.records == 0 || memory.fields.empty()) return detection;
  const std::vector<Finding> renames = DetectRenames(memory.fields, memory.layout, now, OpenRenames(changes));
  if (!renames.empty()) detection.restored = RestoreRenamed(now, renames);

  std::deque<profile::FieldProfile> absent;
  std::vector<FieldCase> cases;
  cases.reserve(memory.fields.size());
  std::optional<std::vector<FieldPath>> omitters;
  std::vector<Finding>& found = detection.found;
  for (const auto& [path, history] : memory.fields) {
    const profile::FieldProfile* field = detection.view().Find(path);
    FieldCase& c = cases.emplace_back(
        path, history, field != nullptr ? *field : absent.emplace_back(detection.view().Of(path)), context);
    if (c.now.absent() != 0 && IsRequired(history)) {
      if (!omitters) omitters = FindOmitters(memory.fields);
      c.omits_keys = std::find(omitters->begin(), omitters->end(), path.Parent()) != omitters->end();
    }
    for (const TrackedChange& change : changes) {
      if (!change.ended && change.latest.field == path) c.unlearned_batches = change.sightings;
    }
    std::vector<Finding> own = JudgeField(c);
    JudgeAgainstCandidates(c, changes, own);
    found.insert(found.end(), own.begin(), own.end());
  }
  const std::vector<Finding> swaps = DetectSwaps(cases, found);
  for (const Finding& swap : swaps) {
    std::erase_if(found, [&](const Finding& one) {
      return one.field == swap.field && one.kind != Kind::kShapeChanged;
    });
  }
  found.insert(found.end(), swaps.begin(), swaps.end());
  ExcuseJointEmpties(cases, found);
  RelateToRenames(memory, now, renames, found);
  found.insert(found.begin(), renames.begin(), renames.end());
  for (Finding& added : DetectAdditions(memory.fields, now, found)) found.push_back(std::move(added));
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
