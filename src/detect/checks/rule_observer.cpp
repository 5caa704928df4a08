#include "detect/checks/rule_observer.h"

#include <optional>

#include "base/error.h"
#include "expr/aggregate.h"

namespace weir::detect {
namespace {

constexpr size_t kMaxRuleStrays = 100'000;

class RuleObserver final : public Observer {
 public:
  RuleObserver(const NamedSql& rule, bool lists_strays) : name_(rule.name), lists_strays_(lists_strays) {
    if (expr::Aggregate::Matches(rule.sql)) {
      per_batch_.emplace(rule.sql);
    } else {
      per_record_ = expr::Expression::Compile(rule.sql);
    }
  }

  void Begin(record::Reader& reader) override {
    counts_ = {};
    if (per_batch_) per_batch_->Begin(reader);
    if (per_record_) per_record_->Attach(reader);
  }

  void Observe(const record::Record& record) override {
    ++counts_.records;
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
      if (counts_.failed++ == 0) {
        counts_.error = error.what();
        counts_.first_failed_line = record.line;
      }
      return;
    }
    if (holds == true) ++counts_.held;
    if (holds != false) return;
    if (counts_.broken++ == 0) counts_.first_broken_line = record.line;
    if (lists_strays_ && counts_.strays.size() < kMaxRuleStrays) {
      counts_.strays.push_back({record.index, record.line, "it breaks the rule " + name_});
    }
  }

  std::unique_ptr<Observation> Finish() override {
    if (per_batch_) counts_.partials = per_batch_->Partials();
    return std::make_unique<RuleCounts>(std::move(counts_));
  }

 private:
  std::string name_;
  bool lists_strays_;
  std::optional<expr::Expression> per_record_;
  std::optional<expr::Aggregate> per_batch_;
  RuleCounts counts_;
};

}  // namespace

std::unique_ptr<Observer> MakeRuleObserver(const NamedSql& rule, bool lists_strays) {
  return std::make_unique<RuleObserver>(rule, lists_strays);
}

}  // namespace weir::detect
