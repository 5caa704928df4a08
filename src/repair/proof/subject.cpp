#include "repair/proof/subject.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/hash.h"
#include "profile/number.h"
#include "record/csv_values.h"
#include "repair/proof/values.h"

namespace weir::repair {
namespace {

using detect::Kind;

// So many edits are told apart by their values. Further ones join one of their kind.
constexpr size_t kDistinctEdits = 4096;
constexpr size_t kMostEdits = 100'000;

uint64_t HashOfValue(const Json& value, uint64_t seed) {
  seed = seed * 8 + static_cast<uint64_t>(value.type());
  return value.is_array() || value.is_object() ? Hash64(value.Dump(), seed) : Hash64(value.text(), seed);
}

// The same for values that no test would tell apart: numbers of one size and as many digits, say.
uint64_t HashOfKind(const Json& value, uint64_t seed) {
  std::array<int64_t, 4> kind = {static_cast<int64_t>(value.type())};
  if (profile::Number number; profile::ReadNumber(value.text(), number)) {
    const double size = number.size == 0 ? -1000 : std::log10(number.size);
    kind = {kind[0], std::llround(100 * size), number.digits * (number.negative ? -1 : 1),
            number.padded ? std::ssize(value.text()) : 0};
  } else if (!value.text().empty()) {
    kind = {kind[0], profile::TraitsOf(value.text()), 0, -1};
  }
  return Hash64({reinterpret_cast<const char*>(kind.data()), sizeof kind}, seed);
}

bool MovesItsValues(const detect::Finding& finding) {
  return finding.kind == Kind::kFieldRenamed || finding.kind == Kind::kShapeChanged;
}

}  // namespace

const detect::FieldHistory& HistoryOf(const detect::Memory& memory, const FieldPath& field) {
  static const detect::FieldHistory kNone;
  const auto known = memory.fields.find(field);
  return known != memory.fields.end() ? known->second : kNone;
}

Subject::Subject(FieldPath path, const detect::Memory& memory, const std::vector<detect::Finding>& all,
                 const std::vector<StepOutline>& steps)
    : field(std::move(path)), history(&HistoryOf(memory, field)), source(field) {
  for (const detect::Finding& finding : all) {
    if (finding.field == field) findings.push_back(finding);
    if (finding.field == field && finding.to) alias = finding.to;
    if (finding.to && finding.field && finding.field->Covers(field) && MovesItsValues(finding))
      own_source = profile::Rebase(field, *finding.field, *finding.to);
  }
  if (own_source) alias.reset();
  Follow(steps);
}

// Goes back through the steps, to where the field's values come from.
void Subject::Follow(const std::vector<StepOutline>& steps) {
  bool only_cast = false;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    const auto concerns = [&](const FieldPath& path) {
      return path.Overlaps(source) || (alias && path.Overlaps(*alias));
    };
    const auto is_own = [&](const FieldPath& path) {
      return concerns(path) || path.Overlaps(field) || path == own_source;
    };
    if (step->kind != "program" && std::ranges::none_of(step->writes, concerns)) continue;
    if (!step->because.empty()) because = step->because;
    lossy |= step->lossy;
    only_cast = step->kind == "cast";
    // Only the new producer's records have the new name.
    by_producer |= source != field && step->kind == "scale" && step->when.empty();
    constant |= step->kind == "set" && step->reads.empty() && step->when.empty() && !step->by_schema;
    mapping.insert(step->mapping.begin(), step->mapping.end());
    retimed |= step->kind == "reformat_time";
    rezoned |= step->names_zone;
    const bool tests_worth = !step->when.empty() && std::ranges::all_of(step->tested, is_own) &&
                             !step->when.starts_with("type_of(");
    by_value |= tests_worth;
    by_producer |= step->by_schema || (!step->when.empty() && !tests_worth);
    if (step->kind == "set") computed = !step->reads.empty() && std::ranges::none_of(step->reads, is_own);
    if ((step->kind == "move" || step->kind == "copy") && step->writes.back().Covers(source)) {
      source = profile::Rebase(source, step->writes.back(), step->reads.front());
    } else if (step->kind == "swap") {
      const bool first = step->reads[0].Covers(source);
      swapped = first || step->reads[1].Covers(source);
      if (swapped) source = profile::Rebase(source, step->reads[first ? 0 : 1], step->reads[first ? 1 : 0]);
    }
  }
  by_producer &= !by_value;
  if (source == field && own_source && !only_cast) source = *own_source;
}

bool Subject::SpellsNulls() const {
  return history->all.MainClass() != profile::kText || history->all.spelt_null.count != 0;
}

bool Subject::CanTakeEditsOf(const Subject& other) const {
  return source == other.source && alias == other.alias && own_source == other.own_source &&
         (SpellsNulls() == other.SpellsNulls() || (other.SpellsNulls() && !other.met_spelt_null_));
}

void Subject::TakeEditsOf(Subject other) {
  edits = std::move(other.edits);
  index_ = std::move(other.index_);
  values = other.values;
  blanks = other.blanks;
}

