#include "recover/shadow/comparison.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "recover/grounds.h"
#include "recover/shadow/difference.h"
#include "view/paired_rows.h"
#include "view/sensitive.h"

namespace weir::recover {
namespace {

using detect::Kind;

constexpr size_t kSamplesShown = 3;
constexpr size_t kPathsRemembered = 10'000;

class Comparer {
 public:
  Comparer(const inspect::Deps& deps, const ShadowBacklog& shadow, const detect::Baseline& baseline)
      : deps_(deps),
        feed_(shadow.incident().feed),
        repair_(*shadow.candidate().repair),
        sensitive_(view::SensitivePaths(deps.options, deps.tables, feed_)),
        unseen_(repair_.Reads()),
        proof_(GroundsFor(deps.tables, shadow.incident(), baseline), repair_) {
    for (const detect::Finding& finding : shadow.findings()) {
      for (const FieldPath& field : finding.Fields()) own_.push_back(field);
      if (finding.to) new_.push_back(*finding.to);
    }
    for (const auto& added : deps.tables.findings.OfKind(feed_, Kind::kFieldAdded, shadow.incident().began)) {
      new_.push_back(*added.finding.field);
    }
    for (const repair::StepOutline& step : repair_.Outline()) {
      if (step.kind == "move" && OverlapsAny(new_, step.reads.front())) moved_.push_back(step.reads.front());
    }
  }

  void AddBatch(const control::Batch& batch) {
    const view::Chain approved = deps_.views.ChainFor(batch);
    std::vector<FieldPath> fields = proof_.Fields();
    fields.insert(fields.end(), own_.begin(), own_.end());
    fields.insert(fields.end(), new_.begin(), new_.end());
    view::PairedRows rows(deps_, batch, approved, {repair_}, std::move(fields));
    // A program's stored output would hide a difference, so its second run gets a new folder.
    const std::string fresh = JoinPath(deps_.options.state.shadow(feed_), "second-run");
    RemoveTree(deps_.files, fresh);
    const auto again = repair_.programs().empty()
                           ? nullptr
                           : repair_.Apply(deps_.views.Rows(batch, approved), {&deps_.files, fresh});

    const repair::Row& before = rows.before();
    const repair::Row& after = rows.after();
    for (repair::Row second; rows.Next();) {
      if (again && (!again->Next(second) || second.value != after.value || second.aside != after.aside)) {
        Problem("random", fmt::format("the program is not deterministic: two runs differ at {}:{}",
                                      batch.name, before.line));
      }
      if (before.aside.empty()) AddRecord(batch, rows);
    }
  }

  Comparison Finish(const detect::Baseline& baseline) {
    RefuseUnknownNames(baseline);
    result_.evidence = proof_.Weigh();
    for (const repair::Evidence& evidence : result_.evidence) {
      if (!evidence.passes()) Problem(evidence.reason, evidence.Problem());
    }
    result_.gone.assign(gone_.begin(), gone_.end());
    return std::move(result_);
  }

 private:
  void Problem(const std::string& key, std::string message) {
    constexpr size_t kProblemsShown = 20;
    if (result_.problems.size() < kProblemsShown && said_.insert(key).second)
      result_.problems.push_back(std::move(message));
  }

  // SQL would read a misspelt name as NULL, and a step would take it for an absent field.
  void RefuseUnknownNames(const detect::Baseline& baseline) {
    if (unseen_.empty() || result_.records == 0) return;
    std::vector<FieldPath> known = own_;
    known.insert(known.end(), new_.begin(), new_.end());
    const Json described = baseline.Describe();
    for (const Json& field : described["fields"].items())
      known.push_back(FieldPath::Parse(field["path"].text()));
    std::vector<std::string> names;
    names.reserve(known.size());
    for (const FieldPath& path : known) names.push_back(path.str());
    for (const FieldPath& path : unseen_) {
      if (std::any_of(known.begin(), known.end(), [&](const FieldPath& field) { return path.Covers(field); }))
        continue;
      Problem(path.str(), fmt::format("the repair reads `{}`, which is no field of {}{}", path.str(), feed_,
                                      DidYouMean(path.str(), names, "`")));
    }
  }

