#include "detect/baseline.h"

#include <algorithm>
#include <cmath>

#include "detect/cadence.h"
#include "detect/checks/checks.h"
#include "detect/description.h"
#include "detect/feed_checks.h"
#include "detect/masking.h"
#include "detect/measurer.h"
#include "detect/packing.h"
#include "detect/privacy.h"
#include "detect/stream.h"
#include "detect/tolerance.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

Extent ExtentOf(const BatchRef& batch) { return batch.stream ? Extent::kPiece : Extent::kBatch; }

// The time of the batch's latest records, passing over a few that claim to be later still.
std::optional<Time> TimeOfRecords(const profile::Profile& profile,
                                  const std::optional<FieldPath>& time_field) {
  const profile::FieldProfile* field = time_field ? profile.Find(*time_field) : nullptr;
  const std::optional<ClockSummary> clock = field != nullptr ? SummarizeClock(*field) : std::nullopt;
  if (!clock || !profile::EpochExponent(clock->last)) return std::nullopt;
  return Time(std::chrono::round<Duration>(std::chrono::duration<double>(clock->last)));
}

// A detector's finding on the same field has the measurements, if it is as sure.
void AddKnown(const Finding& known, std::vector<Finding>& found) {
  const auto same = std::ranges::find_if(found, [&](const Finding& one) {
    return one.field == known.field &&
           (one.Key() == known.Key() || (one.field && one.severity >= known.severity));
  });
  if (same == found.end()) {
    found.push_back(known);
  } else {
    same->severity = known.severity;
    same->message = known.message;
  }
}

// What a holiday or a peak may cause. It takes no rows out of a snapshot.
bool IsExcusable(const Finding& finding) {
  const bool of_amount = finding.kind == Kind::kVolumeChanged || finding.kind == Kind::kCardinalityChanged ||
                         finding.kind == Kind::kDistributionChanged;
  const bool lacks_values = finding.kind == Kind::kValuesChanged && finding.detail.gone_values &&
                            finding.detail.new_values.value_or(std::vector<std::string>()).empty();
  return ((of_amount || lacks_values) && finding.severity != Severity::kBreaking) ||
         finding.kind == Kind::kStale || finding.kind == Kind::kSegmentMissing;
}

void ExcuseIfDue(Sighting& sighting, const Detection& detection, const Context& context) {
  Finding& finding = sighting.finding;
  // A stream's volume is that of the period before.
  const bool of_period = detection.batch && !finding.field && !sighting.from_check;
  if (!sighting.excusable || !(of_period ? detection.batch->excused : context.is_excused())) return;
  finding.severity = Severity::kInfo;
  finding.detail.excused = true;
  finding.message += "; the calendar excuses this day";
  sighting.passing = true;
}

}  // namespace

struct Baseline::State {
  Options options;
  std::vector<FieldPath> named;  // By products, rules and metrics.
  std::vector<std::unique_ptr<Check>> checks;
  ChangeTracker tracker;
  Stream stream{options.excused};
  Cadence cadence;
  Tolerance tolerance;
  std::optional<Measurer> measurer;

  Masking masking() const { return {options.sensitive, tracker.memory}; }

  std::optional<Duration> Every() const { return options.every ? options.every : cadence.Usual(); }

  // Long enough for the next few records to come.
  Duration Patience() const {
    return options.patience.value_or(std::clamp<Duration>(
        kGapsOfPatience * Every().value_or(Duration::zero()), kLeastPatience, kMostPatience));
  }

  void Transfer(profile::Serializer& serializer) {
    std::string saved_checks;
    if (!serializer.reading()) {
      Json saved = Json::Object();
      for (const auto& check : checks) saved.Set(check->name(), check->Save());
      saved_checks = saved.Dump();
    }
    serializer(1, tracker);
    serializer(2, stream);
    serializer(3, cadence);
    serializer(4, tolerance.lately.hits);
    serializer(5, tolerance.lately.total);
    serializer(6, saved_checks);
    if (!serializer.reading()) return;
    const Json saved = Json::Parse(saved_checks);
    for (const auto& check : checks) {
      if (!saved[check->name()].is_null()) check->Load(saved[check->name()]);
    }
  }

