#include "flow/shadow/comparison.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "flow/sensitive.h"
#include "flow/shadow/difference.h"

namespace weir::flow {
namespace {

using detect::Kind;

constexpr size_t kSamplesShown = 3;
constexpr size_t kPathsRemembered = 10'000;

bool OverlapsAny(const std::vector<FieldPath>& paths, const FieldPath& path) {
  return std::any_of(paths.begin(), paths.end(), [&](const FieldPath& one) { return one.Overlaps(path); });
}

// Whether a field has shown one value, or more.
struct Variety {
  std::optional<std::string> first;
  bool varied = false;

  void Add(const std::vector<const Json*>& values) {
    for (size_t i = 0; i < values.size() && !varied; ++i) {
      const std::string text =
          values[i]->text().empty() ? values[i]->Dump() : ToLower(Trim(values[i]->text()));
      if (!first) first = text;
      varied = text != *first;
    }
  }
};

// Follows one of the incident's fields through the repair, to see that its information survives.
struct FieldFate {
  detect::Finding finding;
  Variety before;
  Variety after;
  int64_t emptied = 0;  // Records with a value under the new name, and none under the old after the repair.

  void Add(const Json& old_record, const Json& new_record) {
    const std::vector<const Json*> moved =
        finding.to ? ValuesAt(old_record, *finding.to) : std::vector<const Json*>();
    const std::vector<const Json*> repaired = ValuesAt(new_record, *finding.field);
    before.Add(moved);
    before.Add(ValuesAt(old_record, *finding.field));
    after.Add(repaired);
    if (!moved.empty() && repaired.empty()) ++emptied;
  }

  bool BecameConstant(const repair::Repair& repair, const detect::Baseline& baseline) const {
    const bool usually_varies = baseline.Varies(*finding.field);
    if (OverlapsAny(repair.Constants(), *finding.field) && (usually_varies || before.varied)) return true;
    if (!after.first || after.varied) return false;
    if (!before.first)
      return usually_varies && (finding.kind == Kind::kFieldRemoved || finding.kind == Kind::kWentEmpty);
    // Times that were close fall together when they are put back in a coarser unit or format.
    const bool coarser = finding.kind == Kind::kUnitChanged
                             ? ParseDouble(*after.first).value_or(0) > 1e8
                             : finding.kind == Kind::kFormatChanged && ParseTime(*after.first);
    return before.varied && !coarser;
  }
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
      if (finding.field) fates_.push_back({finding});
    }
  }

  void AddBatch(const control::Batch& batch) {
    const Chain approved = engine_.views.ChainFor(batch);
    Chain extended = approved;
    extended.push_back(repair_);
    const std::unique_ptr<repair::Rows> old_rows = engine_.views.Rows(batch, approved);
    const std::unique_ptr<repair::Rows> new_rows = engine_.views.Rows(batch, extended);
    // A program's stored output would hide a difference, so its second run gets a new folder.
    const std::string fresh = JoinPath(engine_.folder.scratch(), "second-run");
    RemoveTree(engine_.files, fresh);
    const auto again = repair_.programs().empty()
                           ? nullptr
                           : repair_.Apply(engine_.views.Rows(batch, approved), {&engine_.files, fresh});

    repair::Row before, after, second;
    while (old_rows->Next(before)) {
      if (!new_rows->Next(after) || after.index != before.index) {
        return Problem("lost",
                       fmt::format("{}:{} is lost, and no step sets it aside", batch.name, before.line));
      }
      if (again && (!again->Next(second) || second.value != after.value || second.aside != after.aside)) {
        Problem("random", fmt::format("the program is not deterministic: two runs differ at {}:{}",
                                      batch.name, before.line));
      }
      if (before.aside.empty()) AddRecord(batch, before, after);
    }
  }

  Comparison Finish(const detect::Baseline& baseline) {
    for (const FieldFate& fate : fates_) {
      const std::string& field = fate.finding.field->str();
      if (fate.BecameConstant(repair_, baseline)) {
        Problem("constant " + field,
                fmt::format("the repair gives `{}` one constant value, where it used to vary", field));
      }
      if (fate.emptied > 0 && result_.changed > 0) {
        Problem("emptied " + field,
                fmt::format("`{}` is left without a value in {} where `{}` has one", field,
                            Count(fate.emptied, "record"), fate.finding.to->str()));
      }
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

  void AddRecord(const control::Batch& batch, const repair::Row& before, const repair::Row& after) {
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
    for (FieldFate& fate : fates_) fate.Add(before.value, after.value);
    if (before.value == after.value) return;
    ++result_.changed;
    if (result_.samples.items().size() < kSamplesShown) {
      result_.samples.Push(Json::Object({{"batch", batch.name},
                                         {"line", before.line},
                                         {"before", Masked(before.value, sensitive_)},
                                         {"after", Masked(after.value, sensitive_)}}));
    }
    const Difference difference = Differ(before.value, after.value);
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
