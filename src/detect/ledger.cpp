#include "detect/ledger.h"

#include <algorithm>

#include "profile/archive.h"

namespace weir::detect {
namespace {

constexpr uint64_t kQuietStreamRecords = 500;
constexpr size_t kMostEndedChanges = 64;
constexpr uint64_t kBatchesToUndoRename = 14;

bool IsAboutEmptiness(const Finding& finding) {
  return finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale ||
         finding.kind == Kind::kNullRateChanged;
}

// Whether `finding` is the open change in another guise, as a removal is in a piece of one record.
bool IsGuiseOf(const Finding& finding, const Change& change, Extent extent) {
  const Finding& open = change.latest;
  if (change.watched || !finding.field || finding.field != open.field ||
      finding.severity > change.first.severity)
    return false;
  if (!IsAboutPresence(finding) || !IsAboutPresence(open)) return false;
  if (IsAboutEmptiness(finding)) return IsAboutEmptiness(open) || finding.kind != Kind::kWentEmpty;
  return !IsAboutEmptiness(open) && (extent != Extent::kBatch || finding.kind == Kind::kShapeChanged);
}

// How many records could have shown the change.
uint64_t Evidence(const Change& change, const Verdict& verdict) {
  const Finding& finding = change.latest;
  const profile::Profile& now = verdict.view();
  if (change.watched) return now.records;
  if (!finding.field) {
    const bool judged =
        finding.kind == Kind::kUnreadable || finding.kind == Kind::kStale ||
        (finding.kind == Kind::kLayoutChanged ? !now.layout.empty
                                              : verdict.batch && verdict.series == change.series);
    return judged ? std::max<uint64_t>(now.records, 1) : 0;
  }
  const profile::FieldProfile* field = now.Find(*finding.field);
  if (field == nullptr) return finding.kind == Kind::kFieldAdded ? now.records : 0;
  if (finding.kind == Kind::kFieldRenamed || finding.kind == Kind::kFieldRemoved) return field->present();
  if (finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale)
    return field->filled() != 0 ? field->slots : 0;
  return IsAboutPresence(finding) ? field->slots : field->filled();
}

bool HasBeenQuietEnough(const Change& change, const Occasion& occasion) {
  if (change.quiet == 0) return false;
  const Kind kind = change.latest.kind;
  if (NeverArrived(change.latest) ||
      (!change.latest.field && (kind == Kind::kStale || kind == Kind::kVolumeChanged)))
    return true;
  const double expected = static_cast<double>(change.quiet) * change.latest.detail.ShareOrAll();
  if (occasion.batch.stream)
    return change.quiet >= 2 * kQuietStreamRecords ||
           (change.breaking() && change.quiet >= kQuietStreamRecords);
  return expected >= 3 || change.quiet * 2 >= change.first_size;
}

// Whether a change that came and went is part of how the feed behaves, such as a weekend.
bool IsHabit(const Change& change, bool learning) {
  const Kind kind = change.latest.kind;
  if (change.watched || kind == Kind::kUnitChanged || kind == Kind::kFieldsSwapped) return false;
  if (!change.breaking()) return change.sightings <= (IsAboutEmptiness(change.latest) ? 6 : 3);
  if (!learning) return false;
  if (IsAboutEmptiness(change.latest)) return change.sightings <= 6;
  return kind != Kind::kFieldRenamed && change.sightings <= 2 && (!change.whole() || kind == Kind::kStuck);
}

Finding EndOf(const Change& change, const BatchRef& batch) {
  Finding end = change.first;
  // After an adopted rename the field has its new name.
  if (end.field != change.latest.field) end.to = change.latest.field;
  end.severity = Severity::kInfo;
  end.ended = true;
  end.batch = batch.name;
  end.sequence = batch.sequence;
  end.line = 0;
  end.observed = end.expected;
  const std::string name = end.field ? change.latest.field->str() : "the feed";
  if (NeverArrived(end)) {
    end.message = name + " has arrived";
  } else if (end.kind == Kind::kStale && !end.field) {
    end.message = "the feed has started again";
  } else {
    end.message = fmt::format("{} is as it was before {}", name, change.first.batch);
  }
  return end;
}

void TrackPartition(std::vector<Change>& changes, const Verdict& verdict, const Occasion& occasion,
                    Inspection& inspection) {
  for (Change& change : changes) {
    if (change.ended || !occasion.Concerns(change.latest)) continue;
    if (change.shown || Evidence(change, verdict) != 0)
      std::erase(change.partitions, occasion.batch.partition);
    if (!change.shown) continue;
    if (change.latest.field || change.latest.kind == Kind::kUnreadable || change.watched)
      change.partitions.push_back(occasion.batch.partition);
    inspection.shown.emplace_back(change.first.Key(), change.latest);
  }
}

}  // namespace

bool Occasion::Concerns(const FieldPath& path) const {
  if (scope == nullptr || scope->whole_batch) return true;
  return std::any_of(scope->fields.begin(), scope->fields.end(),
                     [&](const FieldPath& one) { return one.Overlaps(path); });
}

bool Occasion::Concerns(const Finding& finding) const {
  if (scope == nullptr || scope->whole_batch) return true;
  const std::vector<FieldPath> fields = finding.Fields();
  return std::any_of(fields.begin(), fields.end(), [&](const FieldPath& one) { return Concerns(one); });
}

Change* Ledger::FindOpen(const Finding& finding, Extent extent) {
  const std::string key = finding.Key();
  Change* guise = nullptr;
  for (Change& change : changes) {
    if (change.ended) continue;
    if (change.latest.Key() == key) return &change;
    if (IsGuiseOf(finding, change, extent)) guise = &change;
  }
  return guise;
}

void Ledger::Track(std::vector<Sighting> sightings, const Verdict& verdict, const Occasion& occasion,
                   Inspection& inspection) {
  for (Change& change : changes) change.shown = false;
  for (Sighting& sighting : sightings) {
    if (occasion.Concerns(sighting.finding)) Report(std::move(sighting), verdict, occasion, inspection);
  }
  if (occasion.batch.partition >= 0) TrackPartition(changes, verdict, occasion, inspection);
  EndQuiet(verdict, occasion, inspection);
}

void Ledger::Report(Sighting sighting, const Verdict& verdict, const Occasion& occasion,
                    Inspection& inspection) {
  Finding& finding = sighting.finding;
  Change* change = FindOpen(finding, occasion.context.extent);
  if (sighting.passing && change == nullptr) {
    inspection.findings.push_back(std::move(finding));
    return;
  }
  if (change != nullptr && change->shown) return;
  if (change != nullptr && finding.severity <= change->first.severity) {
    const bool was_whole = change->whole();
    change->latest = finding;
    change->shown = true;
    change->quiet = 0;
    // What came before was a mix of old and new, and is not the new normal.
    const bool begun_midway = occasion.context.extent == Extent::kWindow && change->sightings == 1;
    if ((!was_whole && change->whole() && occasion.context.extent != Extent::kPiece) || begun_midway)
      change->candidate.clear();
    Finding& ongoing = inspection.ongoing.emplace_back(change->first);
    if (finding.kind == Kind::kUnreadable) ongoing = std::move(finding);
    return;
  }
  if (change == nullptr) {
    std::erase_if(changes, [&](const Change& old) { return old.ended && old.first.Key() == finding.Key(); });
    change = &changes.emplace_back();
    change->watched = sighting.watched;
    change->series = verdict.series;
    change->first_size = verdict.raw->records;
    change->began = occasion.context.at.time;
  }
  // In a stream, a warning that has become certain began where it was first suspected.
  if (occasion.batch.stream && change->first.sequence && change->first.sequence < finding.sequence &&
      change->first.kind == finding.kind) {
    std::tie(finding.batch, finding.sequence, finding.line) =
        std::tie(change->first.batch, change->first.sequence, change->first.line);
  }
  change->first = change->latest = finding;
  change->shown = true;
  change->quiet = 0;
  const bool undoes_rename = finding.kind == Kind::kFieldRenamed && occasion.learning &&
                             std::any_of(renames_.begin(), renames_.end(), [&](const PastRename& past) {
                               return past.from == *finding.to && past.to == *finding.field &&
                                      memory.batches - past.batch <= kBatchesToUndoRename;
                             });
  if (undoes_rename) {
    std::erase_if(renames_, [&](const PastRename& past) { return past.to == *finding.field; });
    change->latest.ended = finding.ended = true;
    finding.severity = Severity::kInfo;
    finding.message += ", as it was before";
  }
  inspection.findings.push_back(std::move(finding));
}

void Ledger::EndQuiet(const Verdict& verdict, const Occasion& occasion, Inspection& inspection) {
  std::vector<std::string> done;
  for (Change& change : changes) {
    if (change.shown || change.ended || !occasion.Concerns(change.latest)) continue;
    // An old batch that is read again says nothing about whether a later change goes on.
    if (occasion.scope != nullptr && occasion.batch.sequence <= change.first.sequence) continue;
    // A partition that lags still has the old records, which say nothing about the others' new ones.
    if (occasion.batch.partition >= 0 && !change.partitions.empty()) continue;
    change.quiet += Evidence(change, verdict);
    if (!HasBeenQuietEnough(change, occasion)) continue;
    const bool superseded = std::any_of(changes.begin(), changes.end(), [&](const Change& other) {
      return other.shown && !other.watched && !change.watched && other.latest.field == change.latest.field &&
             (other.latest.field ? IsAboutPresence(other.latest) == IsAboutPresence(change.latest)
                                 : other.latest.kind == change.latest.kind);
    });
    change.ended = true;
    const bool standing_note = change.watched && change.first.severity == Severity::kInfo;
    if (!superseded && !standing_note) inspection.findings.push_back(EndOf(change, occasion.batch));
    if (!superseded && IsHabit(change, occasion.learning)) Absorb(change, true);
    // A breaking change is kept, so that accepting it can still teach what it looked like.
    if (!change.breaking() || occasion.learning) done.push_back(change.first.Key());
  }
  auto surplus = std::count_if(changes.begin(), changes.end(), [](const Change& one) { return one.ended; }) -
                 static_cast<ptrdiff_t>(kMostEndedChanges);
  std::erase_if(changes, [&](const Change& change) {
    return change.ended &&
           (surplus-- > 0 || std::find(done.begin(), done.end(), change.first.Key()) != done.end());
  });
}

void Ledger::Dismiss(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    std::erase_if(changes, [key = finding.Key()](const Change& change) { return change.first.Key() == key; });
  }
}

std::vector<Finding> Ledger::Open() const {
  std::vector<Finding> open;
  for (const Change& change : changes) {
    if (!change.ended) open.push_back(change.first);
  }
  return open;
}

void Ledger::PastRename::Transfer(profile::Archive& archive) {
  archive(1, from);
  archive(2, to);
  archive(3, batch);
}

void Ledger::Transfer(profile::Archive& archive) {
  archive(1, memory);
  archive(2, changes);
  archive(3, renames_);
}

}  // namespace weir::detect
