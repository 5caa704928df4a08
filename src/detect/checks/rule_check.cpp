#include "detect/checks/rule_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "detect/checks/check_support.h"

namespace weir::detect {

RuleCheck::RuleCheck(NamedSql rule, const Options& options)
    : rule_(std::move(rule)), key_("rule:" + rule_.name), tolerate_(options.tolerate) {
  if (expr::Aggregate::Matches(rule_.sql)) {
    fields_ = per_batch_.emplace(rule_.sql).fields();
  } else {
    fields_ = expr::Expression::Compile(rule_.sql).fields();
  }
  sensitive_ = AnyOverlap(fields(), options.sensitive);
}

std::unique_ptr<Observer> RuleCheck::MakeObserver() const { return MakeRuleObserver(rule_, tolerate_ > 0); }

void RuleCheck::Take(const BatchRef& batch, Observation& observation) {
  batch_ = batch;
  counts_ = std::move(dynamic_cast<RuleCounts&>(observation));
}

bool RuleCheck::tolerated() const {
  return !counts_.strays.empty() && counts_.strays.size() == counts_.broken &&
         static_cast<double>(counts_.broken) <= tolerate_ * static_cast<double>(counts_.records);
}

void RuleCheck::JudgeAsBatch() {
  if (batch_.stream) per_batch_->Merge(counts_.partials, state_.window);
  window_open_ = batch_.stream && state_.window_records + counts_.records < kCheckWindowRecords;
  std::optional<bool> holds = !state_.window_broken;
  try {
    if (!window_open_) holds = per_batch_->Result(counts_.partials).AsTruth();
  } catch (const Error& error) {
    holds.reset();
    counts_.failed = counts_.records;
    counts_.error = error.what();
  }
  counts_.held = holds == true ? 1 : 0;
  counts_.broken = holds == false ? 1 : 0;
}

bool RuleCheck::TooLongUnchecked() const {
  if (counts_.held + counts_.broken > 0 || counts_.records == 0) return false;
  return !batch_.stream || per_batch_ || state_.unchecked_run + counts_.records >= kCheckWindowRecords;
}

Finding RuleCheck::NewFinding(Kind kind, Severity severity) const {
  Finding finding{.kind = kind,
                  .severity = severity,
                  .subject = rule_.name,
                  .batch = batch_.name,
                  .sequence = batch_.sequence,
                  .expected = rule_.sql};
  if (const std::vector<FieldPath> read = fields(); !read.empty()) {
    finding.field = read[0];
    finding.related.assign(read.begin() + 1, read.end());
  }
  return finding;
}

Finding RuleCheck::Violation() const {
  Finding finding = NewFinding(Kind::kRuleViolated, tolerated() ? Severity::kInfo : Severity::kBreaking);
  if (per_batch_) {
    std::vector<std::string> values;
    for (size_t i = 0; i < counts_.partials.size() && !sensitive_; ++i) {
      values.push_back(Shorten(counts_.partials[i].Result(per_batch_->terms()[i].fold).ToJson().Dump(), 60));
    }
    finding.observed = values.empty() ? "false" : "false, with aggregates of " + ListInWords(values);
    finding.message = fmt::format("the batch breaks the rule {} ({})", rule_.name, rule_.sql);
    return finding;
  }
  const uint64_t checked = counts_.held + counts_.broken;
  const uint64_t unchecked = counts_.records - checked;
  finding.line = counts_.first_broken_line;
  finding.observed = fmt::format("false for {} of {}", Count(counts_.broken, "record"), checked);
  finding.message = fmt::format("the rule {} ({}) is {}", rule_.name, rule_.sql, finding.observed);
  if (unchecked > 0) finding.message += fmt::format("; {} could not be checked", Count(unchecked, "other"));
  if (tolerated()) finding.message += "; within `tolerate`, so set aside";
  finding.detail = {.share = static_cast<double>(counts_.broken) / static_cast<double>(checked),
                    .count = counts_.broken,
                    .unchecked = unchecked,
                    .record_sql = rule_.sql};
  return finding;
}

Finding RuleCheck::Unchecked(const std::vector<Finding>& found) const {
  Finding finding = NewFinding(Kind::kCheckFailed, Severity::kWarning);
  if (counts_.failed > 0) {
    finding.line = counts_.first_failed_line;
    finding.observed = sensitive_ ? "an error" : counts_.error;  // SQLite's message may quote a value.
    finding.message = fmt::format("the rule {} could not run on {}: {}", rule_.name,
                                  Count(counts_.failed, "record"), finding.observed);
    return finding;
  }
  // Nobody needs a second alert for a field that is already reported, or for a column's usual day off.
  if (state_.has_gaps || AnyBreaks(found, fields())) finding.severity = Severity::kInfo;
  finding.observed = "NULL";
  finding.message = fmt::format("the rule {} ({}) checked nothing: it is NULL for {}", rule_.name, rule_.sql,
                                per_batch_ ? "the batch" : "every record");
  if (!state_.ever_checked) finding.message += ", and always has been; check the names of its fields";
  return finding;
}

std::vector<Finding> RuleCheck::Judge(Time /*time*/, const std::vector<Finding>& found) {
  if (per_batch_) JudgeAsBatch();
  std::vector<Finding> findings;
  const double allowed = state_.accepted_share * static_cast<double>(counts_.held + counts_.broken);
  if (static_cast<double>(counts_.broken) > allowed || tolerated()) findings.push_back(Violation());
  if (counts_.failed > 0 || TooLongUnchecked()) findings.push_back(Unchecked(found));
  return findings;
}

void RuleCheck::Learn(const std::vector<Finding>& open) {
  if (per_batch_ && batch_.stream) {
    state_.window = window_open_ ? counts_.partials : std::vector<expr::PartialAggregate>();
    state_.window_records = window_open_ ? state_.window_records + counts_.records : 0;
    state_.window_broken = counts_.broken > 0;
  }
  if (counts_.held + counts_.broken == 0) {
    if (!AnyBreaks(open, fields())) state_.unchecked_run += counts_.records;
    return;
  }
  const uint64_t gap = batch_.stream ? kCheckWindowRecords : 1;
  state_.has_gaps |= state_.ever_checked && state_.unchecked_run >= gap;
  state_.ever_checked = true;
  state_.unchecked_run = 0;
}

// A few exceptions can become normal. A rule that most records break is wrong, and only an edit of the
// configuration should silence it.
void RuleCheck::Accept(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.kind != Kind::kRuleViolated || finding.subject != rule_.name) continue;
    const double share = finding.detail.ShareOrAll();
    if (share < 0.25) state_.accepted_share = std::max(state_.accepted_share, 2 * share);
    state_.window_broken = false;
  }
}

Json RuleCheck::Save() const {
  return Json::Object({{"sql", rule_.sql},
                       {"ever_checked", state_.ever_checked},
                       {"has_gaps", state_.has_gaps},
                       {"unchecked_run", state_.unchecked_run},
                       {"accepted_share", state_.accepted_share},
                       {"window", SavePartials(state_.window)},
                       {"window_records", state_.window_records},
                       {"window_broken", state_.window_broken}});
}

void RuleCheck::Load(const Json& saved) {
  state_ = {};
  if (saved["sql"].text() != rule_.sql) return;
  state_ = {.ever_checked = saved["ever_checked"].AsBool(),
            .has_gaps = saved["has_gaps"].AsBool(),
            .unchecked_run = static_cast<uint64_t>(saved["unchecked_run"].AsInt()),
            .accepted_share = saved["accepted_share"].AsDouble(),
            .window = LoadPartials(saved["window"]),
            .window_records = static_cast<uint64_t>(saved["window_records"].AsInt()),
            .window_broken = saved["window_broken"].AsBool()};
}

}  // namespace weir::detect
