#pragma once

#include <map>
#include <set>

#include "detect/check.h"
#include "detect/checks/check_support.h"
#include "detect/checks/segment_history.h"
#include "detect/checks/segment_observer.h"
#include "detect/options.h"

namespace weir::detect {

// Freshness and volume for each value of one `segment_by` field.
class SegmentCheck final : public Check {
 public:
  SegmentCheck(const FieldPath& field, const Options& options);

  std::string_view name() const override { return key_; }
  std::vector<FieldPath> fields() const override { return {field_}; }

  std::unique_ptr<Observer> MakeObserver() const override;
  void Take(const BatchRef& batch, Observation& observation) override;
  std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) override;
  void Learn(const std::vector<Finding>& open) override;
  void LearnExcused(const std::vector<Finding>& /*open*/) override {}
  void Accept(const std::vector<Finding>& findings) override;

  Json Save() const override;
  void Load(const Json& saved) override;

  // Whether it added the segments to a finding about a column that went dark.
  bool Explain(Finding& finding) const;
  void EraseValues(const ErasedText& erased);

 private:
  using Names = std::vector<std::string>;

  bool SeenBefore() const { return batch_.sequence && batch_.sequence.value <= last_sequence_; }
  void Renumber(SegmentCounts& seen);
  int64_t RowsInPeriod() const;
  bool IsDark(const SegmentHistory& history, const SegmentRows& counts, size_t column) const;
  bool HasOddVolume(const SegmentHistory& history, int64_t rows, int64_t total) const;
  std::string Subject(int64_t period) const;
  std::string InWords(const Names& names) const;
  Finding NewFinding(Kind kind, const Names& names, std::string subject) const;

  void FindMissing(std::vector<Finding>& findings) const;
  void FindOddVolumes(std::vector<Finding>& findings) const;
  void FindDarkColumns(const std::vector<Finding>& found, std::vector<Finding>& findings) const;
  void LearnColumns(SegmentHistory& history, const SegmentRows& counts, const std::vector<bool>& frozen);

  FieldPath field_;
  std::string key_;
  bool sensitive_;

  std::map<std::string, SegmentHistory> segments_;
  std::vector<FieldPath> columns_;
  std::set<size_t> patchy_;      // Columns that have lacked a value now and then.
  std::vector<int64_t> totals_;  // Rows by period.
  int64_t period_ = 0;
  int64_t last_sequence_ = 0;
  std::map<std::string, int64_t> window_;  // A stream's rows since the last period ended.
  std::vector<Finding> standing_;          // What that period showed.

  BatchRef batch_;
  std::map<std::string, SegmentRows> counts_;  // The batch's, with the rows of `window_`.
  bool overflowed_ = false;
  bool judged_ = false;  // Whether this batch ends a period.
  std::vector<Finding> shown_;
};

}  // namespace weir::detect
