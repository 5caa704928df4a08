#include "detect/knowledge/knowledge.h"

#include <algorithm>
#include <bit>

#include "profile/serializer.h"

namespace weir::detect {
namespace {

// These histories are stored whole with each batch.
constexpr size_t kMostSideFields = 100;
constexpr size_t kSideBatches = 14;

}  // namespace

void LearnWithoutTexts(FieldHistories& histories, const profile::Profile& now, const Moment& at,
                       const std::function<bool(const FieldPath&)>& in_doubt) {
  for (const auto& [path, field] : now.fields) {
    if (histories.size() >= kMostSideFields || in_doubt(path)) continue;
    const bool first = histories.empty() || histories.begin()->second.recent.empty();
    if (const auto [added, is_new] = histories.try_emplace(path); is_new) added->second.latecomer = !first;
  }
  for (auto& [path, history] : histories) {
    profile::FieldProfile field = now.Of(path);
    if (field.slots == 0 || in_doubt(path)) continue;
    field.Redact([](std::string_view) { return true; });
    FieldSummary summary = Summarize(field);
    summary.at = at;
    history.Learn(field, std::move(summary));
    if (history.recent.size() > kSideBatches) history.recent.erase(history.recent.begin());
  }
}

void Knowledge::Declare(const DeclaredKnowledge& declared) {
  declared_arrival_ = declared.arrives;
  if (declared.arrives && declared.arrives != Arrives::kChanges) envelope.reset();
  if ((key.declared || !declared.key.empty()) && key.fields != declared.key) key = {.fields = declared.key};
  key.declared = !declared.key.empty();
  if ((event_types.declared || declared.event_type) && event_types.by != declared.event_type)
    event_types = {.by = declared.event_type};
  event_types.declared = declared.event_type.has_value();
}

std::optional<Arrives> Knowledge::known_arrival() const {
  if (declared_arrival_) return declared_arrival_;
  return envelope ? Arrives::kChanges : arrival.learned();
}

profile::Extras Knowledge::ToMeasure() const {
  return {.key = key.fields, .sampled_rows = RepeatsRows(arrives()) ? kSampledRowsOfSnapshot : kSampledRows};
}

void Knowledge::LearnFresh(const Lesson& lesson) {
  if (!RepeatsRows(arrives())) fresh.clear();
  const std::optional<std::vector<size_t>> rows = arrival.FreshRows(arrives(), lesson.rows);
  if (rows)
    LearnWithoutTexts(fresh, profile::ProfileRows(lesson.rows.batch(), *rows), lesson.at, lesson.in_doubt);
}

void Knowledge::Learn(Lesson lesson, bool file) {
  if (lesson.rows.size() >= kValuesForShare) {
    ++lessons_;
    lesson.study = lessons_ < kBatchesBetweenStudies ? std::has_single_bit(lessons_)
                                                     : lessons_ % kBatchesBetweenStudies == 0;
  }
  const bool changes = arrives() == Arrives::kChanges;
  if (changes) {
    lesson.in_doubt = [this, in_doubt = lesson.in_doubt](const FieldPath& path) {
      return IsBookkeeping(path) || in_doubt(path);
    };
  }
  if (file && !changes) {
    LearnFresh(lesson);
    key.Learn(lesson);
    // Until a break is settled, the rows that came with it stay news.
    const auto in_doubt = [&](const auto& entry) { return lesson.in_doubt(entry.first); };
    if (!lesson.held || std::ranges::none_of(fresh, in_doubt))
      arrival.Learn(lesson, key.NamesThings(lesson.rows.batch()));
  }
  event_types.Learn(lesson, RepeatsRows(arrives()));
  if (lesson.rows.size() < kValuesForShare) return;
  const bool keyed =
      arrives() == Arrives::kSnapshots && key.fields.size() == 1 && key.NamesThings(lesson.rows.batch());
  LearnDependencies(dependencies, lesson, keyed ? key.fields.data() : nullptr);
  LearnIdentities(identities, lesson);
}

void Knowledge::Forget(const FieldPath& path) {
  const auto covered = [&](const FieldPath& one) { return path.Covers(one); };
  if (std::ranges::any_of(key.fields, covered) && !key.declared) key = {};
  if (event_types.by && covered(*event_types.by) && !event_types.declared) event_types = {};
  std::erase_if(event_types.fields, [&](const auto& entry) { return covered(entry.first); });
  std::erase_if(fresh, [&](const auto& entry) { return covered(entry.first); });
  std::erase_if(dependencies,
                [&](const Dependency& one) { return covered(one.field) || (one.by && covered(*one.by)); });
  std::erase_if(identities, [&](const Identity& one) { return std::ranges::any_of(one.Fields(), covered); });
}

Json Knowledge::Describe() const {
  const std::optional<Arrives> arrives = known_arrival();
  Json key_fields = Json::Array();
  for (size_t i = 0; key.firm() && i < key.fields.size(); ++i) key_fields.Push(key.fields[i].str());
  Json firm = Json::Array();
  for (const Dependency& one : dependencies) {
    if (one.by && one.firm())
      firm.Push(Json::Object({{"field", one.field.str()}, {"follows", one.by->str()}}));
  }
  for (const Identity& one : identities) {
    if (one.batches >= kBatchesToConfirm)
      firm.Push(Json::Object({{"field", one.field.str()}, {"equals", one.Sql()}}));
  }
  const bool typed = event_types.by && (event_types.declared || event_types.DifferInShape());
  return Json::Object({{"arrives", arrives ? Json(Name(*arrives)) : Json()},
                       {"key", std::move(key_fields)},
                       {"event_type", typed ? Json(event_types.by->str()) : Json()},
                       {"dependencies", std::move(firm)}});
}

void Knowledge::Transfer(profile::Serializer& serializer) {
  serializer(1, key);
  serializer(2, arrival);
  serializer(3, envelope);
  serializer(4, event_types);
  serializer(5, dependencies);
  serializer(6, identities);
  serializer(7, fresh);
  serializer(8, surroundings);
  serializer(9, lessons_);
}

}  // namespace weir::detect
