#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "detect/contract/contract_observer.h"
#include "detect/contract/declared_checks.h"

namespace weir::detect {
namespace {

// A share of a stream is judged over this many values at least.
constexpr int64_t kContractWindowValues = 1000;

class ContractCheck final : public Check {
 public:
  ContractCheck(std::shared_ptr<const schema::Contract> contract, const Options& options)
      : contract_(std::move(contract)), sensitive_(options.sensitive) {}

  std::string_view name() const override { return "contract"; }

  std::vector<FieldPath> fields() const override {
    std::vector<FieldPath> paths;
    for (const schema::ContractField& field : contract_->fields) paths.push_back(field.path);
    for (const schema::QualityRule& rule : contract_->rules)
      paths.insert(paths.end(), rule.fields.begin(), rule.fields.end());
    return paths;
  }

  std::unique_ptr<Observer> MakeObserver() const override { return MakeContractObserver(contract_); }

  void Take(const BatchRef& batch, Observation& observation) override {
    batch_ = batch;
    counts_ = std::move(dynamic_cast<ContractCounts&>(observation));
    next_windows_ = windows_;
  }

  std::vector<Finding> Judge(Time /*time*/, const std::vector<Finding>& found) override {
    findings_.clear();
    for (size_t i = 0; i < contract_->fields.size(); ++i) JudgeField(contract_->fields[i], counts_.fields[i]);
    for (size_t rule = 0; rule < contract_->rules.size(); ++rule) JudgeRule(rule);
    JudgeLatency();
    ReportUnenforced();
    // A change that a detector has named needs no second finding for each clause that it breaks.
    std::erase_if(findings_, [&](const Finding& finding) {
      return finding.field && !open_.contains(finding.Key()) &&
             std::ranges::any_of(found, [&](const Finding& named) {
               return named.severity == Severity::kBreaking && named.field &&
                      named.field->Covers(*finding.field) && named.kind != Kind::kRuleViolated &&
                      !named.ended;
             });
    });
    for (Finding& finding : findings_) {
      if (accepted_.contains(finding.Key()))
        finding.severity = std::min(finding.severity, Severity::kWarning);
    }
    return std::move(findings_);
  }

  void Learn(const std::vector<Finding>& open) override {
    open_.clear();
    for (const Finding& finding : open) {
      if (finding.subject.starts_with(kPrefix)) open_.insert(finding.Key());
    }
    windows_ = next_windows_;
  }

  // The contract still says what it said, so an accepted breach goes on as a warning until it is edited.
  void Accept(const std::vector<Finding>& findings) override {
    for (const Finding& finding : findings) {
      if (finding.subject.starts_with(kPrefix) && finding.severity == Severity::kBreaking)
        accepted_.insert(finding.Key());
    }
  }

  Json Save() const override {
    return Json::Object({{"digest", contract_->digest},
                         {"open", std::vector(open_.begin(), open_.end())},
                         {"accepted", std::vector(accepted_.begin(), accepted_.end())},
                         {"windows", windows_}});
  }

  void Load(const Json& saved) override {
    for (const std::string& key : saved["open"].AsStrings()) open_.insert(key);
    if (saved["digest"].text() != contract_->digest) return;
    for (const std::string& key : saved["accepted"].AsStrings()) accepted_.insert(key);
    windows_ = saved["windows"];
  }

 private:
  static constexpr std::string_view kPrefix = "contract: ";

  Finding& Add(Kind kind, Severity severity, std::string_view clause, std::string message) {
    return findings_.emplace_back(Finding{
        .kind = kind,
        .severity = severity,
        .subject = fmt::format("{}{}", kPrefix, clause),
        .batch = batch_.name,
        .sequence = batch_.sequence,
        .message = std::move(message),
        .detail = {.contract = std::string(BaseName(contract_->file)), .clause = std::string(clause)}});
  }

  std::string Example(const FieldPath& field, const Breaches& breaches) const {
    const bool hidden =
        std::ranges::any_of(sensitive_, [&](const FieldPath& path) { return path.Overlaps(field); });
    return hidden || breaches.example.empty() ? "" : ", such as " + breaches.example;
  }

  void AddBreach(const FieldPath& field, std::string_view clause, const std::string& demand,
                 const Breaches& breaches, uint64_t out_of, std::string_view fault) {
    if (breaches.count == 0) return;
    const std::string observed = fmt::format("{} in {} of {}{}", fault, breaches.count,
                                             Count(out_of, "value"), Example(field, breaches));
    Finding& finding =
        Add(Kind::kRuleViolated, Severity::kBreaking, clause,
            fmt::format("The contract says that `{}` is {}, and it is {}.", field.str(), demand, observed));
    finding.field = field;
    finding.line = breaches.line;
    finding.expected = demand;
    finding.observed = observed;
  }

