#include "repair/draft/draft.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "repair/draft/examples.h"
#include "repair/draft/inverse.h"

namespace weir::repair {
namespace {

using detect::Finding;
using detect::Kind;

constexpr size_t kMostPlansTried = 16;
constexpr size_t kMostPlansShown = 4;
constexpr const char* kHiddenUnit = "hidden";  // The subject of a change of unit that may not be there.

// A draft has no program step, so it needs no loader and no workspace.
Repair ParseSteps(const StepTexts& steps) {
  std::string yaml = "steps:\n";
  for (const StepText& step : steps) yaml += step.Yaml("  ");
  return Repair::Parse(yaml, "the draft", nullptr);
}

StepTexts Joined(StepTexts first, const StepTexts& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A sensitive field's values stay sensitive wherever a change has put them.
std::vector<FieldPath> SensitivePaths(const DraftRequest& request) {
  std::vector<FieldPath> paths = request.sensitive;
  for (const detect::Finding& finding : request.grounds.findings) {
    std::vector<FieldPath> linked = finding.Fields();
    if (finding.to) linked.push_back(*finding.to);
    if (finding.detail.partner) linked.push_back(*finding.detail.partner);
    const auto sensitive = [&](const FieldPath& field) { return OverlapsAny(request.sensitive, field); };
    if (std::any_of(linked.begin(), linked.end(), sensitive))
      paths.insert(paths.end(), linked.begin(), linked.end());
  }
  return paths;
}

// The findings on one field, or one on the whole batch, in the order in which they are undone.
using Group = std::vector<Finding>;

std::vector<Group> GroupByField(std::vector<Finding> findings) {
  std::erase_if(findings,
                [](const Finding& finding) { return finding.ended || finding.kind == Kind::kFieldAdded; });
  std::ranges::stable_sort(findings, {}, InverseRank);
  std::vector<Group> groups;
  std::map<FieldPath, size_t> places;
  for (Finding& finding : findings) {
    const size_t place =
        finding.field ? places.emplace(*finding.field, groups.size()).first->second : groups.size();
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(std::move(finding));
  }
  return groups;
}

struct Plan {
  StepTexts steps;
  Evidence evidence;
};

// What the search for one group's steps has come to.
struct Search {
  std::vector<Plan> plans;  // Those tried. Only the last can be proved.
  Inverse dead_end;         // Of the first finding that had no candidate,
  Group left;               // and that finding.

  bool proved() const { return !plans.empty() && plans.back().evidence.proved(); }
};

class Drafter {
 public:
  explicit Drafter(const DraftRequest& request) : request_(request), samples_(request.samples) {}

  // Many fields may be renamed at once, and most plainly so: these are proved in one pass.
  void AddPlainRenames(std::vector<Group>& groups) {
    std::map<FieldPath, StepTexts> moves;
    StepTexts all;
    for (const Group& group : groups) {
      if (group.size() != 1 || group[0].kind != Kind::kFieldRenamed) continue;
      const Inverse inverse = Invert({request_, group[0], {}, *group[0].field});
      if (inverse.candidates.empty()) continue;
      moves[*group[0].field] = inverse.candidates[0];
      if (std::ranges::find(all, inverse.candidates[0][0]) == all.end())
        all.push_back(inverse.candidates[0][0]);
    }
    if (all.empty()) return;
    std::map<FieldPath, Evidence> proved;
    for (Evidence& evidence : Prove(all, {})) {
      if (evidence.field && evidence.proved() && moves.contains(*evidence.field))
        proved.emplace(*evidence.field, std::move(evidence));
    }
    std::erase_if(groups, [&](const Group& group) {
      const auto found = group[0].field ? proved.find(*group[0].field) : proved.end();
      if (found != proved.end()) Accept(group, {moves[found->first], found->second});
      return found != proved.end();
    });
    samples_ = Applied(steps_, request_.samples);
  }

  void Add(const Group& group) {
    Search search;
    try {
      Expand(WithUnit(group), {}, samples_, search);
    } catch (const Error& error) {
      search = {.dead_end = {.unknown = error.what()}};
    }
    if (!search.proved()) return Decline(group, std::move(search));
    const size_t before = steps_.size();
    Accept(group, search.plans.back());
    samples_ = Applied({steps_.begin() + static_cast<ptrdiff_t>(before), steps_.end()}, samples_);
    if (!search.left.empty()) Decline(search.left, {.dead_end = search.dead_end});
  }

  Draft Finish() {
    return {"steps:\n" + text_ + DraftExamples(ParseSteps(steps_), request_), steps_.size(), unrepaired_};
  }

 private:
  std::vector<Json> Applied(const StepTexts& steps, const std::vector<Json>& samples) const {
    std::vector<Json> records;
    for (Row& row : RunOn(ParseSteps(steps), samples, request_.from_csv))
      records.push_back(std::move(row.value));
    return records;
  }

  // A new name, type or format may hide a new unit, which no detector has had the chance to see.
  Group WithUnit(Group group) const {
    const auto hides = [](const Finding& one) {
      return InverseRank(one) < 2 || one.kind == Kind::kTypeChanged ||
             one.detail.format == detect::FormatChange::kNumber;
    };
    if (!group[0].field || HistoryOf(request_.grounds.memory, *group[0].field).all.numbers() == 0)
      return group;
    // "$1,200" for a number needs its dress taken off before it can be cast.
    const auto type = std::ranges::find(group, Kind::kTypeChanged, &Finding::kind);
    if (type != group.end() && type->detail.expected_type == Json::Type::kNumber &&
        detect::IsDressedNumber(type->detail.example)) {
      Finding dress = *type;
      dress.kind = Kind::kFormatChanged;
      dress.detail.format = detect::FormatChange::kNumber;
      if (TimeText time; !ReadTime(type->detail.example, time)) group.push_back(std::move(dress));
    }
    if (std::ranges::any_of(group, hides) &&
        std::ranges::find(group, Kind::kUnitChanged, &Finding::kind) == group.end())
      group.push_back(
          {.kind = Kind::kUnitChanged, .field = group[0].field, .to = group[0].to, .subject = kHiddenUnit});
    // While only some producers use the new name, it says whose values are in the new unit.
    const bool by_name = group[0].kind == Kind::kFieldRenamed && group[0].detail.ShareOrAll() < 1;
    std::ranges::stable_sort(group, {}, [&](const Finding& one) {
      return by_name && one.kind == Kind::kUnitChanged ? -1 : InverseRank(one);
    });
    return group;
  }

  // Where a finding's values are: under their new name until its rename, perhaps another incident's, is
  // undone.
  static FieldPath PlaceOf(const Finding& finding, const std::vector<Json>& samples) {
    const auto has_new_name = [&](const Json& sample) { return !ValuesAt(sample, *finding.to).empty(); };
    const bool elsewhere =
        finding.to && InverseRank(finding) >= 2 && std::ranges::any_of(samples, has_new_name);
    return elsewhere ? *finding.to : finding.field.value_or(FieldPath());
  }

  // Tries each candidate for the first finding with those for the others, until the evidence picks a plan.
  void Expand(const Group& group, const StepTexts& steps, const std::vector<Json>& samples, Search& search,
              size_t next = 0) const {
    if (next == group.size()) {
      const auto tried = [&](const Plan& plan) { return plan.steps == steps; };
      if (!steps.empty() && std::ranges::none_of(search.plans, tried))
        search.plans.push_back({steps, Weigh(group[0], steps)});
      return;
    }
    const Finding& finding = group[next];
    Inverse inverse = Invert({request_, finding, samples, PlaceOf(finding, samples)});
    if (finding.subject == kHiddenUnit) inverse.candidates.emplace(inverse.candidates.begin());
    if (inverse.candidates.empty() && search.dead_end.unknown.empty()) {
      search.dead_end = inverse;
      search.left = {finding};
    }
    // The field's other findings may have their steps all the same.
    if (inverse.candidates.empty()) inverse.candidates.emplace_back();
    for (const StepTexts& candidate : inverse.candidates) {
      if (search.proved() || search.plans.size() >= kMostPlansTried) return;
      const bool last = next + 1 == group.size() || candidate.empty();
      Expand(group, Joined(steps, candidate), last ? samples : Applied(candidate, samples), search, next + 1);
    }
  }

  // What whole batches need cannot be told from a sample of their records.
  Evidence Weigh(const Finding& finding, const StepTexts& steps) const {
    if (!finding.field) return Exact("");
    std::vector<Evidence> evidence = Prove(steps, finding.field);
    if (!evidence.empty()) return std::move(evidence.front());
    return Against("the steps that might undo it change nothing");
  }

  StepTexts New(StepTexts steps) const {
    std::erase_if(steps,
                  [&](const StepText& step) { return std::ranges::find(steps_, step) != steps_.end(); });
    return steps;
  }

  std::vector<Evidence> Prove(const StepTexts& steps, const std::optional<FieldPath>& only) const {
    const Repair repair = ParseSteps(Joined(steps_, New(steps)));
    Proof proof(request_.grounds, repair, only);
    for (const Row& after : RunOn(repair, request_.samples, request_.from_csv)) {
      if (after.failed) return {Against("in some records " + after.reason)};
      const Row before{.value = request_.samples[after.index], .from_csv = request_.from_csv};
      proof.Add(before, after, 0, [&] { return before.value; }, [&] { return after.value; });
    }
    return proof.Weigh();
  }

  void Say(const std::string& text) { text_ += "  # " + Printable(text) + "\n"; }

  void Accept(const Group& group, const Plan& plan) {
    const StepTexts steps = New(plan.steps);
    if (steps.empty()) return;  // The same steps undo an earlier finding.
    for (const Finding& finding : group) Say(finding.message);
    if (!plan.evidence.reason.empty())
      Say(fmt::format("The evidence is {}: {}.", Name(plan.evidence.grade), plan.evidence.reason));
    for (const StepText& step : steps) text_ += steps_.emplace_back(step).Yaml("  ");
    if (group[0].kind == Kind::kFieldRenamed) FollowRename(group[0]);
  }

  // A change event names a column in more places than one.
  void FollowRename(const Finding& rename) {
    const std::optional<detect::ChangeEnvelope>& envelope = request_.grounds.memory.knowledge.envelope;
    const std::optional<FieldPath> from = envelope ? envelope->InOldRow(*rename.to) : std::nullopt;
    const std::optional<FieldPath> to = envelope ? envelope->InOldRow(*rename.field) : std::nullopt;
    if (!from || !to) return;
    Say("Updates and deletes have that column in their old row too.");
    for (const StepText& step :
         New({{fmt::format("move: {{from: {}, to: {}}}", YamlQuote(from->str()), YamlQuote(to->str()))}}))
      text_ += steps_.emplace_back(step).Yaml("  ");
    if (request_.samples.empty() || request_.samples[0]["schema"]["fields"].is_null()) return;
    const std::string& name = from->steps().back().key;
    unrepaired_.push_back(
        fmt::format("each message also has Kafka Connect's schema, which still says {}. If its readers use "
                    "that schema, uncomment the `map` step and give it a `because`",
                    name));
    Say("Not repaired: " + unrepaired_.back() + ".");
    text_ += StepText{fmt::format("map: {{field: \"schema.fields[].fields[].field\", values: {{{}: {}}}}}",
                                  YamlQuote(name), YamlQuote(to->steps().back().key))}
                 .Yaml("  # ");
  }

  void Decline(const Group& group, Search search) {
    const auto open = [](const Plan& plan) { return plan.evidence.grade == Grade::kNone; };
    std::ranges::stable_partition(search.plans, open);
    const Evidence why = search.plans.empty() ? Unproved(search.dead_end.unknown, search.dead_end.question)
                                              : search.plans[0].evidence;
    const std::string question =
        why.question.empty() ? "What has changed, and can they resend the data?" : why.question;
    for (const Finding& finding : group) Say(finding.message);
    Say(fmt::format("Not repaired: {}.", why.reason));
    Say("Ask the producer: " + question);
    unrepaired_.push_back(
        fmt::format("{}: {}. Ask the producer: {}", group[0].message, why.reason, question));
    std::vector<StepTexts> shown;
    for (const Plan& plan : search.plans) {
      if (shown.size() < kMostPlansShown && (open(plan) || plan.evidence.loss))
        shown.push_back(New(plan.steps));
    }
    if (!search.dead_end.ideas.empty()) shown.push_back(search.dead_end.ideas);
    for (size_t i = 0; i < shown.size(); ++i) {
      Say(i == 0 ? "If their answer bears it out, uncomment this." : "Or this.");
      for (const StepText& step : shown[i]) text_ += step.Yaml("  # ");
    }
  }

  const DraftRequest& request_;
  std::vector<Json> samples_;  // As the steps so far leave them.
  StepTexts steps_;
  std::string text_;
  std::vector<std::string> unrepaired_;
};

}  // namespace

Draft DraftRepair(DraftRequest request) {
  request.sensitive = SensitivePaths(request);
  std::vector<Group> groups = GroupByField(request.grounds.findings);
  Drafter drafter(request);
  drafter.AddPlainRenames(groups);
  for (const Group& group : groups) drafter.Add(group);
  Draft draft = drafter.Finish();
  draft.text = fmt::format(
      "# A repair of {0}, drafted for incident {1}. Steps run in order, on each record.\n"
      "# Read it, then prove it on the held data: weir repair test {1} FILE\n"
      "version: 1\n{2}",
      Printable(request.feed), Printable(request.incident), draft.text);
  return draft;
}

}  // namespace weir::repair
