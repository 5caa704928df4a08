#include "detect/baseline.h"

#include <algorithm>
#include <cmath>

#include "detect/batch_pass.h"
#include "detect/cadence.h"
#include "detect/contract/watches.h"
#include "detect/description.h"
#include "detect/packing.h"
#include "detect/stream.h"
#include "detect/watches/watches.h"
#include "profile/archive.h"

namespace weir::detect {
namespace {

constexpr uint64_t kStreamRecordsToMissField = 100;

// The time of the batch's latest records, passing over a few that claim to be later still.
std::optional<Time> TimeOfRecords(const profile::Profile& profile,
                                  const std::optional<FieldPath>& time_field) {
  const profile::FieldProfile* field = time_field ? profile.Find(*time_field) : nullptr;
  const std::vector<double> sorted = field != nullptr ? field->SortedNumbers() : std::vector<double>();
  if (sorted.empty()) return std::nullopt;
  const double latest = sorted[sorted.size() - 1 - sorted.size() / 50];
  const std::optional<int> exponent = profile::EpochExponent(latest);
  if (!exponent) return std::nullopt;
  return FromMillis(std::llround(latest * std::pow(10.0, 3 - *exponent)));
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

}  // namespace

struct Baseline::State {
  Options options;
  std::vector<FieldPath> named;  // By products, rules and metrics.
  std::vector<std::unique_ptr<Watch>> watches;
  Ledger ledger;
  Stream stream;
  Cadence cadence;
  Tolerance tolerance;

  bool IsSensitive(const FieldPath& path) const {
    return std::any_of(options.sensitive.begin(), options.sensitive.end(),
                       [&](const FieldPath& one) { return one.Covers(path); });
  }

  std::optional<Duration> Every() const { return options.every ? options.every : cadence.Usual(); }

  void Transfer(profile::Archive& archive) {
    std::string watched;
    if (!archive.reading()) {
      Json saved = Json::Object();
      for (const auto& watch : watches) saved.Set(watch->name(), watch->Save());
      watched = saved.Dump();
    }
    archive(1, ledger);
    archive(2, stream);
    archive(3, cadence);
    archive(4, tolerance.lately.hits);
    archive(5, tolerance.lately.total);
    archive(6, watched);
    if (!archive.reading()) return;
    const Json saved = Json::Parse(watched);
    for (const auto& watch : watches) {
      if (!saved[watch->name()].is_null()) watch->Load(saved[watch->name()]);
    }
  }

  Inspection Read(const BatchRef& batch, record::Reader& reader, bool learning, const Scope* scope) {
    const bool piece = batch.stream && scope == nullptr;
    Tolerance unspent = tolerance;
    BatchPass pass = ReadBatch(batch, reader, ledger.memory, watches, scope == nullptr ? tolerance : unspent,
                               piece ? stream.lines() : 0);
    return Judge(std::move(pass),
                 {batch, {.extent = batch.stream ? Extent::kPiece : Extent::kBatch}, learning, scope}, true);
  }