  Assumptions Assume() const {
    Assumptions now{.maps = tracker.memory.maps, .extras = tracker.memory.knowledge.ToMeasure()};
    if (options.tolerate > 0) now.strays.emplace(tracker.memory.fields);
    return now;
  }

  std::vector<Sighting> SightAll(std::vector<Finding>& detected, const profile::Profile& now,
                                 const InspectionTask& task, bool with_checks);
  Inspection Judge(Measurement measurement, InspectionTask task);
  bool Admit(Measurement& measurement, const InspectionTask& task);
  Detection JudgeFile(const profile::Profile& now, InspectionTask& task) const;
  void JudgeAsWhole(const Measurement& measurement, bool tolerated, const InspectionTask& task,
                    Detection& detection) const;
  Sighting Sight(Finding finding, const BatchRef& batch, bool from_check) const;
};

Detection Baseline::State::JudgeFile(const profile::Profile& now, InspectionTask& task) const {
  const Series series = task.context.extent == Extent::kBatch ? kFileSeries : kWindowSeries;
  const BatchHistory& past = tracker.memory.series[series];
  BatchSummary summary = Summarize(now, series == kFileSeries ? task.batch.name : "", task.context.at, past);
  if (RepeatsRows(task.context.arrives))
    summary.changed = static_cast<float>(tracker.memory.knowledge.arrival.CountChanged(now).value_or(0));
  const bool seen_before = std::any_of(past.recent.begin(), past.recent.end(), [&](const BatchSummary& one) {
    return task.scope != nullptr ? one.at.sequence == summary.at.sequence || one.at.time == summary.at.time
                                 : one.name == summary.name && one.digest == summary.digest;
  });
  std::vector<Finding> whole =
      task.batch.stream ? std::vector<Finding>() : JudgeBatch({past, summary, series, task.context});
  const bool ordinary = std::none_of(whole.begin(), whole.end(),
                                     [](const Finding& one) { return one.kind != Kind::kSizeChanged; });
  // A resend may cover several days, and has rows of the batches that it replaces.
  if (task.scope != nullptr || seen_before)
    std::erase_if(whole, [](const Finding& one) { return one.subject != "within"; });
  const bool backfill =
      task.scope != nullptr && !past.recent.empty() &&
      static_cast<double>(now.records) > kVolumeOfBackfill * static_cast<double>(past.recent.back().records);
  task.context.usual_volume = ordinary && !backfill;

  Detection detection = JudgeFields(tracker.memory, tracker.changes, now, task.context);
  const bool copies =
      std::any_of(whole.begin(), whole.end(), [](const Finding& one) { return one.subject == "within"; });
  if (copies || backfill)
    std::erase_if(detection.found, [](const Finding& one) { return one.kind == Kind::kCardinalityChanged; });
  // A change to its fields says more than that records grew, or that none of their values moved.
  const bool explained = !detection.found.empty();
  for (Finding& finding : whole) {
    if ((finding.kind != Kind::kSizeChanged && finding.kind != Kind::kStale) || !explained)
      detection.found.push_back(std::move(finding));
  }
  detection.series = series;
  const bool resent = task.scope != nullptr && task.scope->whole_batch &&
                      (task.context.usual_volume || copies) && !task.batch.stream;
  if (!seen_before && (task.scope == nullptr || resent)) detection.batch = summary;
  return detection;
}

