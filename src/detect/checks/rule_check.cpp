#include "detect/checks/rule_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "detect/checks/check_support.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxRuleStrays = 100'000;

}  // namespace

RuleCheck::RuleCheck(NamedSql rule, const Options& options)
    : rule_(std::move(rule)), key_("rule:" + rule_.name), tolerate_(options.tolerate) {
  if (expr::Aggregate::Matches(rule_.sql)) {
    per_batch_.emplace(rule_.sql);
  } else {
    per_record_ = expr::Expression::Compile(rule_.sql);
  }
  sensitive_ = AnyOverlap(fields(), options.sensitive);
}

std::vector<FieldPath> RuleCheck::fields() const {
  return per_batch_ ? per_batch_->fields() : per_record_->fields();
}

void RuleCheck::Begin(const BatchRef& batch, record::Reader& reader) {
  pass_ = {.batch = batch};
  if (per_batch_) per_batch_->Begin(reader);
  if (per_record_) per_record_->Attach(reader);
}

void RuleCheck::Observe(const record::Record& record) {
  ++pass_.records;
  std::optional<bool> holds;
  try {
    if (per_batch_) {
      per_batch_->Add(record);
      return;
    }
    per_record_->Visit(record, [&holds](const expr::Value& value) {
      if (const std::optional<bool> truth = value.AsTruth()) holds = *truth && holds.value_or(true);
    });
  } catch (const Error& error) {
    if (pass_.failed++ == 0) {
      pass_.error = error.what();
      pass_.first_failed_line = record.line;
    }
    return;
  }
  if (holds == true) ++pass_.held;
  if (holds != false) return;
  if (pass_.broken++ == 0) pass_.first_broken_line = record.line;
  if (tolerate_ > 0 && pass_.strays.size() < kMaxRuleStrays) {
    pass_.strays.push_back({record.index, record.line, "it breaks the rule " + rule_.name});
  }
}

bool RuleCheck::tolerated() const {
  return !pass_.strays.empty() && pass_.strays.size() == pass_.broken &&
         static_cast<double>(pass_.broken) <= tolerate_ * static_cast<double>(pass_.records);
}

void RuleCheck::JudgeAsBatch() {
  pass_.partials = per_batch_->Partials();
  if (pass_.batch.stream) per_batch_->Merge(pass_.partials, state_.window);
  pass_.window_open = pass_.batch.stream && state_.window_records + pass_.records < kCheckWindowRecords;
  std::optional<bool> holds = !state_.window_broken;
  try {
    if (!pass_.window_open) holds = per_batch_->Result(pass_.partials).AsTruth();
  } catch (const Error& error) {
    holds.reset();
    pass_.failed = pass_.records;
    pass_.error = error.what();
  }
  pass_.held = holds == true ? 1 : 0;
  pass_.broken = holds == false ? 1 : 0;
}

bool RuleCheck::TooLongUnchecked() const {
  if (pass_.held + pass_.broken > 0 || pass_.records == 0) return false;
  return !pass_.batch.stream || per_batch_ || state_.unchecked_run + pass_.records >= kCheckWindowRecords;
}

Finding RuleCheck::NewFinding(Kind kind, Severity severity) const {
  Finding finding{.kind = kind,
                  .severity = severity,
                  .subject = rule_.name,
                  .batch = pass_.batch.name,
                  .sequence = pass_.batch.sequence,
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
    for (size_t i = 0; i < pass_.partials.size() && !sensitive_; ++i) {
      values.push_back(Shorten(pass_.partials[i].Result(per_batch_->terms()[i].fold).ToJson().Dump(), 60));
    }
    finding.observed = values.empty() ? "false" : "false, with aggregates of " + ListInWords(values);
    finding.message = fmt::format("the batch breaks the rule {} ({})", rule_.name, rule_.sql);
    return finding;
  }
  const uint64_t checked = pass_.held + pass_.broken;
  const uint64_t unchecked = pass_.records - checked;
  finding.line = pass_.first_broken_line;
  finding.observed = fmt::format("false for {} of {}", Count(pass_.broken, "record"), checked);
  finding.message = fmt::format("the rule {} ({}) is {}", rule_.name, rule_.sql, finding.observed);
  if (unchecked > 0) finding.message += fmt::format("; {} could not be checked", Count(unchecked, "other"));
  if (tolerated()) finding.message += "; within `tolerate`, so set aside";
  finding.detail = {.share = static_cast<double>(pass_.broken) / static_cast<double>(checked),
                    .count = pass_.broken,
                    .unchecked = unchecked,
                    .record_sql = rule_.sql};
  return finding;
}

Finding RuleCheck::Unchecked(const std::vector<Finding>& found) const {
  Finding finding = NewFinding(Kind::kCheckFailed, Severity::kWarning);
  if (pass_.failed > 0) {
    finding.line = pass_.first_failed_line;
    finding.observed = sensitive_ ? "an error" : pass_.error;  // SQLite's message may quote a value.
    finding.message = fmt::format("the rule {} could not run on {}: {}", rule_.name,
                                  Count(pass_.failed, "record"), finding.observed);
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
  const double allowed = state_.accepted_share * static_cast<double>(pass_.held + pass_.broken);
  if (static_cast<double>(pass_.broken) > allowed || tolerated()) findings.push_back(Violation());
  if (pass_.failed > 0 || TooLongUnchecked()) findings.push_back(Unchecked(found));
  return findings;
}

void RuleCheck::Learn(const std::vector<Finding>& open) {
  if (per_batch_ && pass_.batch.stream) {
    state_.window = pass_.window_open ? pass_.partials : std::vector<expr::PartialAggregate>();
    state_.window_records = pass_.window_open ? state_.window_records + pass_.records : 0;
    state_.window_broken = pass_.broken > 0;
  }
  if (pass_.held + pass_.broken == 0) {
    if (!AnyBreaks(open, fields())) state_.unchecked_run += pass_.records;
    return;
  }
  const uint64_t gap = pass_.batch.stream ? kCheckWindowRecords : 1;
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
