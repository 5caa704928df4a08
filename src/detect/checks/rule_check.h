#pragma once

#include <optional>

#include "detect/check.h"
#include "detect/checks/rule_observer.h"
#include "detect/options.h"
#include "expr/aggregate.h"

namespace weir::detect {

// One coherence rule: SQL that must hold for each record, or, if it is an aggregate, for each batch.
class RuleCheck final : public Check {
 public:
  RuleCheck(NamedSql rule, const Options& options);

  std::string_view name() const override { return key_; }
  std::vector<FieldPath> fields() const override { return fields_; }

  std::unique_ptr<Observer> MakeObserver() const override;
  void Take(const BatchRef& batch, Observation& observation) override;
  std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) override;
  void Learn(const std::vector<Finding>& open) override;
  void Accept(const std::vector<Finding>& findings) override;

  Json Save() const override;
  void Load(const Json& saved) override;

  bool tolerated() const;
  const std::vector<Stray>& strays() const { return counts_.strays; }

 private:
  // What is kept from batch to batch.
  struct State {
    bool ever_checked = false;
    bool has_gaps = false;       // It has gone unchecked and come back, as on a weekly column.
    uint64_t unchecked_run = 0;  // Records since the last that could be checked.
    double accepted_share = 0;   // Of records that may break it.
    std::vector<expr::PartialAggregate> window;
    uint64_t window_records = 0;
    bool window_broken = false;  // By the last full window.
  };

  void JudgeAsBatch();
  bool TooLongUnchecked() const;
  Finding NewFinding(Kind kind, Severity severity) const;
  Finding Violation() const;
  Finding Unchecked(const std::vector<Finding>& found) const;

  NamedSql rule_;
  std::string key_;
  double tolerate_;
  bool sensitive_;
  std::vector<FieldPath> fields_;
  std::optional<expr::Aggregate> per_batch_;
  State state_;

  BatchRef batch_;
  RuleCounts counts_;  // Once it is judged, its partials include those of a stream's unfinished window.
  bool window_open_ = false;
};

}  // namespace weir::detect
