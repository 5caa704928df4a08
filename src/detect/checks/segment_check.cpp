#include "detect/checks/segment_check.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "detect/checks/check_support.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxSegmentColumns = 500;
constexpr size_t kSegmentsNamed = 8;
constexpr size_t kPeriodsForVolume = 14;
constexpr std::string_view kTogether =
    "; they stopped together, which points at the pipeline, not at any one of them";

}  // namespace

SegmentCheck::SegmentCheck(const FieldPath& field, const Options& options)
    : field_(field), key_("segments:" + field.str()), sensitive_(AnyOverlap({field}, options.sensitive)) {}

std::unique_ptr<Observer> SegmentCheck::MakeObserver() const {
  return MakeSegmentObserver(field_, sensitive_);
}

void SegmentCheck::Take(const BatchRef& batch, Observation& observation) {
  auto& seen = dynamic_cast<SegmentCounts&>(observation);
  batch_ = batch;
  judged_ = false;
  Renumber(seen);
  counts_ = std::move(seen.segments);
  if (batch.stream && !SeenBefore()) {
    for (const auto& [name, rows] : window_) counts_[name].rows += rows;
  }
  overflowed_ = seen.overflowed || counts_.size() > kMaxSegments;
}

// From the batch's numbers for columns to the feed's, which gets those that are new.
void SegmentCheck::Renumber(SegmentCounts& seen) {
  std::vector<size_t> numbers;
  numbers.reserve(seen.columns.size());
  for (FieldPath& path : seen.columns) {
    numbers.push_back(std::ranges::find(columns_, path) - columns_.begin());
    if (numbers.back() == columns_.size() && columns_.size() < kMaxSegmentColumns)
      columns_.push_back(std::move(path));
  }
  for (auto& [name, segment] : seen.segments) {
    std::vector<int64_t> filled(columns_.size());
    for (size_t i = 0; i < segment.filled.size(); ++i) {
      if (numbers[i] < filled.size()) filled[numbers[i]] += segment.filled[i];
    }
    segment.filled = std::move(filled);
  }
}

int64_t SegmentCheck::RowsInPeriod() const {
  int64_t total = 0;
  for (const auto& [name, counts] : counts_) total += counts.rows;
  return total;
}

std::string SegmentCheck::Subject(int64_t period) const { return fmt::format("{}@{}", field_.str(), period); }

std::string SegmentCheck::InWords(const Names& names) const {
  if (sensitive_) return fmt::format("{} of {}", Count(names.size(), "value"), field_.str());
  Names listed;
  for (size_t i = 0; i < std::min(names.size(), kSegmentsNamed); ++i) listed.push_back(Shorten(names[i], 40));
  if (names.size() > listed.size()) listed.push_back(fmt::format("{} more", names.size() - listed.size()));
  return field_.str() + " " + ListInWords(listed);
}

Finding SegmentCheck::NewFinding(Kind kind, const Names& names, std::string subject) const {
  Finding finding{.kind = kind,
                  .severity = Severity::kWarning,
                  .subject = std::move(subject),
                  .batch = batch_.name,
                  .sequence = batch_.sequence,
                  .detail = {.count = names.size(), .segment_by = field_}};
  if (!sensitive_) finding.detail.segments = names;
  return finding;
}

void SegmentCheck::FindMissing(std::vector<Finding>& findings) const {
  std::map<int64_t, Names> by_last_period;
  for (const auto& [name, history] : segments_) {
    if (counts_.contains(name) || (SeenBefore() && history.last_sequence >= batch_.sequence.value)) continue;
    if (history.IsOverdue(history.absent + 1, segments_.size()))
      by_last_period[history.last_period].push_back(name);
  }
  for (const auto& [period, names] : by_last_period) {
    Finding finding = NewFinding(Kind::kSegmentMissing, names, Subject(period));
    finding.expected = "records for " + InWords(names);
    finding.observed = "none after " + segments_.at(names[0]).last_batch;
    finding.message = fmt::format("no records for {} after {}, while others go on{}", InWords(names),
                                  segments_.at(names[0]).last_batch, names.size() > 1 ? kTogether : "");
    findings.push_back(std::move(finding));
  }
}

