#include "flow/shadow/comparison.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "flow/rewrite.h"
#include "flow/sensitive.h"
#include "flow/shadow/difference.h"
#include "flow/shadow/field_fate.h"

namespace weir::flow {
namespace {

using detect::Kind;

constexpr size_t kSamplesShown = 3;
constexpr size_t kPathsRemembered = 10'000;

bool OverlapsAny(const std::vector<FieldPath>& paths, const FieldPath& path) {
  return std::any_of(paths.begin(), paths.end(), [&](const FieldPath& one) { return one.Overlaps(path); });
}

// One side of the comparison: a batch's rows through a chain, narrow where that can be.
class ComparedRows {
 public:
  ComparedRows(Engine& engine, const control::Batch& batch, const Chain& chain,
               const std::vector<FieldPath>& fields)
      : narrow_(NarrowRows::Open(engine.views.Raw(batch), engine.ledger.batches.Strays(batch.sequence), chain,
                                 fields)),
        whole_(narrow_ ? nullptr : engine.views.Rows(batch, chain)) {}

  bool Next() { return narrow_ ? narrow_->Next(row) : whole_->Next(row); }
  Json Whole() const { return narrow_ ? narrow_->Whole(row) : row.value; }

  repair::Row row;

 private:
  std::unique_ptr<NarrowRows> narrow_;
  std::unique_ptr<repair::Rows> whole_;
};

class Comparer {
 public:
  Comparer(Engine& engine, const Rehearsal& rehearsal)
      : engine_(engine),
        feed_(rehearsal.incident().feed),
        repair_(*rehearsal.candidate().repair),
        sensitive_(SensitivePaths(engine, feed_)),
        unseen_(repair_.Reads()) {
    for (const detect::Finding& finding : rehearsal.findings()) {
      for (const FieldPath& field : finding.Fields()) own_.push_back(field);
      if (finding.to) new_.push_back(*finding.to);
    }
    for (const auto& added :
         engine.ledger.findings.OfKind(feed_, Kind::kFieldAdded, rehearsal.incident().began)) {
      new_.push_back(*added.finding.field);
    }
    for (const detect::Finding& finding : rehearsal.required()) {
      if (finding.field) fates_.emplace_back(finding);
    }
  }

  void AddBatch(const control::Batch& batch) {
    const Chain approved = engine_.views.ChainFor(batch);
    Chain extended = approved;
    extended.push_back(repair_);
    // Both sides are narrowed alike, so what they leave out is equal.
    std::vector<FieldPath> fields = repair_.Touches();
    fields.insert(fields.end(), own_.begin(), own_.end());
    fields.insert(fields.end(), new_.begin(), new_.end());
    ComparedRows old_rows(engine_, batch, approved, fields);
    ComparedRows new_rows(engine_, batch, extended, fields);
    // A program's stored output would hide a difference, so its second run gets a new folder.
    const std::string fresh = JoinPath(engine_.folder.scratch(), "second-run");
    RemoveTree(engine_.files, fresh);
    const auto again = repair_.programs().empty()
                           ? nullptr
                           : repair_.Apply(engine_.views.Rows(batch, approved), {&engine_.files, fresh});

    const repair::Row& before = old_rows.row;
    const repair::Row& after = new_rows.row;
    for (repair::Row second; old_rows.Next();) {
      if (!new_rows.Next() || after.index != before.index) {
        return Problem("lost",
                       fmt::format("{}:{} is lost, and no step sets it aside", batch.name, before.line));
      }
      if (again && (!again->Next(second) || second.value != after.value || second.aside != after.aside)) {
        Problem("random", fmt::format("the program is not deterministic: two runs differ at {}:{}",
                                      batch.name, before.line));
      }
      if (before.aside.empty()) AddRecord(batch, old_rows, new_rows);
    }
  }

  Comparison Finish(const detect::Baseline& baseline) {
    for (size_t i = 0; i < fates_.size() && result_.changed > 0; ++i) {
      for (const std::string& problem : fates_[i].Problems(repair_, baseline)) Problem(problem, problem);
    }
    RefuseUnknownNames(baseline);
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
      Problem(path.str(), fmt::format("the repair reads `{}`, which is no field of {}; did you mean `{}`?",
                                      path.str(), feed_, Nearest(path.str(), names)));
    }
  }

  void AddRecord(const control::Batch& batch, const ComparedRows& old_rows, const ComparedRows& new_rows) {
    const repair::Row& before = old_rows.row;
    const repair::Row& after = new_rows.row;
    ++result_.records;
    std::erase_if(unseen_, [&](const FieldPath& path) { return !ValuesAt(before.value, path).empty(); });
    if (after.failed && !before.failed) {
      Problem("failed", fmt::format("a step failed at {}:{}{}", batch.name, before.line,
                                    sensitive_.empty() ? ": " + after.reason : ""));
    }
    if (!after.aside.empty()) {
      ++result_.aside[after.aside];
      return;
    }
    for (FieldFate& fate : fates_) fate.Add(before.value, after.value, [&] { return old_rows.Whole(); });
    if (before.value == after.value) return;
    ++result_.changed;
    if (result_.samples.items().size() < kSamplesShown) {
      result_.samples.Push(Json::Object({{"batch", batch.name},
                                         {"line", before.line},
                                         {"before", Masked(old_rows.Whole(), sensitive_)},
                                         {"after", Masked(new_rows.Whole(), sensitive_)}}));
    }
    const Difference difference = differ_.Next(before.value, after.value);
    for (const FieldPath& path : difference.gone) {
      if (gone_.size() < kPathsRemembered && !OverlapsAny(own_, path)) gone_.insert(path);
    }
    for (const FieldPath& path : difference.altered) {
      if (judged_.contains(path)) continue;
      if (judged_.size() < kPathsRemembered) judged_.insert(path);
      const std::vector<std::string> users =
          OverlapsAny(own_, path) ? std::vector<std::string>() : UsersOf(path);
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
    for (const ProductOptions* product : engine_.options.Readers(feed_)) {
      const std::vector<FieldPath>& named = product->inputs.at(feed_).fields;
      const auto names_new = [&](const FieldPath& field) {
        return field.Overlaps(path) && std::any_of(new_.begin(), new_.end(), [&](const FieldPath& added) {
                 return added.Covers(field);
               });
      };
      const bool uses = is_new ? std::any_of(named.begin(), named.end(), names_new)
                               : engine_.lineage->Assess(product->name, feed_, path).verdict !=
                                     lineage::Verdict::kUnaffected;
      if (uses) users.push_back(product->name);
    }
    return users;
  }

  Engine& engine_;
  const std::string& feed_;
  const repair::Repair& repair_;
  std::vector<FieldPath> sensitive_;
  std::vector<FieldPath> unseen_;  // What the repair reads and no record has had so far.
  std::vector<FieldPath> own_;     // The incident's fields.
  std::vector<FieldPath> new_;     // Those that appeared with it, or since.
  std::vector<FieldFate> fates_;
  Differ differ_;
  std::set<FieldPath> judged_;
  std::set<FieldPath> gone_;
  std::set<std::string> said_;
  Comparison result_;
};

}  // namespace

Comparison Compare(Engine& engine, const Rehearsal& rehearsal, const detect::Baseline& baseline) {
  Comparer comparer(engine, rehearsal);
  for (const control::Batch& batch : rehearsal.batches()) {
    if (batch.from >= rehearsal.incident().began) comparer.AddBatch(batch);
  }
  return comparer.Finish(baseline);
}

}  // namespace weir::flow
