#include "detect/change_tracker.h"

#include <algorithm>

#include "base/text.h"
#include "detect/origin.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

constexpr size_t kMostEndedChanges = 64;

// Whether `finding` is the open change in another guise, as a removal is in a piece of one record.
bool IsGuiseOf(const Finding& finding, const TrackedChange& change, Extent extent) {
  const Finding& open = change.latest;
  if (change.from_check || !finding.field || finding.field != open.field ||
      finding.severity > change.first.severity)
    return false;
  if (!IsAboutPresence(finding) || !IsAboutPresence(open)) return false;
  if (IsAboutEmptiness(finding)) return IsAboutEmptiness(open) || finding.kind != Kind::kWentEmpty;
  return !IsAboutEmptiness(open) && (extent != Extent::kBatch || finding.kind == Kind::kShapeChanged);
}

// How many records could have shown the change.
uint64_t Evidence(const TrackedChange& change, const Detection& detection) {
  const Finding& finding = change.latest;
  const profile::Profile& now = detection.view();
  if (change.from_check) return now.records;
  if (!finding.field) {
    const bool judged =
        finding.kind == Kind::kUnreadable || finding.kind == Kind::kStale ||
        (finding.kind == Kind::kLayoutChanged ? !now.layout.empty
                                              : detection.batch && detection.series == change.series);
    return judged ? std::max<uint64_t>(now.records, 1) : 0;
  }
  const profile::FieldProfile* field = now.Find(*finding.field);
  if (field == nullptr) return finding.kind == Kind::kFieldAdded ? now.records : 0;
  if (finding.kind == Kind::kFieldRenamed || finding.kind == Kind::kFieldRemoved) return field->present();
  if (finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale)
    return field->filled() != 0 ? field->slots : 0;
  return IsAboutPresence(finding) ? field->slots : field->filled();
}

bool HasBeenQuietEnough(const TrackedChange& change, const InspectionTask& task) {
  if (change.quiet == 0) return false;
  const Kind kind = change.latest.kind;
  if (NeverArrived(change.latest) ||
      (!change.latest.field && (kind == Kind::kStale || kind == Kind::kVolumeChanged)))
    return true;
  const double expected = static_cast<double>(change.quiet) * change.latest.detail.ShareOrAll();
  if (task.batch.stream)
    return change.quiet >= 2 * kWindowRecords || (change.breaking() && change.quiet >= kWindowRecords);
  return expected >= kSeveral || change.quiet * 2 >= change.first_size;
}

// Whether a change that came and went is part of how the feed behaves, such as a weekend.
bool IsHabit(const TrackedChange& change, bool learning) {
  const Kind kind = change.latest.kind;
  if (change.from_check || kind == Kind::kUnitChanged || kind == Kind::kFieldsSwapped ||
      kind == Kind::kTimeShifted)
    return false;
  // Where batches come by the hour, a working day or a weekend is many of them.
  const std::vector<Volume>& volumes = change.candidate_batches.volumes;
  if (kind == Kind::kVolumeChanged && !change.breaking() && !volumes.empty() &&
      volumes.back().time - volumes.front().time < std::chrono::days(kBatchesOfHabit))
    return true;
  if (!change.breaking())
    return change.sightings <= (IsAboutEmptiness(change.latest) ? kBatchesOfEmptyHabit : kBatchesOfHabit);
  if (!learning) return false;
  if (change.latest.detail.repeats) return true;
  if (IsAboutEmptiness(change.latest)) return change.sightings <= kBatchesOfEmptyHabit;
  return kind != Kind::kFieldRenamed && change.sightings <= 2 && (!change.whole() || kind == Kind::kStuck);
}

