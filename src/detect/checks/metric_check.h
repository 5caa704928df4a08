#pragma once

#include "detect/check.h"
#include "detect/checks/check_support.h"
#include "detect/checks/distortion.h"
#include "detect/options.h"

namespace weir::detect {

// Keeps one metric's partial aggregates batch by batch, so that an incident can say how far it is off.
class MetricCheck final : public Check {
 public:
  MetricCheck(NamedSql metric, const Options& options);

  std::string_view name() const override { return key_; }
  std::vector<FieldPath> fields() const override { return aggregate_.fields(); }

  std::unique_ptr<Observer> MakeObserver() const override;
  void Take(const BatchRef& batch, Observation& observation) override;
  std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) override;
  void Learn(const std::vector<Finding>& open) override { Keep(AnyBreaks(open, fields())); }
  void LearnExcused(const std::vector<Finding>& /*open*/) override { Keep(/*doubtful=*/true); }
  void Accept(const std::vector<Finding>& findings) override;

  Json Save() const override;
  void Load(const Json& saved) override;

  Json Estimate(const std::vector<Finding>& findings, Sequence from, Sequence through);
  void EraseValues(const ErasedText& erased);
  const Json& breaks() const { return breaks_; }

 private:
  // One batch, or several neighbours once there are many.
  struct Span {
    Sequence first;
    Sequence last;
    Time time;
    bool doubtful = false;  // It is no measure of what is normal.
    MetricTotals totals;
  };

  void Keep(bool doubtful);
  void Compact();
  MetricTotals Before(size_t end, const std::vector<Finding>& findings) const;

  NamedSql metric_;
  std::string key_;
  expr::Aggregate aggregate_;
  bool sensitive_;
  std::vector<Span> spans_;  // Oldest first.
  Json breaks_ = Json::Array();

  Span current_;
  std::string batch_;
  std::string error_;
};

}  // namespace weir::detect