  void JudgeField(const schema::ContractField& declared, const ContractCounts::Field& field) {
    if (declared.required || declared.expected) {
      AddBreach(declared.path, "required", "required", field.gaps, field.places,
                declared.required && field.present > 0 ? "absent or null" : "absent");
    }
    for (size_t i = 0; i < schema::kClauseCount; ++i) {
      const auto clause = static_cast<schema::Clause>(i);
      if (field.broken[i].count > 0)
        AddBreach(declared.path, Name(clause), Demand(declared, clause), field.broken[i], field.filled,
                  "not");
    }
    AddBreach(declared.path, "uniqueItems", "a list with no item twice",
              {field.repeated_items.count, field.repeated_items.line}, field.filled, "not");
  }

  // The share in the stream's last full window, or nothing before there is one.
  std::optional<double> WindowedPercent(const schema::QualityRule& rule, uint64_t count, uint64_t places) {
    const Json& window = windows_[rule.name];
    int64_t counted = window["count"].IntOr(0) + static_cast<int64_t>(count);
    int64_t total = window["total"].IntOr(0) + static_cast<int64_t>(places);
    std::optional<double> percent;
    if (!window["percent"].is_null()) percent = window["percent"].AsDouble();
    if (total >= kContractWindowValues) {
      percent = 100.0 * static_cast<double>(counted) / static_cast<double>(total);
      counted = total = 0;
    }
    next_windows_.Set(rule.name, Json::Object({{"count", counted}, {"total", total}, {"percent", percent}}));
    return percent;
  }

  void JudgeRule(size_t index) {
    const schema::QualityRule& rule = contract_->rules[index];
    const auto& [measure, places] = counts_.rules[index];
    if (!measure || (rule.fields.empty() && batch_.stream)) {
      Add(Kind::kCheckFailed, measure ? Severity::kInfo : Severity::kWarning, rule.name,
          fmt::format("The contract's rule {} is not checked: {}.", rule.name,
                      measure ? "a stream has no batches to count rows in"
                              : "the batch has too many values to keep apart"));
      return;
    }
    std::optional<double> value = static_cast<double>(measure->count);
    if (rule.percent) {
      value = places == 0 ? std::nullopt : std::optional(100 * *value / static_cast<double>(places));
      // A rule that allows none is broken by the first.
      if (batch_.stream && !(rule.high && rule.high->value == 0))
        value = WindowedPercent(rule, measure->count, places);
    }
    if (!value || rule.Allows(*value)) return;

    std::vector<std::string> names;
    names.reserve(rule.fields.size());
    for (const FieldPath& field : rule.fields) names.push_back("`" + field.str() + "`");
    const std::string observed =
        rule.percent ? fmt::format("{:.3g}%", *value) : std::to_string(measure->count);
    Finding& finding =
        Add(Kind::kRuleViolated, *ParseSeverity(rule.severity), rule.name,
            fmt::format("The contract says that {}{} must be {}, and it is {}{}.", Name(rule.metric),
                        names.empty() ? "" : " of " + ListInWords(names), rule.demand, observed,
                        names.empty() ? "" : Example(rule.fields[0], *measure)));
    finding.line = measure->line;
    finding.expected = rule.demand;
    finding.observed = observed;
    if (rule.fields.empty()) return;
    finding.field = rule.fields[0];
    finding.related.assign(rule.fields.begin() + 1, rule.fields.end());
  }

  void JudgeLatency() {
    if (!counts_.newest) return;
    const Duration age = batch_.date.value_or(batch_.arrived) - *counts_.newest;
    if (age <= *contract_->latency) return;
    Finding& finding = Add(Kind::kStale, Severity::kWarning, "latency",
                           fmt::format("The contract allows a latency of {}, and the newest `{}` is {} old.",
                                       FormatDuration(*contract_->latency), contract_->latency_field->str(),
                                       FormatDuration(age)));
    finding.field = contract_->latency_field;
    finding.expected = "at most " + FormatDuration(*contract_->latency);
    finding.observed = FormatDuration(age);
  }

  void ReportUnenforced() {
    std::vector<std::string> clauses;
    for (const schema::Unenforced& clause : contract_->unenforced)
      clauses.push_back(fmt::format("{} (line {})", clause.what, clause.line));
    if (clauses.empty()) return;
    Add(Kind::kCheckFailed, Severity::kInfo, "unenforced " + contract_->digest.substr(0, 8),
        fmt::format("Weir does not enforce {} of {}: {}. `weir contract show` says why.",
                    Count(std::ssize(clauses), "clause"), BaseName(contract_->file),
                    Shorten(ListInWords(clauses), 300)));
  }

  std::shared_ptr<const schema::Contract> contract_;
  std::vector<FieldPath> sensitive_;
  std::set<std::string> open_;
  std::set<std::string> accepted_;
  Json windows_;  // By rule.

  BatchRef batch_;
  ContractCounts counts_;
  Json next_windows_;
  std::vector<Finding> findings_;
};

}  // namespace

void ApplyContract(const schema::Contract& contract, Options& options) {
  if (!options.every) options.every = contract.frequency ? contract.frequency : contract.latency;
  for (const schema::ContractField& field : contract.fields) {
    if (field.sensitive) options.sensitive.push_back(field.path);
  }
}

std::unique_ptr<Check> MakeContractCheck(std::shared_ptr<const schema::Contract> contract,
                                         const Options& options) {
  return std::make_unique<ContractCheck>(std::move(contract), options);
}

}  // namespace weir::detect
