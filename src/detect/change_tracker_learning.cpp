// The half of ChangeTracker that changes the memory.

#include <algorithm>

#include "detect/change_tracker.h"

namespace weir::detect {
namespace {

constexpr size_t kMostPastRenames = 100;

bool MakesSummary(const Detection& detection, const InspectionTask& task) {
  // A backfill of several days is no example of one, and neither is a holiday.
  if ((task.scope != nullptr && !task.context.usual_volume) || task.context.is_excused()) return false;
  return !task.batch.stream || detection.raw->records >= kValuesForRule;
}

void Teach(FieldHistory& history, const profile::FieldProfile& field, const FieldSummary* ready,
           const Detection& detection, const InspectionTask& task) {
  if (!MakesSummary(detection, task)) {
    history.LearnCounts(field);
  } else if (!history.Has(task.context.at.sequence) || task.batch.stream) {
    FieldSummary summary = ready != nullptr ? *ready : Summarize(field);
    summary.at = task.context.at;
    history.Learn(field, std::move(summary));
  }
}

bool IsStatistical(Kind kind) {
  return kind == Kind::kNullRateChanged || kind == Kind::kDistributionChanged ||
         kind == Kind::kCardinalityChanged || kind == Kind::kVolumeChanged || kind == Kind::kValuesChanged ||
         kind == Kind::kSizeChanged || kind == Kind::kDuplicates;
}

Finding NoticeOfAdoption(const TrackedChange& change, const BatchRef& batch) {
  Finding notice = change.first;
  notice.subject += notice.subject.empty() ? "adopted" : " adopted";
  notice.detail.adopted = true;
  notice.batch = batch.name;
  notice.sequence = batch.sequence;
  notice.line = 0;
  notice.message = fmt::format("a change that has lasted since {} is taken for normal from now on: {}",
                               change.first.batch, change.first.message);
  return notice;
}

}  // namespace

void ChangeTracker::Learn(const Detection& detection, const InspectionTask& task) {
  // In history that nobody will mend, a few unreadable records are no reason to ignore the rest.
  TrackedChange* withheld = nullptr;
  for (TrackedChange& change : changes) {
    if (!change.shown) continue;
    change.sightings += MakesSummary(detection, task) || detection.series == kHourSeries ? 1 : 0;
    if (change.breaking() && !change.latest.field && !task.learning) withheld = &change;
  }
  LearnBatch(detection, task);
  if (detection.raw->records == 0) return;

  std::vector<const FieldPath*> paths;
  for (const auto& entry : memory.fields) paths.push_back(&entry.first);
  for (const auto& entry : detection.view().fields) {
    if (!memory.fields.contains(entry.first)) paths.push_back(&entry.first);
  }
  for (const FieldPath* path : paths) {
    if (task.Concerns(*path)) LearnField(*path, detection, task, withheld);
  }
  LearnKnowledge(detection, task);
  LearnRows(detection, task);
  for (TrackedChange& change : changes) {
    if (!change.shown || change.from_check || change.latest.kind != Kind::kFieldRenamed) continue;
    for (const auto& [path, field] : detection.raw->fields) {
      if (change.Freezes(path) && !memory.fields.contains(path))
        Teach(change.candidate[path], field, nullptr, detection, task);
    }
    for (const auto& [path, history] : memory.fields) {
      if (change.Freezes(path))
        Teach(change.candidate[path], detection.raw->Of(path), nullptr, detection, task);
    }
  }
}

void ChangeTracker::LearnField(const FieldPath& path, const Detection& detection, const InspectionTask& task,
                               TrackedChange* withheld) {
  const profile::FieldProfile* there = detection.view().Find(path);
  const profile::FieldProfile absent = there == nullptr ? detection.view().Of(path) : profile::FieldProfile();
  const profile::FieldProfile& field = there != nullptr ? *there : absent;
  if (field.slots == 0) return;
  const auto summary = detection.summaries.find(path);
  const auto teach = [&](FieldHistory& history) {
    Teach(history, field, summary != detection.summaries.end() ? &summary->second : nullptr, detection, task);
  };
  // Of several changes in a row on its values, or on its presence, the latest is how the field is now.
  bool frozen = false;
  std::array<TrackedChange*, 2> owners{};
  for (TrackedChange& change : changes) {
    if (!change.Freezes(path)) continue;
    frozen = true;
    if (change.shown && (change.from_check || change.latest.kind != Kind::kFieldRenamed))
      owners[IsAboutPresence(change.latest) ? 1 : 0] = &change;
  }
  for (TrackedChange* owner : owners) {
    if (owner != nullptr) teach(owner->candidate[path]);
  }
  if (frozen) return;
  const auto [history, added] = (withheld != nullptr ? withheld->candidate : memory.fields).try_emplace(path);
  if (added) history->second.latecomer = memory.records != 0;
  teach(history->second);
}

void ChangeTracker::LearnKnowledge(const Detection& detection, const InspectionTask& task) {
  const auto is_open = [](const TrackedChange& change) { return change.breaking() && !change.ended; };
  const auto of_batch = [&](const TrackedChange& change) {
    return is_open(change) && change.shown && !change.latest.field;
  };
  if (!detection.rows || detection.raw->records == 0 || task.scope != nullptr ||
      std::ranges::any_of(changes, of_batch))
    return;
  const auto in_doubt = [&](const FieldPath& path) {
    return std::ranges::any_of(changes, [&](const TrackedChange& change) { return change.Freezes(path); });
  };
  memory.knowledge.Learn(
      {*detection.rows, memory.fields, in_doubt, task.context.at, std::ranges::any_of(changes, is_open)},
      task.context.extent == Extent::kBatch);
}

void ChangeTracker::LearnSurroundings(const profile::Profile& surroundings, const InspectionTask& task) {
  const bool in_doubt = std::ranges::any_of(changes, [](const TrackedChange& change) {
    return change.shown && change.latest.kind == Kind::kLayoutChanged;
  });
  if (task.scope != nullptr || task.context.extent != Extent::kBatch || in_doubt) return;
  LearnWithoutTexts(memory.knowledge.surroundings, surroundings, task.context.at,
                    [](const FieldPath&) { return false; });
}

// While a breaking change is open no field learns rows, or the others would leave its last ones behind.
void ChangeTracker::LearnRows(const Detection& detection, const InspectionTask& task) {
  const auto open = [](const TrackedChange& change) { return change.breaking() && !change.ended; };
  if (task.scope != nullptr || std::ranges::any_of(changes, open)) return;
  const auto batch = static_cast<uint32_t>(detection.raw->digest + memory.batches);
  for (const auto& [path, field] : detection.raw->fields) {
    const auto known = memory.fields.find(path);
    const auto freezes = [&](const TrackedChange& change) { return change.Freezes(path); };
    if (known == memory.fields.end() || path.repeats() || std::ranges::any_of(changes, freezes)) continue;
    known->second.LearnRows(field, batch);
  }
}

void ChangeTracker::LearnBatch(const Detection& detection, const InspectionTask& task) {
  bool sound_layout = !task.batch.stream && task.context.extent == Extent::kBatch &&
                      (task.scope == nullptr || task.scope->whole_batch);
  bool sound_batch = detection.batch.has_value();
  for (TrackedChange& change : changes) {
    if (!change.shown || change.latest.field || change.from_check) continue;
    if (change.latest.kind == Kind::kLayoutChanged) {
      change.candidate_layout.Learn(detection.raw->layout);
      sound_layout = false;
      if (!change.breaking() || task.learning) continue;
    }
    if (change.latest.kind == Kind::kUnreadable) {
      sound_layout = sound_layout && detection.raw->records != 0;
      if (Ratio(detection.raw->unreadable, detection.raw->records + detection.raw->unreadable) < kSome &&
          (!change.breaking() || task.learning))
        continue;
    } else if (detection.batch && change.series == detection.series) {
      change.candidate_batches.Add(*detection.batch);
    }
    sound_batch = sound_batch && change.series != detection.series;
  }
  if (sound_layout) memory.layout.Learn(detection.raw->layout);
  if (sound_batch) memory.series[detection.series].Add(*detection.batch);
}

std::vector<Finding> ChangeTracker::AdoptLasting(const InspectionTask& task) {
  const Moment& now = task.context.at;
  std::vector<Finding> lasting;
  std::vector<Finding> notices;
  for (const TrackedChange& change : changes) {
    if (change.ended || change.from_check || NeverArrived(change.latest) ||
        (change.breaking() && !task.learning))
      continue;
    const Kind kind = change.latest.kind;
    const bool structural =
        kind == Kind::kFieldRemoved || kind == Kind::kFieldRenamed || kind == Kind::kFieldAdded;
    const bool at_once =
        task.learning && (kind == Kind::kUnreadable || (structural && !task.near_end && change.breaking() &&
                                                        change.latest.detail.ShareOrAll() == 1));
    const bool by_count = task.learning && (!now.dated || task.context.extent != Extent::kBatch);
    if (!at_once &&
        (change.sightings < kBatchesToAdopt || (!by_count && now.time - change.began < kTimeToAdopt)))
      continue;
    lasting.push_back(change.first);
    if (!task.learning && change.first.severity == Severity::kWarning)
      notices.push_back(NoticeOfAdoption(change, task.batch));
    if (kind != Kind::kFieldRenamed || change.latest.ended) continue;
    if (renames_.size() == kMostPastRenames) renames_.erase(renames_.begin());
    renames_.push_back({*change.latest.field, *change.latest.to, memory.batches});
  }
  Accept(lasting);
  return notices;
}

void ChangeTracker::Accept(const std::vector<Finding>& findings) {
  std::vector<TrackedChange> accepted;
  for (const Finding& finding : findings) {
    const auto at =
        std::find_if(changes.begin(), changes.end(),
                     [key = finding.Key()](const TrackedChange& one) { return one.first.Key() == key; });
    if (at == changes.end()) continue;
    accepted.push_back(std::move(*at));
    changes.erase(at);
  }
  // A rename moves a history, so it comes after the changes to that history.
  std::stable_partition(accepted.begin(), accepted.end(),
                        [](const TrackedChange& one) { return one.latest.kind != Kind::kFieldRenamed; });
  std::vector<FieldPath> touched;
  for (const TrackedChange& change : changes) {
    if (change.latest.field && !change.ended) touched.push_back(*change.latest.field);
  }
  for (TrackedChange& change : accepted) {
    const std::optional<FieldPath> field = change.latest.field;
    Adopt(std::move(change), std::none_of(touched.begin(), touched.end(), [&](const FieldPath& one) {
            return field && field->Overlaps(one);
          }));
    if (field) touched.push_back(*field);
  }
}

void ChangeTracker::Widen(const std::vector<Finding>& findings) {
  // An ended change only ever widens what is normal.
  for (TrackedChange& change : changes) {
    const auto is_it = [&](const Finding& finding) { return finding.Key() == change.first.Key(); };
    if (change.latest.kind != Kind::kLayoutChanged && std::ranges::any_of(findings, is_it))
      change.ended = true;
  }
  Accept(findings);
}

void ChangeTracker::Absorb(TrackedChange& change, bool odd) {
  for (const auto& [path, history] : change.candidate) {
    const auto [known, added] = memory.fields.try_emplace(path);
    known->second.latecomer = known->second.latecomer || added;
    known->second.Absorb(history, odd);
    if (!odd || change.latest.subject == kCreep) known->second.anchor.reset();
  }
  for (BatchSummary& summary : change.candidate_batches.recent) {
    summary.odd = odd;
    memory.series[change.series].Add(std::move(summary));
  }
}

// `alone` says that no other change concerns the same field.
void ChangeTracker::Adopt(TrackedChange change, bool alone) {
  const Finding& finding = change.latest;
  memory.FollowSensitiveValues(change.first);
  if (finding.kind == Kind::kLayoutChanged) memory.knowledge.surroundings.clear();
  if (finding.field && !change.from_check &&
      (change.breaking() || !IsStatistical(finding.kind) || finding.subject == kWithinType))
    memory.knowledge.Forget(*finding.field);
  if (NeverArrived(finding)) {
    memory.gone.push_back(*finding.field);
  } else if (finding.kind == Kind::kFieldRenamed && !change.from_check) {
    AdoptRename(change, alone);
  } else if (finding.kind == Kind::kFieldRemoved && !change.ended && change.breaking()) {
    memory.Erase(*finding.field);
    if (std::find(memory.gone.begin(), memory.gone.end(), *finding.field) == memory.gone.end())
      memory.gone.push_back(*finding.field);
  } else if (!finding.field) {
    if (finding.kind == Kind::kLayoutChanged && !change.ended && !change.candidate_layout.sides.empty())
      memory.layout = change.candidate_layout;
    if (!change.ended && IsStatistical(finding.kind) && change.sightings >= 2 * kBatchesToLearn)
      memory.series[change.series].recent.clear();
    Absorb(change, false);
  } else {
    // One odd day that was accepted widens the normal. A new format, or a level that has lasted, replaces it.
    const bool replaces = change.whole() && !IsStatistical(finding.kind);
    const bool lasted = change.sightings >= 2 * kBatchesToLearn;
    // A field of one value that has moved on, such as a month's name, may do so again.
    const auto known = memory.fields.find(*finding.field);
    const bool moves_on = finding.kind == Kind::kValuesChanged && known != memory.fields.end() &&
                          known->second.all.values.size() == 1;
    if (change.ended || change.from_check || change.candidate.empty() || moves_on ||
        !(replaces || lasted || finding.subject == "respelt")) {
      Absorb(change, false);
      return;
    }
    for (auto& [path, history] : change.candidate) {
      const auto old = memory.fields.find(path);
      if (old != memory.fields.end() && old->second.all.missing() == 0 && history.all.missing() == 0)
        history.filled_before = old->second.all.slots + old->second.filled_before;
    }
    if (finding.subject == "nesting") memory.Erase(*finding.field);
    for (auto& [path, history] : change.candidate) memory.fields[path] = std::move(history);
  }
}

void ChangeTracker::AdoptRename(TrackedChange& change, bool alone) {
  const FieldPath from = *change.latest.field;
  const FieldPath to = *change.latest.to;
  const auto old_path = change.candidate.find(from);
  const bool mixed = old_path != change.candidate.end() && old_path->second.all.present() != 0;
  // While some producers use the old name and some the new, either may be absent.
  if (change.ended || change.latest.detail.ShareOrAll() < 1) {
    Absorb(change, false);
    return;
  }
  memory.Move(from, to);
  memory.gone.push_back(from);
  std::erase_if(change.candidate, [&](const auto& entry) { return !to.Covers(entry.first); });
  if (alone && !mixed) Absorb(change, false);
  for (TrackedChange& other : changes) {
    if (!other.latest.field || !from.Covers(*other.latest.field)) continue;
    other.latest.field = profile::Rebase(*other.latest.field, from, to);
    other.latest.to.reset();
    FieldHistories moved;
    for (auto& [path, history] : other.candidate)
      moved[from.Covers(path) ? profile::Rebase(path, from, to) : path] = std::move(history);
    other.candidate = std::move(moved);
  }
}

}  // namespace weir::detect