// Far outside its own range, by more than counting noise, and not merely along with the whole feed.
bool SegmentCheck::HasOddVolume(const SegmentHistory& history, int64_t rows, int64_t total) const {
  if (history.rows.size() < kPeriodsForVolume || totals_.empty()) return false;
  const auto [fewest, most] = history.Range();
  const auto [least_total, most_total] = std::minmax_element(totals_.begin(), totals_.end());
  const auto beyond = [](double high, double low) {
    return high > 2 * low && high - low > 4 * std::sqrt(high);
  };
  const auto others = static_cast<double>(total - rows);
  if (beyond(fewest, rows)) return others >= 0.7 * static_cast<double>(*least_total - most);
  return beyond(rows, most) && others <= 1.5 * static_cast<double>(*most_total - fewest);
}

void SegmentCheck::FindOddVolumes(std::vector<Finding>& findings) const {
  Names names;
  const int64_t total = RowsInPeriod();
  for (const auto& [name, counts] : counts_) {
    const auto known = segments_.find(name);
    if (known != segments_.end() && HasOddVolume(known->second, counts.rows, total)) names.push_back(name);
  }
  if (names.empty()) return;
  std::pair<int64_t, int64_t> usual;
  int64_t rows = 0;
  for (const std::string& name : names) {
    const auto [fewest, most] = segments_.at(name).Range();
    usual = {usual.first + fewest, usual.second + most};
    rows += counts_.at(name).rows;
  }
  Finding finding = NewFinding(Kind::kVolumeChanged, names, key_);
  finding.expected = fmt::format("{} to {}", usual.first, Count(usual.second, "record"));
  finding.observed = Count(rows, "record");
  finding.message =
      fmt::format("{} brought {}, where {} are usual", InWords(names), finding.observed, finding.expected);
  findings.push_back(std::move(finding));
}

// One empty row says little about a column that has had gaps anywhere.
bool SegmentCheck::IsDark(const SegmentHistory& history, const SegmentRows& counts, size_t column) const {
  if (batch_.stream || column >= history.columns.size() || counts.Filled(column) > 0) return false;
  const SegmentHistory::Column& past = history.columns[column];
  return past.full >= SegmentHistory::kPeriodsToLearn &&
         (!patchy_.contains(column) || past.dark_rows + counts.rows >= 20);
}

void SegmentCheck::FindDarkColumns(const std::vector<Finding>& found, std::vector<Finding>& findings) const {
  for (size_t column = 0; column < columns_.size(); ++column) {
    const FieldPath& path = columns_[column];
    std::map<int64_t, Names> by_first_period;
    bool lasting = false;
    bool lit_elsewhere = false;
    for (const auto& [name, counts] : counts_) {
      lit_elsewhere |= counts.Filled(column) > 0;
      const auto known = segments_.find(name);
      if (known == segments_.end() || !IsDark(known->second, counts, column)) continue;
      const SegmentHistory::Column& past = known->second.columns[column];
      by_first_period[past.dark > 0 ? past.dark_since : period_].push_back(name);
      lasting |= past.dark >= 2 || past.dark_rows + counts.rows >= 5;
    }
    // A column that is dark everywhere is the detectors' to report.
    if (!lit_elsewhere || AnyBreaks(found, {path})) continue;
    for (const auto& [period, names] : by_first_period) {
      Finding finding = NewFinding(Kind::kWentEmpty, names, Subject(period));
      finding.field = path;
      finding.severity = lasting ? Severity::kBreaking : Severity::kWarning;
      finding.expected = "a value in every record of " + InWords(names);
      finding.observed = "no values";
      finding.message = fmt::format("{} went empty for {}, while others still have it{}", path.str(),
                                    InWords(names), names.size() > 1 ? kTogether : "");
      findings.push_back(std::move(finding));
    }
  }
}