void Baseline::State::JudgeAsWhole(const Measurement& measurement, bool tolerated, const InspectionTask& task,
                                   Detection& detection) const {
  const profile::Profile& now = measurement.profile;
  if (!measurement.strays.empty()) detection.found.push_back(StraysSetAside(measurement.strays));
  JudgeFeed(FeedGroup::kWhole,
            {.memory = tracker.memory,
             .changes = tracker.changes,
             .context = task.context,
             .now = now,
             .surroundings = measurement.surroundings ? &*measurement.surroundings : nullptr,
             .batch = task.batch.name,
             .tolerated = tolerated},
            detection.found);
  if (now.records == 0 || (task.batch.stream && tracker.memory.records < kValuesForRule)) return;
  for (Finding& finding : FindNeverArrived(tracker.memory, now, named))
    detection.found.push_back(std::move(finding));
}

Sighting Baseline::State::Sight(Finding finding, const BatchRef& batch, bool from_check) const {
  if (finding.batch.empty() || (!batch.stream && !from_check))
    std::tie(finding.batch, finding.sequence) = std::tie(batch.name, batch.sequence);
  const bool excusable = IsExcusable(finding);
  const bool slight = finding.severity == Severity::kInfo || finding.kind == Kind::kFieldAdded;
  if (finding.subject != "strays" && !(slight && finding.kind == Kind::kUnreadable))
    finding.severity = options.severity.For(finding);
  if (finding.detail.breaks_loaders) {
    Finding raised = finding;
    raised.severity = Severity::kBreaking;
    finding.detail.breaks_loaders = options.severity.For(raised) == Severity::kBreaking;
  }
  const bool passing = !from_check && slight && finding.severity != Severity::kBreaking;
  return {std::move(finding), from_check, passing, excusable};
}

// Adds to a measurement what depends on the batch's place in the feed, and gives the checks their part of it.
// Returns whether its strays and unreadable records are tolerated.
bool Baseline::State::Admit(Measurement& measurement, const InspectionTask& task) {
  const BatchRef& batch = task.batch;
  profile::Profile& now = measurement.profile;
  now.unreadable += batch.unreadable_count;
  for (const Stray& stray : batch.unreadable) {
    if (now.problems.size() < profile::kMaxProblems) now.problems.push_back({stray.line, stray.reason});
  }
  if (batch.stream && task.scope == nullptr) {
    now.ShiftLines(stream.lines());
    measurement.stray_profile.ShiftLines(stream.lines());
    measurement.last_line += stream.lines();
  }
  auto observation = measurement.observations.begin();
  for (const auto& check : checks) {
    check->TakeLayout(now.layout);
    if (check->reads_records() && observation != measurement.observations.end())
      check->Take(batch, **observation++);
  }
  Tolerance unspent = tolerance;
  return Tolerate(measurement, batch.stream, task.scope == nullptr ? tolerance : unspent);
}

// The detectors' findings and then the checks', each without sensitive values.
std::vector<Sighting> Baseline::State::SightAll(std::vector<Finding>& detected, const profile::Profile& now,
                                                const InspectionTask& task, bool with_checks) {
  std::vector<Sighting> sightings;
  std::vector<Finding> found;
  found.reserve(detected.size());
  const std::vector<FieldPath> hosts = masking().FindHosts(tracker.changes, now, detected);
  for (Finding& finding : detected) {
    NoteCommonValues(finding, tracker.memory.fields, now);
    masking().Hide(finding, hosts);
    found.push_back(sightings.emplace_back(Sight(std::move(finding), task.batch, false)).finding);
  }
  for (const auto& check : checks) {
    if (check->reads_records() && !with_checks) continue;
    for (Finding& finding : check->Judge(task.context.at.time, found)) {
      masking().Hide(finding, hosts);
      sightings.push_back(Sight(std::move(finding), task.batch, true));
    }
  }
  return sightings;
}

