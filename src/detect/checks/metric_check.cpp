#include "detect/checks/metric_check.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "detect/checks/check_support.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxMetricSpans = 128;
constexpr Duration kMetricHistory = std::chrono::days(31);

// Whether the field made no difference to any term.
bool AddsNothing(const MetricTotals& totals, size_t field) {
  return std::equal(totals.seen.begin(), totals.seen.end(), totals.without[field].begin(),
                    [](const expr::PartialAggregate& a, const expr::PartialAggregate& b) {
                      return a.sum == b.sum && a.count == b.count;
                    });
}

std::string DescribeDistortion(const std::string& name, const MetricEstimate& estimate,
                               std::optional<double> percent) {
  if (percent == 0.0) return fmt::format("{} is not off: {}", name, estimate.basis);
  if (percent) {
    return fmt::format("{} reads {:.1f}% too {}, {}", name, std::abs(*percent),
                       *estimate.observed < *estimate.expected ? "low" : "high", estimate.basis);
  }
  if (!estimate.expected) return fmt::format("{} cannot be estimated: {}", name, estimate.basis);
  return name + (estimate.observed ? " should be 0, so no percentage can be given"
                                   : " has no value in these batches");
}

struct MetricObservation : Observation {
  MetricTotals totals{.batches = 1};
  std::string error;
};

class MetricObserver final : public Observer {
 public:
  MetricObserver(const std::string& sql, bool sensitive) : aggregate_(sql), sensitive_(sensitive) {}

  void Begin(record::Reader& reader) override {
    seen_ = {};
    aggregate_.Begin(reader, /*also_without_each_field=*/true);
  }

  void Observe(const record::Record& record) override {
    ++seen_.totals.records;
    try {
      if (seen_.error.empty()) aggregate_.Add(record);
    } catch (const Error& error) {
      seen_.error = fmt::format("line {}: {}", record.line, sensitive_ ? "an error" : error.what());
    }
  }

  std::unique_ptr<Observation> Finish() override {
    seen_.totals.seen = aggregate_.Partials();
    for (size_t i = 0; i < aggregate_.fields().size(); ++i)
      seen_.totals.without.push_back(aggregate_.PartialsWithout(i));
    return std::make_unique<MetricObservation>(std::move(seen_));
  }

 private:
  expr::Aggregate aggregate_;
  bool sensitive_;
  MetricObservation seen_;
};

}  // namespace

MetricCheck::MetricCheck(NamedSql metric, const Options& options)
    : metric_(std::move(metric)),
      key_("metric:" + metric_.name),
      aggregate_(metric_.sql),
      sensitive_(AnyOverlap(aggregate_.fields(), options.sensitive)) {}

std::unique_ptr<Observer> MetricCheck::MakeObserver() const {
  return std::make_unique<MetricObserver>(metric_.sql, sensitive_);
}

void MetricCheck::Take(const BatchRef& batch, Observation& observation) {
  auto& seen = dynamic_cast<MetricObservation&>(observation);
  current_ = {.first = batch.sequence, .last = batch.sequence, .totals = std::move(seen.totals)};
  batch_ = batch.name;
  error_ = std::move(seen.error);
}

std::vector<Finding> MetricCheck::Judge(Time time, const std::vector<Finding>& /*found*/) {
  current_.time = time;
  if (error_.empty()) return {};
  return {{.kind = Kind::kCheckFailed,
           .severity = Severity::kWarning,
           .subject = key_,
           .batch = batch_,
           .sequence = current_.first,
           .message = fmt::format("the metric {} could not be worked out: {}", metric_.name, error_),
           .expected = metric_.sql,
           .observed = error_}};
}

void MetricCheck::Keep(bool doubtful) {
  if (!error_.empty()) return;
  current_.doubtful = doubtful;
  const auto later = std::find_if(spans_.begin(), spans_.end(), [&](const Span& span) {
    return current_.first && span.last >= current_.first;
  });
  if (later == spans_.end() || later->first > current_.first) {
    spans_.insert(later, current_);
  } else if (later->first == later->last) {
    *later = current_;
  }
  if (spans_.size() > kMaxMetricSpans) Compact();
}

// Drops what is too old to matter; failing that, joins the two neighbours that are closest in time.
// The newest spans stay apart, because an incident begins among them.
void MetricCheck::Compact() {
  const auto doubt =
      std::find_if(spans_.begin(), spans_.end(), [](const Span& span) { return span.doubtful; });
  const Time needed_from = (doubt == spans_.end() ? spans_.back() : *doubt).time - 2 * kMetricHistory;
  size_t best = 0;
  std::optional<Duration> best_gap;
  for (size_t i = 0; i + kMaxMetricSpans / 4 < spans_.size() && spans_[0].time >= needed_from; ++i) {
    const Duration gap = spans_[i + 1].time - spans_[i].time;
    const bool alike =
        spans_[i].doubtful == spans_[i + 1].doubtful && !spans_[i].first == !spans_[i + 1].first;
    if (alike && (!best_gap || gap < *best_gap)) {
      best = i;
      best_gap = gap;
    }
  }
  if (best_gap) {
    spans_[best].last = spans_[best + 1].last;
    spans_[best].totals.Add(aggregate_, spans_[best + 1].totals);
  }
  spans_.erase(spans_.begin() + static_cast<ptrdiff_t>(best_gap ? best + 1 : 0));
}