  void AddRecord(const control::Batch& batch, const view::PairedRows& rows) {
    const repair::Row& before = rows.before();
    const repair::Row& after = rows.after();
    proof_.Add(
        before, after, batch.sequence.value, [&] { return rows.WholeBefore(); },
        [&] { return rows.WholeAfter(); });
    ++result_.records;
    std::erase_if(unseen_,
                  [&](const FieldPath& path) { return !expr::ValuesAt(before.value, path).empty(); });
    if (after.failed && !before.failed) {
      Problem("failed", fmt::format("a step failed at {}:{}{}", batch.name, before.line,
                                    sensitive_.empty() ? ": " + after.reason : ""));
    }
    if (!after.aside.empty()) {
      ++result_.aside[after.aside];
      return;
    }
    if (before.value == after.value) return;
    ++result_.changed;
    if (result_.samples.size() < kSamplesShown) {
      result_.samples.push_back({batch.name, before.line, view::Masked(rows.WholeBefore(), sensitive_),
                                 view::Masked(rows.WholeAfter(), sensitive_)});
    }
    const Difference difference = differ_.Next(before.value, after.value);
    for (const FieldPath& path : difference.gone) {
      if (gone_.size() < kPathsRemembered && !OverlapsAny(own_, path)) gone_.insert(path);
    }
    for (const FieldPath& path : difference.altered) {
      if (judged_.contains(path)) continue;
      if (judged_.size() < kPathsRemembered) judged_.insert(path);
      const std::vector<std::string> users =
          OverlapsAny(own_, path) || OverlapsAny(moved_, path) ? std::vector<std::string>() : UsersOf(path);
      if (users.empty()) continue;
      Problem(
          path.str(),
          fmt::format("the repair alters `{}` at {}:{}, which is not part of the incident and is used by {}",
                      path.str(), batch.name, before.line, ListInWords(users)));
    }
  }

  // A field that came with the change is used only by a product that names it.
  std::vector<std::string> UsersOf(const FieldPath& path) const {
    const bool is_new = OverlapsAny(new_, path);
    std::vector<std::string> users;
    for (const config::ProductOptions* product : deps_.options.Readers(feed_)) {
      const std::vector<FieldPath>& named = product->inputs.at(feed_).fields;
      const auto names_new = [&](const FieldPath& field) {
        return field.Overlaps(path) && std::any_of(new_.begin(), new_.end(), [&](const FieldPath& added) {
                 return added.Covers(field);
               });
      };
      const bool uses =
          is_new ? std::any_of(named.begin(), named.end(), names_new)
                 : deps_.lineage.Assess(product->name, feed_, path).verdict != lineage::Verdict::kUnaffected;
      if (uses) users.push_back(product->name);
    }
    return users;
  }

  const inspect::Deps& deps_;
  const std::string& feed_;
  const repair::Repair& repair_;
  std::vector<FieldPath> sensitive_;
  std::vector<FieldPath> unseen_;  // What the repair reads and no record has had so far.
  repair::Proof proof_;
  std::vector<FieldPath> own_;    // The incident's fields.
  std::vector<FieldPath> new_;    // Those that appeared with it, or since.
  std::vector<FieldPath> moved_;  // Those of them that a product keeps if it names them.
  Differ differ_;
  std::set<FieldPath> judged_;
  std::set<FieldPath> gone_;
  std::set<std::string> said_;
  Comparison result_;
};

}  // namespace

Comparison Compare(const inspect::Deps& deps, const ShadowBacklog& shadow, const detect::Baseline& baseline) {
  Comparer comparer(deps, shadow, baseline);
  for (const control::Batch& batch : shadow.batches()) {
    if (shadow.Repairs(batch)) comparer.AddBatch(batch);
  }
  return comparer.Finish(baseline);
}

}  // namespace weir::recover