std::vector<const Json*> Subject::Values(const Row& row, const FieldPath& path) {
  std::vector<const Json*> found = ValuesAt(row.value, path);
  if (found.empty() && alias && path == field) found = ValuesAt(row.value, *alias);
  if (row.from_csv && SpellsNulls()) {
    std::erase_if(found, [&](const Json* value) {
      if (record::SpellingOfNull(value->text()) == record::NullSpelling::kNo) return false;
      met_spelt_null_ = true;
      return true;
    });
  }
  return found;
}

void Subject::Add(const Row& before, const Row& after) {
  const Json none;
  const std::vector<const Json*> stood = Values(before, field);
  std::vector<const Json*> from = source == field ? std::vector<const Json*>() : Values(before, source);
  const std::vector<const Json*> results = Values(after, field);
  const auto same = [](const Json* a, const Json* b) { return *a == *b; };
  const bool moved = !from.empty() && (stood.empty() || !std::ranges::equal(stood, results, same));
  if (!moved) from = stood;
  values += static_cast<double>(results.size());
  blanks += from.empty() && results.empty() ? 1 : 0;
  // Where a step has filled or emptied some items of an array, the others still pair up in order.
  size_t i = 0;
  for (size_t j = 0; i < from.size() || j < results.size();) {
    const size_t sources_left = from.size() - i;
    const size_t results_left = results.size() - j;
    const bool alike =
        sources_left != 0 && results_left != 0 && (sources_left == results_left || same(from[i], results[j]));
    const Json& source_value = alike || sources_left > results_left ? *from[i++] : none;
    const Json& result = alike || results_left > sources_left ? *results[j++] : none;
    const bool displaced = moved && i > 0 && i <= stood.size();
    Note(displaced ? *stood[i - 1] : (moved ? none : source_value), source_value, result);
  }
}

void Subject::Note(const Json& stood, const Json& from, const Json& result) {
  const bool container = from.is_array() || from.is_object() || result.is_array() || result.is_object();
  const bool as_it_stood = stood == from;
  uint64_t key = (stood == result ? 1 : 0) + (as_it_stood ? 2 : 0) + (from == result ? 4 : 0);
  if (edits.size() < kDistinctEdits && !container) {
    key = HashOfValue(result, HashOfValue(from, as_it_stood ? key : HashOfValue(stood, key)));
  } else {
    key += container && SameValue(from, result) ? 8 : 0;
    if (container && result.is_string() && !result.text().empty())
      key += 8192 * uint64_t{profile::TraitsOf(result.text()) & (1U << profile::kHasNonAscii)} +
             (result.text().find("\\u") != std::string::npos ? 1U << 30 : 0);
    key = container
              ? key + 16 * static_cast<uint64_t>(stood.type()) + 128 * static_cast<uint64_t>(from.type()) +
                    1024 * static_cast<uint64_t>(result.type())
              : HashOfKind(result, HashOfKind(from, as_it_stood ? key : HashOfKind(stood, key)));
  }
  if (const auto known = index_.find(key); known != index_.end()) {
    edits[known->second].count += 1;
  } else if (edits.size() < kMostEdits) {
    index_.emplace(key, edits.size());
    edits.push_back({stood, from, result});
  }
}

bool Subject::touched() const { return std::ranges::any_of(edits, &Edit::touched); }

const detect::Finding* Subject::Found(Kind kind) const {
  const auto found = std::ranges::find(findings, kind, &detect::Finding::kind);
  return found != findings.end() ? &*found : nullptr;
}

std::vector<StepOutline> StepsOf(const std::vector<Repair>& repairs) {
  std::vector<StepOutline> steps;
  for (const Repair& repair : repairs) std::ranges::move(repair.Outline(), std::back_inserter(steps));
  return steps;
}

std::vector<FieldPath> FieldsToFollow(const std::vector<detect::Finding>& findings,
                                      const std::vector<StepOutline>& steps,
                                      const std::function<bool(const FieldPath&)>& known) {
  std::vector<FieldPath> fields;
  std::set<FieldPath> seen;
  std::vector<FieldPath> newcomers;
  for (const detect::Finding& finding : findings) {
    if (finding.to) newcomers.push_back(*finding.to);
    for (const FieldPath& field : finding.Fields()) {
      if (finding.kind == Kind::kFieldAdded) {
        newcomers.push_back(field);
      } else if (seen.insert(field).second) {
        fields.push_back(field);
      }
    }
  }
  for (const StepOutline& step : steps) {
    for (const FieldPath& field : step.writes) {
      if (known(field) && !seen.contains(field) && !OverlapsAny(fields, field) &&
          !OverlapsAny(newcomers, field))
        fields.push_back(field);
    }
  }
  return fields;
}

std::vector<Subject> SubjectsOf(const detect::Memory& memory, const std::vector<detect::Finding>& findings,
                                const std::vector<StepOutline>& steps) {
  std::vector<FieldPath> fields =
      FieldsToFollow(findings, steps, [&](const FieldPath& field) { return memory.fields.contains(field); });
  std::vector<Subject> subjects;
  subjects.reserve(fields.size());
  for (FieldPath& field : fields) subjects.emplace_back(std::move(field), memory, findings, steps);
  return subjects;
}

}  // namespace weir::repair