Finding EndOf(const TrackedChange& change, const BatchRef& batch, bool field_has_another) {
  Finding end = change.first;
  // After an adopted rename the field has its new name.
  if (end.field != change.latest.field) end.to = change.latest.field;
  end.severity = Severity::kInfo;
  end.ended = true;
  end.batch = batch.name;
  end.sequence = batch.sequence;
  end.line = 0;
  end.observed = "no sign of the change in " + Count(static_cast<int64_t>(change.quiet), "record");
  const std::string name = end.field ? change.latest.field->str() : "the feed";
  const std::string start = change.first.batch.empty() ? "the change" : change.first.batch;
  if (NeverArrived(end)) {
    end.message = name + " has arrived, or is no longer named in the configuration";
  } else if (field_has_another) {
    end.message = fmt::format("one change of {} has ended, and it still has another", name);
  } else if (end.kind == Kind::kStale && !end.field) {
    end.message = "the feed has started again";
  } else {
    end.message = fmt::format("{} is as it was before {}", name, start);
  }
  return end;
}

void TrackPartition(std::vector<TrackedChange>& changes, const Detection& detection,
                    const InspectionTask& task, Inspection& inspection) {
  for (TrackedChange& change : changes) {
    if (change.ended || !task.Concerns(change.latest)) continue;
    if (change.shown || Evidence(change, detection) != 0) std::erase(change.partitions, task.batch.partition);
    if (!change.shown) continue;
    if (change.latest.field || change.latest.kind == Kind::kUnreadable || change.from_check)
      change.partitions.push_back(task.batch.partition);
    inspection.shown.emplace_back(change.first.Key(), change.latest);
  }
}

}  // namespace

bool InspectionTask::Concerns(const FieldPath& path) const {
  if (scope == nullptr || scope->whole_batch) return true;
  return std::any_of(scope->fields.begin(), scope->fields.end(),
                     [&](const FieldPath& one) { return one.Overlaps(path); });
}

bool InspectionTask::Concerns(const Finding& finding) const {
  if (scope == nullptr || scope->whole_batch) return true;
  const std::vector<FieldPath> fields = finding.Fields();
  return std::any_of(fields.begin(), fields.end(), [&](const FieldPath& one) { return Concerns(one); });
}

TrackedChange* ChangeTracker::FindOpen(const Finding& finding, Extent extent) {
  const std::string key = finding.Key();
  TrackedChange* guise = nullptr;
  for (TrackedChange& change : changes) {
    if (change.ended) continue;
    if (change.latest.Key() == key) return &change;
    if (IsGuiseOf(finding, change, extent)) guise = &change;
  }
  return guise;
}

void ChangeTracker::Track(std::vector<Sighting> sightings, const Detection& detection,
                          const InspectionTask& task, Inspection& inspection) {
  for (TrackedChange& change : changes) change.shown = false;
  for (Sighting& sighting : sightings) {
    if (task.Concerns(sighting.finding)) Report(std::move(sighting), detection, task, inspection);
  }
  if (task.batch.partition >= 0) TrackPartition(changes, detection, task, inspection);
  EndQuiet(detection, task, inspection);
}

void ChangeTracker::Report(Sighting sighting, const Detection& detection, const InspectionTask& task,
                           Inspection& inspection) {
  Finding& finding = sighting.finding;
  TrackedChange* change = FindOpen(finding, task.context.extent);
  if (sighting.passing && change == nullptr) {
    memory.FollowSensitiveValues(finding);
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
    const bool begun_midway = task.context.extent == Extent::kWindow && change->sightings == 1;
    if ((!was_whole && change->whole() && task.context.extent != Extent::kPiece) || begun_midway)
      change->candidate.clear();
    Finding& ongoing = inspection.ongoing.emplace_back(change->first);
    if (finding.kind == Kind::kUnreadable) ongoing = std::move(finding);
    return;
  }
  // What is read again lies behind batches that the history has from later on.
  if (task.scope == nullptr) TraceBack(finding, *this, detection);
  if (change == nullptr) {
    std::erase_if(changes,
                  [&](const TrackedChange& old) { return old.ended && old.first.Key() == finding.Key(); });
    change = &changes.emplace_back();
    change->from_check = sighting.from_check;
    change->series = detection.series;
    change->first_size = detection.raw->records;
    change->began = task.context.at.time;
  }
  change->first = change->latest = finding;
  change->shown = true;
  change->quiet = 0;
  const bool undoes_rename = finding.kind == Kind::kFieldRenamed && task.learning &&
                             std::any_of(renames_.begin(), renames_.end(), [&](const PastRename& past) {
                               return past.from == *finding.to && past.to == *finding.field &&
                                      memory.batches - past.batch <= kBatchesToAdopt;
                             });
  if (undoes_rename) {
    std::erase_if(renames_, [&](const PastRename& past) { return past.to == *finding.field; });
    change->latest.ended = finding.ended = true;
    finding.severity = Severity::kInfo;
    finding.message += ", as it was before";
  }
  inspection.findings.push_back(std::move(finding));
}

