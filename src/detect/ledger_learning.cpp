// The half of the ledger that changes the memory.

#include <algorithm>

#include "detect/ledger.h"

namespace weir::detect {
namespace {

constexpr uint64_t kBatchesToAdopt = 14;
constexpr Duration kTimeToAdopt = std::chrono::days(13);
constexpr uint64_t kRecordsForSnapshot = 100;  // Of a stream.
constexpr size_t kMostPastRenames = 100;

bool MakesSnapshot(const Verdict& verdict, const Occasion& occasion) {
  // A backfill of several days is no example of one.
  if (occasion.scope != nullptr && !occasion.context.usual_volume) return false;
  return !occasion.batch.stream || verdict.raw->records >= kRecordsForSnapshot;
}

void Teach(FieldHistory& history, const profile::FieldProfile& field, const Snapshot* summary,
           const Verdict& verdict, const Occasion& occasion) {
  if (!MakesSnapshot(verdict, occasion)) {
    history.LearnCounts(field);
  } else if (!history.Has(occasion.context.at.sequence) || occasion.batch.stream) {
    Snapshot snapshot = summary != nullptr ? *summary : Summarize(field);
    snapshot.at = occasion.context.at;
    history.Learn(field, std::move(snapshot));
  }
}

bool IsStatistical(Kind kind) {
  return kind == Kind::kNullRateChanged || kind == Kind::kDistributionChanged ||
         kind == Kind::kCardinalityChanged || kind == Kind::kVolumeChanged || kind == Kind::kValuesChanged ||
         kind == Kind::kSizeChanged || kind == Kind::kDuplicates;
}

}  // namespace

void Ledger::Learn(const Verdict& verdict, const Occasion& occasion) {
  // In history that nobody will mend, a few unreadable records are no reason to ignore the rest.
  Change* withheld = nullptr;
  for (Change& change : changes) {
    if (!change.shown) continue;
    change.sightings += MakesSnapshot(verdict, occasion) || verdict.series == kHourSeries ? 1 : 0;
    if (change.breaking() && !change.latest.field && !occasion.learning) withheld = &change;
  }
  LearnBatch(verdict, occasion);
  if (verdict.raw->records == 0) return;

  std::vector<const FieldPath*> paths;
  for (const auto& entry : memory.fields) paths.push_back(&entry.first);
  for (const auto& entry : verdict.view().fields) {
    if (!memory.fields.contains(entry.first)) paths.push_back(&entry.first);
  }
  for (const FieldPath* path : paths) {
    if (occasion.Concerns(*path)) LearnField(*path, verdict, occasion, withheld);
  }
  LearnRows(verdict, occasion);
  for (Change& change : changes) {
    if (!change.shown || change.watched || change.latest.kind != Kind::kFieldRenamed) continue;
    for (const auto& [path, field] : verdict.raw->fields) {
      if (change.Freezes(path) && !memory.fields.contains(path))
        Teach(change.candidate[path], field, nullptr, verdict, occasion);
    }
    for (const auto& [path, history] : memory.fields) {
      if (change.Freezes(path))
        Teach(change.candidate[path], verdict.raw->Of(path), nullptr, verdict, occasion);
    }
  }
}

void Ledger::LearnField(const FieldPath& path, const Verdict& verdict, const Occasion& occasion,
                        Change* withheld) {
  const profile::FieldProfile* there = verdict.view().Find(path);
  const profile::FieldProfile absent = there == nullptr ? verdict.view().Of(path) : profile::FieldProfile();
  const profile::FieldProfile& field = there != nullptr ? *there : absent;
  if (field.slots == 0) return;
  const auto summary = verdict.summaries.find(path);
  const auto teach = [&](FieldHistory& history) {
    Teach(history, field, summary != verdict.summaries.end() ? &summary->second : nullptr, verdict, occasion);
  };
  // Of several changes in a row on its values, or on its presence, the latest is how the field is now.
  bool frozen = false;
  std::array<Change*, 2> owners{};
  for (Change& change : changes) {
    if (!change.Freezes(path)) continue;
    frozen = true;
    if (change.shown && (change.watched || change.latest.kind != Kind::kFieldRenamed))
      owners[IsAboutPresence(change.latest) ? 1 : 0] = &change;
  }
  for (Change* owner : owners) {
    if (owner != nullptr) teach(owner->candidate[path]);
  }
  if (frozen) return;
  const auto [history, added] = (withheld != nullptr ? withheld->candidate : memory.fields).try_emplace(path);
  if (added) history->second.latecomer = memory.records != 0;
  teach(history->second);
}

// While a breaking change is open no field learns rows, or the others would leave its last ones behind.
void Ledger::LearnRows(const Verdict& verdict, const Occasion& occasion) {
  const auto open = [](const Change& change) { return change.breaking() && !change.ended; };
  if (occasion.scope != nullptr || std::ranges::any_of(changes, open)) return;
  const auto batch = static_cast<uint32_t>(verdict.raw->digest + memory.batches);
  for (const auto& [path, field] : verdict.raw->fields) {
    const auto known = memory.fields.find(path);
    const auto freezes = [&](const Change& change) { return change.Freezes(path); };
    if (known == memory.fields.end() || path.repeats() || std::ranges::any_of(changes, freezes)) continue;
    known->second.LearnRows(field, batch);
  }
}

void Ledger::LearnBatch(const Verdict& verdict, const Occasion& occasion) {
  bool sound_layout = !occasion.batch.stream && occasion.context.extent == Extent::kBatch &&
                      (occasion.scope == nullptr || occasion.scope->whole_batch);
  bool sound_batch = verdict.batch.has_value();
  for (Change& change : changes) {
    if (!change.shown || change.latest.field || change.watched) continue;
    if (change.latest.kind == Kind::kLayoutChanged) {
      change.candidate_layout.Learn(verdict.raw->layout);
      sound_layout = false;
      if (!change.breaking() || occasion.learning) continue;
    }
    if (change.latest.kind == Kind::kUnreadable) {
      sound_layout = sound_layout && verdict.raw->records != 0;
      if (verdict.raw->unreadable * 10 < verdict.raw->records && (!change.breaking() || occasion.learning))
        continue;
    } else if (verdict.batch && change.series == verdict.series) {
      change.candidate_batches.Add(*verdict.batch);
    }
    sound_batch = sound_batch && change.series != verdict.series;
  }
  if (sound_layout) memory.layout.Learn(verdict.raw->layout);
  if (sound_batch) memory.series[verdict.series].Add(*verdict.batch);
}

void Ledger::AdoptLasting(const Occasion& occasion) {
  const Moment& now = occasion.context.at;
  std::vector<Finding> lasting;
  for (const Change& change : changes) {
    if (change.ended || change.watched || NeverArrived(change.latest) ||
        (change.breaking() && !occasion.learning))
      continue;
    const Kind kind = change.latest.kind;
    const bool structural =
        kind == Kind::kFieldRemoved || kind == Kind::kFieldRenamed || kind == Kind::kFieldAdded;
    const bool at_once =
        occasion.learning && (kind == Kind::kUnreadable ||
                              (structural && change.breaking() && change.latest.detail.ShareOrAll() == 1));
    const bool by_count = occasion.learning && (!now.dated || occasion.context.extent != Extent::kBatch);
    if (!at_once &&
        (change.sightings < kBatchesToAdopt || (!by_count && now.time - change.began < kTimeToAdopt)))
      continue;
    lasting.push_back(change.first);
    if (kind != Kind::kFieldRenamed || change.latest.ended) continue;
    if (renames_.size() == kMostPastRenames) renames_.erase(renames_.begin());
    renames_.push_back({*change.latest.field, *change.latest.to, memory.batches});
  }
  Accept(lasting);
}

void Ledger::Accept(const std::vector<Finding>& findings) {
  std::vector<Change> accepted;
  for (const Finding& finding : findings) {
    const auto at = std::find_if(changes.begin(), changes.end(),
                                 [key = finding.Key()](const Change& one) { return one.first.Key() == key; });
    if (at == changes.end()) continue;
    accepted.push_back(std::move(*at));
    changes.erase(at);
  }
  // A rename moves a history, so it comes after the changes to that history.
  std::stable_partition(accepted.begin(), accepted.end(),
                        [](const Change& one) { return one.latest.kind != Kind::kFieldRenamed; });
  std::vector<FieldPath> touched;
  for (const Change& change : changes) {
    if (change.latest.field && !change.ended) touched.push_back(*change.latest.field);
  }
  for (Change& change : accepted) {
    const std::optional<FieldPath> field = change.latest.field;
    Adopt(std::move(change), std::none_of(touched.begin(), touched.end(), [&](const FieldPath& one) {
            return field && field->Overlaps(one);
          }));
    if (field) touched.push_back(*field);
  }
}

void Ledger::Absorb(Change& change, bool odd) {
  for (const auto& [path, history] : change.candidate) {
    const auto [known, added] = memory.fields.try_emplace(path);
    known->second.latecomer = known->second.latecomer || added;
    known->second.Absorb(history, odd);
  }
  for (BatchSnapshot& snapshot : change.candidate_batches.recent) {
    snapshot.odd = odd;
    memory.series[change.series].Add(std::move(snapshot));
  }
}

// `alone` says that no other change concerns the same field.
void Ledger::Adopt(Change change, bool alone) {
  const Finding& finding = change.latest;
  if (NeverArrived(finding)) {
    memory.gone.push_back(*finding.field);
  } else if (finding.kind == Kind::kFieldRenamed && !change.watched) {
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
    if (change.ended || change.watched || change.candidate.empty() || moves_on ||
        !(replaces || lasted || finding.subject == "respelt")) {
      Absorb(change, false);
      return;
    }
    if (finding.subject == "nesting") memory.Erase(*finding.field);
    for (auto& [path, history] : change.candidate) memory.fields[path] = std::move(history);
  }
}

void Ledger::AdoptRename(Change& change, bool alone) {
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
  for (Change& other : changes) {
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
