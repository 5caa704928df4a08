#include "inspect/charts/point.h"

#include <algorithm>
#include <cmath>

#include "profile/profile.h"
#include "profile/serializer.h"

namespace weir::inspect {
namespace {

void AddForm(std::vector<FormCount>& forms, std::string_view form, uint64_t count) {
  if (count == 0) return;
  const auto known =
      std::find_if(forms.begin(), forms.end(), [&](const FormCount& one) { return one.form == form; });
  if (known != forms.end()) {
    known->count += count;
  } else {
    forms.push_back({std::string(form), count});
  }
}

FieldPoint PointOfField(const FieldPath& path, const profile::FieldProfile& field) {
  FieldPoint point{.path = path.str(),
                   .slots = std::max(field.slots, field.present()),
                   .nulls = field.count(profile::kNull),
                   .empties = field.count(profile::kEmpty),
                   .zeros = field.zeros.count,
                   .distinct = field.Distinct(),
                   .forms = FormsOf(field)};
  if (field.numbers() == 0 || field.numbers() < field.count(profile::kTime)) return point;
  const std::vector<double>& sorted = field.SortedNumbers();
  if (sorted.empty()) return point;
  point.median = static_cast<float>((sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2);
  point.numbers = std::isfinite(point.median) ? field.numbers() : 0;
  return point;
}

std::vector<FieldPoint>::iterator PlaceAmong(std::vector<FieldPoint>& fields, const std::string& path) {
  return std::lower_bound(fields.begin(), fields.end(), path,
                          [](const FieldPoint& one, const std::string& wanted) { return one.path < wanted; });
}

// How often a field that `point` lacks could have been there.
uint64_t SlotsOfAbsent(const FeedPoint& point, const std::string& text) {
  const FieldPath path = FieldPath::Parse(text);
  if (path.steps().back().kind != FieldPath::Step::Kind::kKey) return 0;
  if (path.Parent().is_root()) return point.records;
  const FieldPoint* parent = point.Find(path.Parent().str());
  return parent != nullptr ? parent->CountOf("object") : 0;
}

void NoteTrouble(FeedPoint& point, const detect::Finding& finding, bool begins) {
  if (finding.severity == detect::Severity::kInfo) return;
  const Trouble trouble{begins, finding.severity == detect::Severity::kBreaking};
  if (!finding.field || finding.field->is_root()) return point.trouble.Merge(trouble);
  const std::string& path = finding.field->str();
  auto place = PlaceAmong(point.fields, path);
  if (place == point.fields.end() || place->path != path) {
    place = point.fields.insert(place, {.path = path, .slots = SlotsOfAbsent(point, path)});
  }
  place->trouble.Merge(trouble);
}

void MergeField(FieldPoint& into, const FieldPoint& later) {
  if (later.numbers != 0) {
    const double weight =
        static_cast<double>(later.numbers) / static_cast<double>(into.numbers + later.numbers);
    into.median = into.numbers == 0 ? later.median
                                    : static_cast<float>(into.median * (1 - weight) + later.median * weight);
  }
  into.slots += later.slots;
  into.nulls += later.nulls;
  into.empties += later.empties;
  into.zeros += later.zeros;
  into.numbers += later.numbers;
  into.distinct = std::max(into.distinct, later.distinct);
  for (const FormCount& one : later.forms) AddForm(into.forms, one.form, one.count);
  into.trouble.Merge(later.trouble);
}

}  // namespace

std::vector<FormCount> FormsOf(const profile::FieldProfile& field) {
  std::vector<FormCount> forms;
  AddForm(forms, "boolean", field.count(profile::kBool));
  AddForm(forms, "number", field.count(profile::kNumber));
  AddForm(forms, field.typed ? "number as text" : "number", field.count(profile::kNumberText));
  AddForm(forms, "text", field.count(profile::kText));
  AddForm(forms, "array", field.count(profile::kArray));
  AddForm(forms, "object", field.count(profile::kObject));
  uint64_t times = field.count(profile::kTime);
  for (const profile::SeenTimeFormat& format : field.times) {
    const uint64_t count = std::min(times, format.occurrences.count);
    AddForm(forms, "time " + format.pattern, count);
    times -= count;
  }
  AddForm(forms, "time", times);
  return forms;
}

void FormCount::Transfer(profile::Serializer& serializer) {
  serializer(1, form);
  serializer(2, count);
}

void Trouble::Merge(const Trouble& other) {
  begins = begins || other.begins;
  breaks = breaks || other.breaks;
}

uint64_t FieldPoint::filled() const {
  uint64_t sum = 0;
  for (const FormCount& one : forms) sum += one.count;
  return sum;
}

uint64_t FieldPoint::CountOf(std::string_view form) const {
  for (const FormCount& one : forms) {
    if (one.form == form) return one.count;
  }
  return 0;
}

std::string_view FieldPoint::MainForm() const {
  const auto most = std::max_element(
      forms.begin(), forms.end(), [](const FormCount& a, const FormCount& b) { return a.count < b.count; });
  return most == forms.end() ? std::string_view() : most->form;
}

void FieldPoint::Transfer(profile::Serializer& serializer) {
  serializer(1, path);
  serializer(2, slots);
  serializer.Sparse(3, nulls);
  serializer.Sparse(4, empties);
  serializer.Sparse(5, zeros);
  serializer.Sparse(6, numbers);
  serializer(7, median);
  serializer(8, distinct);
  serializer(9, forms);
  serializer.Sparse(10, trouble.begins);
  serializer.Sparse(11, trouble.breaks);
}

const FieldPoint* FeedPoint::Find(std::string_view path) const {
  const auto found =
      std::lower_bound(fields.begin(), fields.end(), path,
                       [](const FieldPoint& one, std::string_view wanted) { return one.path < wanted; });
  return found != fields.end() && found->path == path ? &*found : nullptr;
}

bool FeedPoint::HasNews() const {
  return trouble.begins ||
         std::any_of(fields.begin(), fields.end(), [](const FieldPoint& one) { return one.trouble.begins; });
}

void FeedPoint::Merge(const FeedPoint& later) {
  if (batches == 0) {
    *this = later;
    return;
  }
  std::vector<FieldPoint> fresh;
  for (const FieldPoint& field : later.fields) {
    if (Find(field.path) != nullptr) continue;
    fresh.push_back(field);
    fresh.back().slots += SlotsOfAbsent(*this, field.path);
  }
  for (FieldPoint& field : fields) {
    if (const FieldPoint* same = later.Find(field.path)) {
      MergeField(field, *same);
    } else {
      field.slots += SlotsOfAbsent(later, field.path);
    }
  }
  for (FieldPoint& field : fresh) fields.insert(PlaceAmong(fields, field.path), std::move(field));
  if (!first) first = later.first;
  last = std::max(last, later.last);
  batches += later.batches;
  records += later.records;
  unreadable += later.unreadable;
  trouble.Merge(later.trouble);
}

void FeedPoint::Transfer(profile::Serializer& serializer) {
  serializer(1, name);
  serializer(2, time);
  serializer(3, arrived);
  serializer(4, first.value);
  serializer(5, last.value);
  serializer(6, stream);
  serializer(7, batches);
  serializer(8, records);
  serializer(9, unreadable);
  serializer(10, trouble.begins);
  serializer(11, trouble.breaks);
  serializer(12, fields);
}

FeedPoint PointOf(const detect::BatchRef& batch, const detect::Inspection& inspection,
                  const profile::Profile& profile) {
  FeedPoint point{.name = batch.name,
                  .time = inspection.time,
                  .arrived = batch.arrived,
                  .first = batch.sequence,
                  .last = batch.sequence,
                  .stream = batch.stream,
                  .batches = 1,
                  .records = inspection.records,
                  .unreadable = inspection.unreadable};
  point.fields.reserve(profile.fields.size());
  for (const auto& [path, field] : profile.fields) {
    if (!path.is_root()) point.fields.push_back(PointOfField(path, field));
  }
  for (const detect::Finding& finding : inspection.findings) NoteTrouble(point, finding, true);
  for (const detect::Finding& finding : inspection.ongoing) NoteTrouble(point, finding, false);
  return point;
}

}  // namespace weir::inspect