void MetricCheck::Accept(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.ended || !AnyOverlap(finding.Fields(), fields())) continue;
    const bool lasting = (IsDarkness(finding) && !finding.detail.never_arrived) ||
                         finding.kind == Kind::kWentZero || finding.kind == Kind::kUnitChanged;
    for (Span& span : spans_) {
      // What came since is the new normal, and after a break what came before is not.
      const bool since = finding.sequence ? span.last >= finding.sequence : span.doubtful;
      if (since || lasting) span.doubtful = !since;
    }
    if (!lasting) continue;
    Json item = Json::Object({{"metric", metric_.name},
                              {"field", finding.field->str()},
                              {"batch", finding.batch},
                              {"kind", Name(finding.kind)}});
    std::erase(breaks_.items(), item);
    breaks_.Push(std::move(item));
  }
}

MetricTotals MetricCheck::Before(size_t end, const std::vector<Finding>& findings) const {
  // A column is called stale only some days after its last value; those days are not its history.
  for (size_t field = 0; field < aggregate_.fields().size(); ++field) {
    const bool dark = std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
      return IsDarkness(finding) && finding.field->Overlaps(aggregate_.fields()[field]);
    });
    size_t lit = end;
    while (dark && lit > 0 && AddsNothing(spans_[lit - 1].totals, field)) --lit;
    if (lit > 0) end = lit;
  }
  MetricTotals totals;
  for (size_t i = 0; i < end; ++i) {
    if (!spans_[i].doubtful && spans_[i].time > spans_[end - 1].time - kMetricHistory) {
      totals.Add(aggregate_, spans_[i].totals);
    }
  }
  return totals;
}

Json MetricCheck::Estimate(const std::vector<Finding>& findings, Sequence from, Sequence through) {
  size_t first = 0;
  while (first < spans_.size() && spans_[first].last < from) ++first;
  MetricTotals affected;
  for (size_t i = first; i < spans_.size() && spans_[i].first <= through; ++i) {
    affected.Add(aggregate_, spans_[i].totals);
  }
  MetricEstimate estimate;
  try {
    estimate = EstimateMetric(aggregate_, findings, Before(first, findings), affected);
  } catch (const Error& error) {
    estimate.basis = sensitive_ ? "its SQL failed" : error.what();
  }
  std::optional<double> percent;
  if (estimate.observed && estimate.observed == estimate.expected) {
    percent = 0;
  } else if (estimate.observed && estimate.expected.value_or(0) != 0) {
    percent = std::round(1e4 * (*estimate.observed - *estimate.expected) / *estimate.expected) / 100 + 0.0;
  }
  return Json::Object({{"name", metric_.name},
                       {"distortion_percent", percent},
                       {"observed", sensitive_ ? Json() : Json(estimate.observed)},
                       {"expected", sensitive_ ? Json() : Json(estimate.expected)},
                       {"basis", estimate.basis},
                       {"message", DescribeDistortion(metric_.name, estimate, percent)},
                       {"breaks", breaks_}});
}

void MetricCheck::EraseValues(const ErasedText& erased) {
  const auto scrub = [&](std::vector<expr::PartialAggregate>& partials) {
    for (expr::PartialAggregate& partial : partials) {
      if (erased(partial.extreme.text())) partial.extreme = Json();
    }
  };
  for (Span& span : spans_) {
    scrub(span.totals.seen);
    std::for_each(span.totals.without.begin(), span.totals.without.end(), scrub);
  }
}

Json MetricCheck::Save() const {
  Json spans = Json::Array();
  for (const Span& span : spans_) {
    Json without = Json::Array();
    for (const std::vector<expr::PartialAggregate>& partials : span.totals.without)
      without.Push(SavePartials(partials));
    spans.Push(
        Json::Array({span.first.value, span.last.value, ToMillis(span.time), span.doubtful,
                     span.totals.batches, span.totals.records, SavePartials(span.totals.seen), without}));
  }
  return Json::Object({{"sql", metric_.sql}, {"spans", spans}, {"breaks", breaks_}});
}

void MetricCheck::Load(const Json& saved) {
  spans_.clear();
  breaks_ = saved["breaks"].items();
  if (saved["sql"].text() != metric_.sql) return;
  for (const Json& item : saved["spans"].items()) {
    Span span{.first = {item.At(0).AsInt()},
              .last = {item.At(1).AsInt()},
              .time = FromMillis(item.At(2).AsInt()),
              .doubtful = item.At(3).AsBool(),
              .totals = {item.At(4).AsDouble(), item.At(5).AsDouble(), LoadPartials(item.At(6))}};
    for (const Json& partials : item.At(7).items()) span.totals.without.push_back(LoadPartials(partials));
    spans_.push_back(std::move(span));
  }
}

}  // namespace weir::detect