Inspection Baseline::State::Judge(Measurement measurement, InspectionTask task) {
  const bool tolerated = Admit(measurement, task);
  const bool with_checks = !measurement.observations.empty();
  const BatchRef& batch = task.batch;
  profile::Profile& now = measurement.profile;
  const bool piece = batch.stream && task.scope == nullptr;
  if (!piece) stream.Flush(tracker);
  tracker.memory.AlignMaps(now);
  masking().Redact(now);
  const std::optional<Time> date = batch.date ? batch.date : TimeOfRecords(now, options.time);
  task.context.at = {date.value_or(batch.arrived), batch.sequence,
                     date && task.context.extent == Extent::kBatch,
                     batch.stream && !task.learning ? batch.arrived : batch.date};
  if (measurement.envelope) tracker.memory.knowledge.envelope = measurement.envelope;
  task.context.arrives = tracker.memory.knowledge.arrives();
  task.context.excused = &options.excused;
  task.context.columnar = now.layout.columnar();
  task.context.bar = BarFor(tracker.memory.fields.size(), task.context.extent);
  Inspection inspection{.time = task.context.at.time,
                        .records = now.records + now.deletions + measurement.strays.size(),
                        .unreadable = now.unreadable};

  const Duration period = std::max<Duration>(options.every.value_or(Duration::zero()), std::chrono::hours(1));
  Detection detection{.raw = &now};
  if (MaybeFinding lost = DetectLostHeader(tracker.memory.fields, tracker.memory.layout, now.layout)) {
    now = {};
    now.layout.empty = true;
    detection.found = {std::move(*lost)};
  } else {
    detection =
        piece ? stream.Judge(tracker, now, measurement.last_line, task, period) : JudgeFile(now, task);
    JudgeAsWhole(measurement, tolerated, task, detection);
  }
  for (const Finding& known : batch.known) AddKnown(known, detection.found);
  if (detection.batch) detection.batch->excused = options.excused.Has(detection.batch->at.time);
  std::vector<Sighting> sightings = SightAll(detection.found, now, task, with_checks);
  for (Sighting& sighting : sightings) ExcuseIfDue(sighting, detection, task.context);
  tracker.Track(std::move(sightings), detection, task, inspection);

  for (Finding& finding : inspection.findings) {
    if (with_checks && !finding.ended) ExplainBySegment(checks, finding);
  }
  const std::vector<Finding> open = tracker.Open();
  for (const auto& check : checks) {
    if (!with_checks && check->reads_records()) continue;
    task.context.is_excused() ? check->LearnExcused(open) : check->Learn(open);
  }
  std::vector<Finding> adopted;
  if (measurement.surroundings) tracker.LearnSurroundings(*measurement.surroundings, task);
  if (piece) {
    tracker.LearnKnowledge(detection, task);
    adopted = stream.Learn(tracker, detection, inspection.findings, task);
  } else {
    tracker.Learn(detection, task);
    if (task.scope == nullptr) {
      tracker.memory.records += now.records;
      adopted = tracker.AdoptLasting(task);
    }
  }
  std::ranges::move(adopted, std::back_inserter(inspection.findings));
  masking().ForgetRows(tracker.memory.fields);
  if (task.scope == nullptr) {
    ++tracker.memory.batches;
    // History without dates was loaded in one go, and says nothing of when batches come.
    if (task.context.at.dated || !task.learning)
      cadence.Note(piece ? batch.arrived : inspection.time, batch.arrived, options.excused);
  }
  inspection.strays = std::move(measurement.strays);
  if (with_checks) {
    for (Stray& stray : RuleStrays(checks)) inspection.strays.push_back(std::move(stray));
    std::stable_sort(inspection.strays.begin(), inspection.strays.end(),
                     [](const Stray& a, const Stray& b) { return a.index < b.index; });
  }
  now.sample.reset();
  inspection.profile = std::make_shared<const profile::Profile>(std::move(now));
  return inspection;
}

