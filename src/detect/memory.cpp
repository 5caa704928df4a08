#include "detect/memory.h"

#include <algorithm>

#include "profile/serializer.h"

namespace weir::detect {
namespace {

void TransferFinding(profile::Serializer& serializer, uint32_t tag, Finding& finding) {
  std::string text = serializer.reading() ? std::string() : ToJson(finding).Dump();
  serializer(tag, text);
  if (serializer.reading()) finding = FindingFromJson(Json::Parse(text));
}

}  // namespace

void Memory::AlignMaps(profile::Profile& now) {
  for (const FieldPath& map : maps) now.FoldMap(map);
  for (const FieldPath& map : now.maps) {
    if (std::find(maps.begin(), maps.end(), map) != maps.end()) continue;
    maps.push_back(map);
    const size_t depth = map.steps().size();
    std::erase_if(fields, [&](const auto& entry) {
      const auto& steps = entry.first.steps();
      return steps.size() > depth && steps[depth].kind == FieldPath::Step::Kind::kKey &&
             map.Covers(entry.first);
    });
    // Its values are no news.
    for (const auto& [path, field] : now.fields) {
      if (fields.contains(map) && map.Covers(path)) fields.try_emplace(path);
    }
  }
}

void Memory::FollowSensitiveValues(const Finding& settled) {
  if (!settled.detail.holds_sensitive) return;
  const FieldPath& path = settled.to ? *settled.to : settled.field.value();
  if (std::ranges::count(sensitive, path) == 0) sensitive.push_back(path);
}

void Memory::Erase(const FieldPath& path) {
  knowledge.Forget(path);
  std::erase_if(fields, [&](const auto& entry) { return path.Covers(entry.first); });
}

void Memory::Move(const FieldPath& from, const FieldPath& to) {
  FieldHistories moved;
  for (auto& [path, history] : fields) {
    if (from.Covers(path)) moved[profile::Rebase(path, from, to)] = std::move(history);
  }
  Erase(from);
  for (auto& [path, history] : moved) fields[path] = std::move(history);
  for (FieldPath parent = to.Parent(); !parent.is_root(); parent = parent.Parent())
    fields.try_emplace(parent);
  for (FieldPath parent = from.Parent(); !parent.is_root(); parent = parent.Parent()) {
    const auto below = std::count_if(fields.begin(), fields.end(),
                                     [&](const auto& entry) { return parent.Covers(entry.first); });
    if (below == 1) fields.erase(parent);
  }
}

void Memory::Transfer(profile::Serializer& serializer) {
  serializer(1, batches);
  serializer(2, records);
  serializer(3, layout);
  serializer(4, maps);
  serializer(5, gone);
  serializer(6, series);
  serializer(7, sensitive);
  serializer(8, knowledge);
}

bool TrackedChange::whole() const { return latest.detail.ShareOrAll() >= kNearlyAll; }

bool TrackedChange::Freezes(const FieldPath& path) const {
  if (ended || !latest.field || NeverArrived(latest)) return false;
  if (!breaking()) return !from_check && *latest.field == path;
  if (latest.field->Covers(path) || (latest.to && latest.to->Covers(path))) return true;
  // The object that a field has left or joined is not to be learned as optional, or as a field of its own.
  if (latest.kind == Kind::kFieldRenamed && path.Covers(*latest.field) != path.Covers(*latest.to))
    return true;
  return from_check && std::any_of(latest.related.begin(), latest.related.end(),
                                   [&](const FieldPath& one) { return one.Covers(path); });
}

void TrackedChange::Transfer(profile::Serializer& serializer) {
  TransferFinding(serializer, 1, first);
  TransferFinding(serializer, 2, latest);
  serializer(3, from_check);
  serializer(4, ended);
  serializer(5, series);
  serializer(6, sightings);
  serializer(7, first_size);
  serializer(8, quiet);
  serializer(9, began);
  serializer(10, candidate);
  serializer(11, candidate_batches);
  serializer(12, candidate_layout);
  serializer(13, partitions);
  series = std::min<uint8_t>(series, kHourSeries);
}

std::vector<Finding> OpenRenames(const std::vector<TrackedChange>& changes) {
  std::vector<Finding> renames;
  for (const TrackedChange& change : changes) {
    if (change.latest.kind == Kind::kFieldRenamed && !change.from_check && !change.ended)
      renames.push_back(change.latest);
  }
  return renames;
}

bool NeverArrived(const Finding& finding) {
  return finding.kind == Kind::kFieldRemoved && finding.detail.never_arrived;
}

}  // namespace weir::detect
