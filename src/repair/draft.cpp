#include "repair/draft.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "expr/place.h"
#include "repair/inverse.h"
#include "repair/repair.h"
#include "repair/tree.h"

namespace weir::repair {
namespace {

constexpr size_t kMaxExampleBytes = 600;

std::vector<Row> RunOn(const Repair& repair, const std::vector<Json>& records, bool from_csv = false) {
  std::vector<Row> rows;
  const std::unique_ptr<Rows> applied = repair.Apply(RowsOf(records, from_csv), {});
  for (Row row; applied->Next(row);) rows.push_back(row);
  return rows;
}

// A draft has no program step, so it needs no loader and no workspace.
Repair ParseDraft(const std::string& text) { return Repair::Parse(text, "the draft", nullptr); }

bool OverlapsAny(const FieldPath& field, const std::vector<FieldPath>& others) {
  return std::any_of(others.begin(), others.end(),
                     [&](const FieldPath& other) { return other.Overlaps(field); });
}

// A sensitive field's values stay sensitive wherever a change has put them.
std::vector<FieldPath> SensitivePaths(const DraftRequest& request) {
  std::vector<FieldPath> paths = request.sensitive;
  for (const detect::Finding& finding : request.findings) {
    std::vector<FieldPath> linked = finding.Fields();
    if (finding.to) linked.push_back(*finding.to);
    if (finding.detail["partner"].is_string())
      linked.push_back(FieldPath::Parse(finding.detail["partner"].text()));
    const auto sensitive = [&](const FieldPath& field) { return OverlapsAny(field, request.sensitive); };
    if (std::any_of(linked.begin(), linked.end(), sensitive))
      paths.insert(paths.end(), linked.begin(), linked.end());
  }
  return paths;
}

// The part of a record that the repair reads, without anything sensitive.
Json Excerpt(const Json& record, const std::vector<FieldPath>& fields,
             const std::vector<FieldPath>& sensitive) {
  Json excerpt = Json::Object();
  for (FieldPath field : fields) {
    while (!expr::ScopeOf(field).is_root()) field = field.Parent();
    const Json* value = expr::Follow(record, field.steps());
    if (value != nullptr && !OverlapsAny(field, sensitive) && CanPut(excerpt, field.steps())) {
      PutValue(excerpt, field.steps(), *value);
    }
  }
  return excerpt;
}

// One record that the repair changes, and one that it leaves alone.
std::string DraftExamples(const std::string& steps, const DraftRequest& request) {
  const Repair repair = ParseDraft(steps);
  std::vector<FieldPath> fields = repair.Reads();
  for (const FieldPath& field : repair.Writes()) fields.push_back(field);
  const std::vector<FieldPath> sensitive = SensitivePaths(request);
  std::string changed;
  std::string untouched;
  for (const Json& sample : request.samples) {
    const Json in = Excerpt(sample, fields, sensitive);
    if (in.members().empty() || in.Dump().size() > kMaxExampleBytes) continue;
    const Row row = RunOn(repair, {in}).front();
    std::string& slot = row.value == in ? untouched : changed;
    if (row.failed || !slot.empty()) continue;
    slot = fmt::format("  - in: {}\n    out: {}\n", in.Dump(), row.value.Dump());
    if (slot != fmt::format("  - in: {}\n    out: {}\n", Printable(in.Dump()), Printable(row.value.Dump()))) {
      slot.clear();  // YAML cannot hold every character that JSON can.
    }
  }
  if (changed.empty()) return "";
  return "\n# `weir repair test` runs these first.\nexamples:\n" + changed + untouched;
}

class Drafter {
 public:
  explicit Drafter(const DraftRequest& request)
      : keep_(request.keep), samples_(request.samples), from_csv_(request.from_csv) {}

  void Add(const detect::Finding& finding) {
    const std::string heading = "  # " + Printable(finding.message) + "\n";
    Inverse inverse;
    std::string problem;
    try {
      inverse = Invert(finding, samples_, keep_);
      problem = inverse.steps.empty() ? inverse.note : "";
      std::erase_if(inverse.steps, [&](const StepText& step) {
        return std::find(steps_.begin(), steps_.end(), step) != steps_.end();
      });
      if (!inverse.steps.empty()) problem = TryOnSamples(inverse);
    } catch (const Error& error) {
      inverse = {};
      problem = error.what();
    }
    if (inverse.steps.empty() && problem.empty()) return;  // The same steps undo an earlier finding.

    text_ += heading;
    if (!problem.empty()) {
      unrepaired_.push_back(fmt::format("{}: {}", finding.message, problem));
      text_ += "  # Not repaired: " + Printable(problem) + ".\n";
    } else if (!inverse.note.empty()) {
      text_ += "  # Note: " + Printable(inverse.note) + ".\n";
    }
    for (const StepText& idea : inverse.ideas) text_ += idea.Yaml("  # ");
    for (const StepText& step : inverse.steps) {
      text_ += step.Yaml("  ");
      steps_.push_back(step);
    }
  }

  Draft Finish() {
    return {(steps_.empty() ? "steps: []\n" : "steps:\n") + text_, steps_.size(), unrepaired_};
  }

 private:
  // Says what goes wrong, if anything. Steps that only fail are turned into ideas.
  std::string TryOnSamples(Inverse& inverse) {
    std::string yaml = "steps:\n";
    for (const StepText& step : inverse.steps) yaml += step.Yaml("  ");
    std::string problem;
    bool changed = false;
    for (Row& row : RunOn(ParseDraft(yaml), samples_, from_csv_)) {
      if (row.failed) problem = "in some records " + row.reason;
      changed |= row.raw.empty();
      samples_[row.index] = std::move(row.value);
    }
    if (!problem.empty() && !changed) std::swap(inverse.steps, inverse.ideas);
    return problem;
  }

  std::vector<FieldPath> keep_;
  std::vector<Json> samples_;
  bool from_csv_;
  std::vector<StepText> steps_;
  std::string text_;
  std::vector<std::string> unrepaired_;
};

}  // namespace

Draft DraftRepair(const DraftRequest& request) {
  std::vector<detect::Finding> findings = request.findings;
  std::erase_if(findings, [](const detect::Finding& finding) {
    return finding.ended || finding.kind == detect::Kind::kFieldAdded;
  });
  std::stable_sort(findings.begin(), findings.end(), [](const detect::Finding& a, const detect::Finding& b) {
    return InverseRank(a) < InverseRank(b);
  });
  Drafter drafter(request);
  for (const detect::Finding& finding : findings) drafter.Add(finding);
  Draft draft = drafter.Finish();
  draft.text = fmt::format(
      "# A repair of {0}, drafted for incident {1}. Steps run in order, on each record.\n"
      "# Read it, then prove it on the held data: weir repair test {1} FILE\n"
      "version: 1\n{2}{3}",
      Printable(request.feed), Printable(request.incident), draft.text, DraftExamples(draft.text, request));
  return draft;
}

}  // namespace weir::repair