Baseline::Baseline(Options options, const SavedBaseline& saved) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.options = std::move(options);
  state.tolerance.share = state.options.tolerate;
  FeedChecks checks = ChecksOfFeed(state.options);
  state.checks = std::move(checks.all);
  state.named = state.options.used;
  if (state.options.time) state.named.push_back(*state.options.time);
  if (state.options.known.event_type) state.named.push_back(*state.options.known.event_type);
  std::ranges::copy(state.options.known.key, std::back_inserter(state.named));
  state.named.insert(state.named.end(), checks.named.begin(), checks.named.end());
  if (!saved.feed_wide.empty()) profile::Serializer::Read(Unpack(saved, state.tracker.memory.fields), state);
  state.tracker.memory.knowledge.Declare(state.options.known);
}

Baseline::Baseline(Baseline&&) noexcept = default;
Baseline& Baseline::operator=(Baseline&&) noexcept = default;
Baseline::~Baseline() = default;

SavedBaseline Baseline::Save() const {
  return Pack(profile::Serializer::Write(*state_), state_->tracker.memory.fields);
}

std::shared_ptr<const Assumptions> Baseline::assumptions() const {
  return std::make_shared<const Assumptions>(state_->Assume());
}

bool Baseline::IsCurrent(const Measurement& measurement) const {
  return measurement.HoldsUnder(state_->Assume());
}

Measurement Baseline::Measure(record::Reader& reader) {
  if (!state_->measurer) state_->measurer.emplace(state_->options);
  return state_->measurer->Measure(reader, assumptions());
}

Inspection Baseline::Inspect(const BatchRef& batch, Measurement measurement) {
  return state_->Judge(std::move(measurement), {batch, {.extent = ExtentOf(batch)}, false});
}

Inspection Baseline::Learn(const BatchRef& batch, Measurement measurement, size_t batches_to_come) {
  return state_->Judge(
      std::move(measurement),
      {batch, {.extent = ExtentOf(batch)}, true, nullptr, batches_to_come < kBatchesInDoubt});
}

Inspection Baseline::LearnWindow(const BatchRef& batch, Measurement measurement) {
  return state_->Judge(std::move(measurement), {batch, {.extent = Extent::kWindow}, true});
}

Inspection Baseline::Reinspect(const BatchRef& batch, Measurement measurement, const Scope& scope) {
  return state_->Judge(std::move(measurement), {batch, {.extent = ExtentOf(batch)}, false, &scope});
}

std::vector<Finding> Baseline::FinishLearning() {
  state_->stream.Flush(state_->tracker);
  std::vector<Finding> normal;
  std::vector<Finding> in_doubt;
  for (const TrackedChange& change : state_->tracker.changes) {
    // What the configuration asks for is not waived by history that breaks it.
    if (change.ended || NeverArrived(change.first) ||
        (change.from_check && change.first.kind == Kind::kRuleViolated))
      continue;
    // A break that has not lasted may be a fault, unless it is most of the history.
    const bool young = change.sightings <= kBatchesInDoubt;
    const bool doubted =
        young || (change.breaking() && change.sightings * 2 <= state_->tracker.memory.batches);
    (doubted ? in_doubt : normal).push_back(change.first);
  }
  Accept(normal);
  Dismiss(in_doubt);
  state_->tracker.changes.clear();
  std::erase_if(in_doubt, [](const Finding& one) { return one.severity != Severity::kBreaking; });
  return in_doubt;
}

std::optional<Finding> Baseline::Overdue(Time now) const {
  return state_->cadence.Check(now, state_->options.every, state_->options.excused);
}

std::vector<Finding> Baseline::CheckClock(Time now) {
  std::vector<TrackedChange> due = state_->stream.suspects.Expire(now - state_->Patience());
  if (const std::optional<Finding> late = Overdue(now))
    due.push_back({.first = *late, .latest = *late, .began = now});
  std::vector<TrackedChange>& changes = state_->tracker.changes;
  std::vector<Finding> found;
  for (TrackedChange& change : due) {
    change.first.severity = change.latest.severity = state_->options.severity.For(change.first);
    const auto is_it = [&](const TrackedChange& one) { return one.first.Key() == change.first.Key(); };
    const auto open =
        std::ranges::find_if(changes, [&](const TrackedChange& one) { return !one.ended && is_it(one); });
    if (open != changes.end() && open->first.severity >= change.first.severity) continue;
    std::erase_if(changes, is_it);
    found.push_back(changes.emplace_back(std::move(change)).first);
  }
  return found;
}