void ChangeTracker::EndQuiet(const Detection& detection, const InspectionTask& task, Inspection& inspection) {
  std::vector<std::string> done;
  for (TrackedChange& change : changes) {
    if (change.shown || change.ended || !task.Concerns(change.latest)) continue;
    // An old batch that is read again says nothing about whether a later change goes on.
    if (task.scope != nullptr && task.batch.sequence <= change.first.sequence) continue;
    // A partition that lags still has the old records, which say nothing about the others' new ones.
    if (task.batch.partition >= 0 && !change.partitions.empty()) continue;
    change.quiet += Evidence(change, detection);
    if (!HasBeenQuietEnough(change, task)) continue;
    const bool superseded = std::any_of(changes.begin(), changes.end(), [&](const TrackedChange& other) {
      return other.shown && !other.from_check && !change.from_check &&
             other.latest.field == change.latest.field &&
             (other.latest.field ? IsAboutPresence(other.latest) == IsAboutPresence(change.latest)
                                 : other.latest.kind == change.latest.kind);
    });
    const auto is_beside = [&](const TrackedChange& other) {
      return &other != &change && other.shown && change.latest.field &&
             other.latest.field == change.latest.field;
    };
    // A field that was empty and is now all zeros has not recovered.
    const auto follows = [&](const TrackedChange& other) {
      return is_beside(other) && !other.from_check && other.first.severity >= change.first.severity &&
             &other > &change;
    };
    if (!superseded && !change.from_check && std::ranges::any_of(changes, follows)) {
      change.quiet = 0;
      continue;
    }
    change.ended = true;
    const bool standing_note = change.from_check && change.first.severity == Severity::kInfo;
    if (!superseded && !standing_note)
      inspection.findings.push_back(EndOf(change, task.batch, std::ranges::any_of(changes, is_beside)));
    if (!superseded && IsHabit(change, task.learning)) Absorb(change, true);
    // A breaking change is kept, so that accepting it can still teach what it looked like.
    if (!change.breaking() || task.learning) done.push_back(change.first.Key());
  }
  auto surplus =
      std::count_if(changes.begin(), changes.end(), [](const TrackedChange& one) { return one.ended; }) -
      static_cast<ptrdiff_t>(kMostEndedChanges);
  std::erase_if(changes, [&](const TrackedChange& change) {
    return change.ended &&
           (surplus-- > 0 || std::find(done.begin(), done.end(), change.first.Key()) != done.end());
  });
}

void ChangeTracker::Dismiss(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    std::erase_if(changes,
                  [key = finding.Key()](const TrackedChange& change) { return change.first.Key() == key; });
  }
}

std::vector<Finding> ChangeTracker::Open() const {
  std::vector<Finding> open;
  for (const TrackedChange& change : changes) {
    if (!change.ended) open.push_back(change.first);
  }
  return open;
}

void ChangeTracker::PastRename::Transfer(profile::Serializer& serializer) {
  serializer(1, from);
  serializer(2, to);
  serializer(3, batch);
}

void ChangeTracker::Transfer(profile::Serializer& serializer) {
  serializer(1, memory);
  serializer(2, changes);
  serializer(3, renames_);
}

}  // namespace weir::detect