std::vector<Finding> SegmentCheck::Judge(Time /*time*/, const std::vector<Finding>& found) {
  if (overflowed_) {
    return {{.kind = Kind::kCheckFailed,
             .severity = Severity::kWarning,
             .field = field_,
             .subject = key_,
             .batch = batch_.name,
             .sequence = batch_.sequence,
             .message = fmt::format(
                 "{} has more than {}, so its segments are not checked; segment by a coarser field",
                 field_.str(), Count(kMaxSegments, "value"))}};
  }
  if (batch_.stream && SeenBefore()) return {};
  const bool window_open = batch_.stream && RowsInPeriod() < static_cast<int64_t>(kCheckWindowRecords);
  if (window_open || counts_.empty() || AnyBreaks(found, {field_})) return standing_;
  judged_ = true;
  shown_.clear();
  FindMissing(shown_);
  FindOddVolumes(shown_);
  FindDarkColumns(found, shown_);
  return shown_;
}

bool SegmentCheck::Explain(Finding& finding) const {
  if (!IsDarkness(finding) || finding.kind == Kind::kFieldRenamed || finding.ended || batch_.stream ||
      finding.detail.segment_by) {
    return false;
  }
  const size_t column = std::find(columns_.begin(), columns_.end(), *finding.field) - columns_.begin();
  Names names;
  for (const auto& [name, counts] : counts_) {
    const auto known = segments_.find(name);
    const bool had_it = known != segments_.end() && column < known->second.columns.size() &&
                        known->second.columns[column].full > 0;
    if (had_it && counts.Filled(column) == 0) names.push_back(name);
  }
  if (names.empty()) return false;
  finding.message +=
      fmt::format(". It is missing for {}{}", InWords(names), names.size() > 1 ? kTogether : "");
  finding.detail.segment_by = field_;
  if (!sensitive_) finding.detail.segments = names;
  return true;
}

void SegmentCheck::LearnColumns(SegmentHistory& history, const SegmentRows& counts,
                                const std::vector<bool>& frozen) {
  history.columns.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    SegmentHistory::Column& column = history.columns[i];
    const int64_t filled = counts.Filled(i);
    if (filled == 0 && column.full >= SegmentHistory::kPeriodsToLearn) {
      column = {column.full, column.dark + 1, column.dark_rows + counts.rows,
                column.dark > 0 ? column.dark_since : period_};
    } else if (filled == counts.rows) {
      if (column.dark == 1 && !frozen[i]) patchy_.insert(i);
      column = {.full = std::min(column.full + 1, SegmentHistory::kPeriodsToLearn)};
    } else if (!frozen[i]) {
      if (filled > 0 || column.full > 0) patchy_.insert(i);
      column = {};
    }
  }
}

void SegmentCheck::Learn(const std::vector<Finding>& open) {
  if (SeenBefore() || overflowed_ || AnyBreaks(open, {field_})) return;
  if (batch_.sequence) last_sequence_ = batch_.sequence.value;
  if (!judged_) {
    if (!batch_.stream) return;
    for (const auto& [name, counts] : counts_) window_[name] = counts.rows;
    return;
  }
  std::vector<bool> frozen(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) frozen[i] = AnyBreaks(open, {columns_[i]});
  const int64_t total = RowsInPeriod();
  const size_t tracked = segments_.size();
  for (const auto& [name, counts] : counts_) {
    if (segments_.size() >= kMaxSegments && !segments_.contains(name)) continue;
    SegmentHistory& history = segments_[name];
    const bool odd = HasOddVolume(history, counts.rows, total);
    history.AddPeriod(odd ? history.rows.back() : counts.rows, history.IsOverdue(history.absent, tracked));
    history.last_period = period_;
    history.last_sequence = last_sequence_;
    history.last_batch = batch_.name;
    if (!batch_.stream) LearnColumns(history, counts, frozen);
  }
  for (auto& [name, history] : segments_) history.absent = period_ - history.last_period;
  // A segment that only came now and then is forgotten in time; one that is missed is not.
  std::erase_if(segments_, [&](const auto& entry) {
    return entry.second.absent > static_cast<int64_t>(SegmentHistory::kPeriods) &&
           !entry.second.IsOverdue(SegmentHistory::kPeriods, tracked);
  });
  totals_.push_back(total);
  if (totals_.size() > SegmentHistory::kPeriods) totals_.erase(totals_.begin());
  ++period_;
  window_.clear();
  standing_ = shown_;
}