std::vector<Finding> Baseline::Suspected() const {
  std::vector<Finding> findings = state_->stream.suspects.Waiting();
  for (Finding& finding : findings) finding.severity = state_->options.severity.For(finding);
  return findings;
}

void Baseline::Accept(const std::vector<Finding>& findings, bool false_alarm) {
  state_->stream.Flush(state_->tracker);
  if (false_alarm) {
    state_->tracker.Widen(findings);
  } else {
    state_->tracker.Accept(findings);
  }
  state_->stream.Restart(state_->tracker, findings);
  for (const auto& check : state_->checks) check->Accept(findings);
}

void Baseline::Dismiss(const std::vector<Finding>& findings) {
  state_->stream.Flush(state_->tracker);
  state_->tracker.Dismiss(findings);
  state_->stream.Restart(state_->tracker, findings);
}

void Baseline::Forget(const std::vector<FieldPath>& fields) {
  state_->stream.Flush(state_->tracker);
  for (const FieldPath& path : fields) {
    state_->tracker.memory.Erase(path);
    state_->tracker.memory.gone.push_back(path);
  }
}

const Memory& Baseline::memory() const { return state_->tracker.memory; }

void Baseline::EraseValues(const std::function<bool(std::string_view)>& erased) {
  const auto scrub = [&](profile::FieldProfile& field) { field.Redact(erased); };
  state_->stream.Flush(state_->tracker);
  for (auto& [path, history] : state_->tracker.memory.fields) {
    scrub(history.all);
    history.rows.clear();
  }
  EraseCheckedValues(state_->checks, erased);
  for (TrackedChange& change : state_->tracker.changes) {
    for (auto& entry : change.candidate) scrub(entry.second.all);
    for (Finding* finding : {&change.first, &change.latest}) {
      if (!erased(ToJson(*finding).Dump())) continue;
      HideValues(*finding);
      finding->message = finding->expected = finding->observed = "(erased)";
    }
  }
}

std::string Baseline::UsualWrapper() const {
  const std::string& sides = state_->tracker.memory.layout.sides;
  const std::string wrapper = sides.empty() ? "" : Json::Parse(sides)["wrapper"].text();
  return wrapper == "none" ? "" : wrapper;
}

Json Baseline::Summary() const {
  const Memory& memory = state_->tracker.memory;
  return Json::Object({{"batches", memory.batches},
                       {"learning", ChecksStillLearning(memory, state_->Every().has_value())},
                       {"knowledge", memory.knowledge.Describe()}});
}

Json Baseline::Describe() const {
  const Memory& memory = state_->tracker.memory;
  const std::optional<Duration> every = state_->Every();
  Json fields = Json::Array();
  bool typed = true;
  for (const auto& [path, history] : memory.fields) {
    fields.Push(DescribeField(path, history, state_->masking().Covers(path)));
    typed = typed && history.all.typed;
  }
  return Json::Object({{"batches", memory.batches},
                       {"records", memory.records + state_->stream.pending()},
                       {"typed", typed},
                       {"metric_breaks", MetricBreaks(state_->checks)},
                       {"every", every ? Json(FormatDuration(*every)) : Json()},
                       {"learning", ChecksStillLearning(memory, every.has_value())},
                       {"knowledge", memory.knowledge.Describe()},
                       {"fields", std::move(fields)}});
}

Json Baseline::Distortion(const std::vector<Finding>& findings, Sequence from, Sequence through) const {
  return detect::Distortion(state_->checks, findings, from, through);
}

}  // namespace weir::detect