  Inspection Judge(BatchPass pass, Occasion occasion, bool watched);
  Verdict JudgeFile(const profile::Profile& now, Occasion& occasion) const;
  void JudgeAsWhole(const BatchPass& pass, const Occasion& occasion, Verdict& verdict) const;
  Sighting Sight(Finding finding, const BatchRef& batch, bool watched) const;
  void Redact(profile::Profile& now) const;
  void ForgetSensitiveRows();
};

// A new field may be a sensitive one under another name, so it shows nothing until it is known not to be.
void Baseline::State::Redact(profile::Profile& now) const {
  if (options.sensitive.empty()) return;
  for (auto& [path, field] : now.fields) {
    if (IsSensitive(path) || (!ledger.memory.fields.empty() && !ledger.memory.fields.contains(path)))
      field.Redact([](std::string_view) { return true; });
  }
}

void Baseline::State::ForgetSensitiveRows() {
  if (options.sensitive.empty()) return;
  for (auto& [path, history] : ledger.memory.fields) {
    if (IsSensitive(path)) history.rows.clear();
  }
}

Verdict Baseline::State::JudgeFile(const profile::Profile& now, Occasion& occasion) const {
  const Series series = occasion.context.extent == Extent::kBatch ? kFileSeries : kWindowSeries;
  const BatchHistory& past = ledger.memory.series[series];
  const BatchSnapshot snapshot =
      Summarize(now, series == kFileSeries ? occasion.batch.name : "", occasion.context.at, past);
  const bool seen_before = std::any_of(past.recent.begin(), past.recent.end(), [&](const BatchSnapshot& one) {
    return occasion.scope != nullptr
               ? one.at.sequence == snapshot.at.sequence || one.at.time == snapshot.at.time
               : one.name == snapshot.name && one.digest == snapshot.digest;
  });
  std::vector<Finding> whole =
      occasion.batch.stream ? std::vector<Finding>() : JudgeBatch({past, snapshot, series});
  const bool ordinary = std::none_of(whole.begin(), whole.end(),
                                     [](const Finding& one) { return one.kind != Kind::kSizeChanged; });
  // A resend may cover several days, and has rows of the batches that it replaces.
  if (occasion.scope != nullptr || seen_before)
    std::erase_if(whole, [](const Finding& one) { return one.subject != "within"; });
  const bool backfill =
      occasion.scope != nullptr && !past.recent.empty() && now.records * 2 > past.recent.back().records * 3;
  occasion.context.usual_volume = ordinary && !backfill;

  Verdict verdict = JudgeFields(ledger.memory, ledger.changes, now, occasion.context);
  const bool copies =
      std::any_of(whole.begin(), whole.end(), [](const Finding& one) { return one.subject == "within"; });
  if (copies || backfill)
    std::erase_if(verdict.found, [](const Finding& one) { return one.kind == Kind::kCardinalityChanged; });
  // Records grow or shrink with every change to their fields or layout, which says more.
  const bool explained = !verdict.found.empty() || DetectLayout(ledger.memory.layout, now.layout);
  for (Finding& finding : whole) {
    if (finding.kind != Kind::kSizeChanged || !explained) verdict.found.push_back(std::move(finding));
  }
  verdict.series = series;
  const bool resent = occasion.scope != nullptr && occasion.scope->whole_batch &&
                      (occasion.context.usual_volume || copies) && !occasion.batch.stream;
  if (!seen_before && (occasion.scope == nullptr || resent)) verdict.batch = snapshot;
  return verdict;
}

void Baseline::State::JudgeAsWhole(const BatchPass& pass, const Occasion& occasion, Verdict& verdict) const {
  const profile::Profile& now = pass.profile;
  if (MaybeFinding unreadable = DetectUnreadable(now, occasion.batch.name)) {
    if (pass.tolerated) unreadable->severity = Severity::kInfo;
    if (!pass.tolerated)
      std::erase_if(verdict.found,
                    [](const Finding& one) { return !one.field && one.kind == Kind::kVolumeChanged; });
    verdict.found.insert(verdict.found.begin(), std::move(*unreadable));
  }
  if (!pass.strays.empty()) verdict.found.push_back(StraysSetAside(pass));
  if (occasion.context.extent == Extent::kBatch && (now.records != 0 || now.unreadable == 0)) {
    if (MaybeFinding layout = DetectLayout(ledger.memory.layout, now.layout))
      verdict.found.push_back(std::move(*layout));
  }
  if (MaybeFinding lost = occasion.batch.stream ? DetectLostTypes(ledger.memory.fields, now) : std::nullopt)
    verdict.found.push_back(std::move(*lost));
  if (now.records == 0 || (occasion.batch.stream && ledger.memory.records < kStreamRecordsToMissField))
    return;
  for (Finding& finding : FindNeverArrived(ledger.memory, now, named))
    verdict.found.push_back(std::move(finding));
}

Sighting Baseline::State::Sight(Finding finding, const BatchRef& batch, bool watched) const {
  if (finding.batch.empty() || (!batch.stream && !watched))
    std::tie(finding.batch, finding.sequence) = std::tie(batch.name, batch.sequence);
  const bool slight = finding.severity == Severity::kInfo || finding.kind == Kind::kFieldAdded;
  if (finding.subject != "strays" && !(slight && finding.kind == Kind::kUnreadable))
    finding.severity = options.severity.For(finding);
  if (!watched && finding.field && (IsSensitive(*finding.field) || (finding.to && IsSensitive(*finding.to))))
    HideValues(finding);
  const bool passing = !watched && slight && finding.severity != Severity::kBreaking;
  return {std::move(finding), watched, passing};
}

Inspection Baseline::State::Judge(BatchPass pass, Occasion occasion, bool watched) {
  const BatchRef& batch = occasion.batch;
  profile::Profile& now = pass.profile;
  const bool piece = batch.stream && occasion.scope == nullptr;
  if (!piece) stream.Flush(ledger);
  ledger.memory.AlignMaps(now);
  Redact(now);
  const std::optional<Time> date = batch.date ? batch.date : TimeOfRecords(now, options.time);
  occasion.context.at = {date.value_or(batch.arrived), batch.sequence,
                         date && occasion.context.extent == Extent::kBatch};
  occasion.context.bar = BarFor(ledger.memory.fields.size(), occasion.context.extent);
  Inspection inspection{.time = occasion.context.at.time,
                        .records = now.records + pass.strays.size(),
                        .unreadable = now.unreadable};

  const Duration period = std::max<Duration>(options.every.value_or(Duration::zero()), std::chrono::hours(1));
  Verdict verdict =
      piece ? stream.Judge(ledger, now, pass.last_line, occasion, period) : JudgeFile(now, occasion);
  JudgeAsWhole(pass, occasion, verdict);
  for (const Finding& known : batch.known) AddKnown(known, verdict.found);
  std::vector<Sighting> sightings;
  std::vector<Finding> found;
  found.reserve(verdict.found.size());
  for (Finding& finding : verdict.found)
    found.push_back(sightings.emplace_back(Sight(std::move(finding), batch, false)).finding);
  for (size_t i = 0; watched && i < watches.size(); ++i) {
    for (Finding& finding : watches[i]->Judge(inspection.time, found))
      sightings.push_back(Sight(std::move(finding), batch, true));
  }
  ledger.Track(std::move(sightings), verdict, occasion, inspection);

  if (watched && !watches.empty()) {
    for (Finding& finding : inspection.findings) {
      if (!finding.ended) ExplainBySegment(watches, finding);
    }
    const std::vector<Finding> open = ledger.Open();
    for (const auto& watch : watches) watch->Learn(open);
  }
  if (piece) {
    stream.Learn(ledger, verdict, inspection.findings, occasion);
  } else {
    ledger.Learn(verdict, occasion);
    if (occasion.scope == nullptr) {
      ledger.memory.records += now.records;
      ledger.AdoptLasting(occasion);
    }
  }
  ForgetSensitiveRows();
  if (occasion.scope == nullptr) {
    ++ledger.memory.batches;
    // History without dates was loaded in one go, and says nothing of when batches come.
    if (occasion.context.at.dated || !occasion.learning)
      cadence.Note(piece ? batch.arrived : inspection.time, batch.arrived);
  }
  inspection.strays = std::move(pass.strays);
  if (watched) {
    for (Stray& stray : RuleStrays(watches)) inspection.strays.push_back(std::move(stray));
    std::stable_sort(inspection.strays.begin(), inspection.strays.end(),
                     [](const Stray& a, const Stray& b) { return a.index < b.index; });
  }
  inspection.profile = std::make_shared<const profile::Profile>(std::move(now));
  return inspection;
}

Baseline::Baseline(Options options, const SavedBaseline& saved) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.options = std::move(options);
  state.tolerance.share = state.options.tolerate;
  state.watches = MakeWatches(state.options);
  state.named = state.options.used;
  if (state.options.time) state.named.push_back(*state.options.time);
  for (const auto& watch : state.watches) {
    for (FieldPath& path : watch->fields()) state.named.push_back(std::move(path));
  }
  if (state.options.declared.contract)
    state.watches.push_back(ContractWatch(state.options.declared.contract, state.options));
  state.watches.push_back(WriterSchemaWatch());
  if (!saved.feed_wide.empty()) profile::Archive::Read(Unpack(saved, state.ledger.memory.fields), state);
}

Baseline::Baseline(Baseline&&) noexcept = default;
Baseline& Baseline::operator=(Baseline&&) noexcept = default;
Baseline::~Baseline() = default;

SavedBaseline Baseline::Save() const {
  return Pack(profile::Archive::Write(*state_), state_->ledger.memory.fields);
}

Inspection Baseline::Inspect(const BatchRef& batch, record::Reader& reader) {
  return state_->Read(batch, reader, false, nullptr);
}
Inspection Baseline::Learn(const BatchRef& batch, record::Reader& reader) {
  return state_->Read(batch, reader, true, nullptr);
}

Inspection Baseline::Learn(const BatchRef& batch, profile::Profile profile, bool window) {
  return state_->Judge({.profile = std::move(profile)},
                       {batch, {.extent = window ? Extent::kWindow : Extent::kBatch}, true}, false);
}

Inspection Baseline::Reinspect(const BatchRef& batch, record::Reader& reader, const Scope& scope) {
  return state_->Read(batch, reader, false, &scope);
}

void Baseline::FinishLearning() {
  // What the configuration asks for is not waived by history that breaks it.
  std::vector<Finding> normal = state_->ledger.Open();
  std::erase_if(normal,
                [](const Finding& one) { return NeverArrived(one) || one.kind == Kind::kRuleViolated; });
  Accept(normal);
  state_->ledger.changes.clear();
}

std::vector<Finding> Baseline::CheckClock(Time now) {
  std::optional<Finding> late = state_->cadence.Check(now, state_->options.every);
  std::vector<Change>& changes = state_->ledger.changes;
  if (!late || std::any_of(changes.begin(), changes.end(),
                           [&](const Change& one) { return !one.ended && one.first.Key() == late->Key(); }))
    return {};
  late->severity = state_->options.severity.For(*late);
  changes.push_back({.first = *late, .latest = *late, .began = now});
  return {std::move(*late)};
}

void Baseline::Accept(const std::vector<Finding>& findings) {
  state_->stream.Flush(state_->ledger);
  state_->ledger.Accept(findings);
  state_->stream.Restart(state_->ledger, findings);
  for (const auto& watch : state_->watches) watch->Accept(findings);
}

void Baseline::Dismiss(const std::vector<Finding>& findings) {
  state_->stream.Flush(state_->ledger);
  state_->ledger.Dismiss(findings);
  state_->stream.Restart(state_->ledger, findings);
}

void Baseline::Forget(const std::vector<FieldPath>& fields) {
  state_->stream.Flush(state_->ledger);
  for (const FieldPath& path : fields) {
    state_->ledger.memory.Erase(path);
    state_->ledger.memory.gone.push_back(path);
  }
}

const Memory& Baseline::memory() const { return state_->ledger.memory; }

void Baseline::EraseValues(const std::function<bool(std::string_view)>& erased) {
  const auto scrub = [&](profile::FieldProfile& field) { field.Redact(erased); };
  state_->stream.Flush(state_->ledger);
  for (auto& [path, history] : state_->ledger.memory.fields) {
    scrub(history.all);
    history.rows.clear();
  }
  EraseWatchedValues(state_->watches, erased);
  for (Change& change : state_->ledger.changes) {
    for (auto& entry : change.candidate) scrub(entry.second.all);
    for (Finding* finding : {&change.first, &change.latest}) {
      if (!erased(ToJson(*finding).Dump())) continue;
      HideValues(*finding);
      finding->message = finding->expected = finding->observed = "(erased)";
    }
  }
}

record::ReadOptions Baseline::Prepare(record::ReadOptions options) const {
  const std::string& sides = state_->ledger.memory.layout.sides;
  const std::string wrapper = sides.empty() ? "" : Json::Parse(sides)["wrapper"].text();
  if (wrapper != "none") options.usual_wrapper = wrapper;
  options.maps.insert(options.maps.end(), state_->ledger.memory.maps.begin(),
                      state_->ledger.memory.maps.end());
  return options;
}

Json Baseline::Summary() const {
  const Memory& memory = state_->ledger.memory;
  return Json::Object(
      {{"batches", memory.batches}, {"learning", ChecksStillLearning(memory, state_->Every().has_value())}});
}

Json Baseline::Describe() const {
  const Memory& memory = state_->ledger.memory;
  const std::optional<Duration> every = state_->Every();
  Json fields = Json::Array();
  bool typed = true;
  for (const auto& [path, history] : memory.fields) {
    fields.Push(DescribeField(path, history, state_->IsSensitive(path)));
    typed = typed && history.all.typed;
  }
  return Json::Object({{"batches", memory.batches},
                       {"records", memory.records + state_->stream.pending()},
                       {"typed", typed},
                       {"metric_breaks", MetricBreaks(state_->watches)},
                       {"every", every ? Json(FormatDuration(*every)) : Json()},
                       {"learning", ChecksStillLearning(memory, every.has_value())},
                       {"fields", std::move(fields)}});
}

Json Baseline::Distortion(const std::vector<Finding>& findings, Sequence from, Sequence through) const {
  return detect::Distortion(state_->watches, findings, from, through);
}

}  // namespace weir::detect
