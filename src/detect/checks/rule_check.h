#pragma once

#include <optional>

#include "detect/check.h"
#include "detect/options.h"
#include "expr/aggregate.h"

namespace weir::detect {

// One coherence rule: SQL that must hold for each record, or, if it is an aggregate, for each batch.
class RuleCheck final : public Check {
 public:
  RuleCheck(NamedSql rule, const Options& options);

  std::string_view name() const override { return key_; }
  std::vector<FieldPath> fields() const override;

  void Begin(const BatchRef& batch, record::Reader& reader) override;
  void Observe(const record::Record& record) override;
  std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) override;
  void Learn(const std::vector<Finding>& open) override;
  void Accept(const std::vector<Finding>& findings) override;

  Json Save() const override;
  void Load(const Json& saved) override;

  bool tolerated() const;
  const std::vector<Stray>& strays() const { return pass_.strays; }

 private:
  // What one batch gave.
  struct Pass {
    BatchRef batch;
    uint64_t records = 0;
    uint64_t held = 0;
    uint64_t broken = 0;
    uint64_t failed = 0;  // The SQL raised an error.
    uint64_t first_broken_line = 0;
    uint64_t first_failed_line = 0;
    std::string error;
    std::vector<Stray> strays;
    // A batch rule's, with those of a stream's unfinished window.
    std::vector<expr::PartialAggregate> partials;
    bool window_open = false;
  };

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
  std::optional<expr::Expression> per_record_;
  std::optional<expr::Aggregate> per_batch_;
  Pass pass_;
  State state_;
};

}  // namespace weir::detect