void SegmentCheck::Accept(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    std::erase_if(standing_, [&](const Finding& standing) { return standing.Key() == finding.Key(); });
    if (finding.kind == Kind::kSegmentMissing) {
      std::erase_if(segments_, [&](const auto& entry) {
        return entry.second.absent > 0 && Subject(entry.second.last_period) == finding.subject;
      });
    }
    const Names named = finding.detail.segments.value_or(Names());
    for (auto& [name, history] : segments_) {
      const bool listed = sensitive_ || std::find(named.begin(), named.end(), name) != named.end();
      if (finding.kind == Kind::kVolumeChanged && finding.subject == key_ && listed) history.rows.clear();
      for (size_t i = 0; i < history.columns.size() && IsDarkness(finding); ++i) {
        if (history.columns[i].dark > 0 && finding.field->Covers(columns_[i])) history.columns[i] = {};
      }
    }
  }
}

void SegmentCheck::EraseValues(const ErasedText& erased) {
  std::erase_if(segments_, [&](const auto& entry) { return erased(entry.first); });
  std::erase_if(window_, [&](const auto& entry) { return erased(entry.first); });
  std::erase_if(standing_, [&](const Finding& finding) { return erased(ToJson(finding).Dump()); });
}

Json SegmentCheck::Save() const {
  Json saved = Json::Object({{"period", period_}, {"last_sequence", last_sequence_}, {"hashed", sensitive_}});
  Json& segments = saved.Set("segments", Json::Array());
  for (const auto& [name, history] : segments_) segments.Push(Json::Array({name, history.Save()}));
  Json& columns = saved.Set("columns", Json::Array());
  for (size_t i = 0; i < columns_.size(); ++i)
    columns.Push(Json::Array({columns_[i].str(), patchy_.contains(i)}));
  Json& totals = saved.Set("totals", Json::Array());
  for (const int64_t total : totals_) totals.Push(total);
  Json& window = saved.Set("window", Json::Array());
  for (const auto& [name, rows] : window_) window.Push(Json::Array({name, rows}));
  Json& standing = saved.Set("standing", Json::Array());
  for (const Finding& finding : standing_) standing.Push(ToJson(finding));
  return saved;
}

void SegmentCheck::Load(const Json& saved) {
  // Names that were stored before the field was marked sensitive must not come back.
  if (saved["hashed"].BoolOr(!sensitive_) != sensitive_) return;
  period_ = saved["period"].AsInt();
  last_sequence_ = saved["last_sequence"].AsInt();
  for (const Json& item : saved["segments"].items())
    segments_[item.At(0).text()] = SegmentHistory::Load(item.At(1));
  for (const Json& item : saved["columns"].items()) {
    if (item.At(1).AsBool()) patchy_.insert(columns_.size());
    columns_.push_back(FieldPath::Parse(item.At(0).text()));
  }
  for (const Json& total : saved["totals"].items()) totals_.push_back(total.AsInt());
  for (const Json& item : saved["window"].items()) window_[item.At(0).text()] = item.At(1).AsInt();
  for (const Json& item : saved["standing"].items()) standing_.push_back(FindingFromJson(item));
}

}  // namespace weir::detect
