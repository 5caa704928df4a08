#include "detect/memory.h"

#include <algorithm>

#include "profile/archive.h"

namespace weir::detect {
namespace {

void TransferFinding(profile::Archive& archive, uint32_t tag, Finding& finding) {
  std::string text = archive.reading() ? std::string() : ToJson(finding).Dump();
  archive(tag, text);
  if (archive.reading()) finding = FindingFromJson(Json::Parse(text));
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

void Memory::Erase(const FieldPath& path) {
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

void Memory::Transfer(profile::Archive& archive) {
  archive(1, batches);
  archive(2, records);
  archive(3, layout);
  archive(4, maps);
  archive(5, gone);
  archive(6, series);
}

bool Change::whole() const { return latest.detail.ShareOrAll() >= 0.9; }

bool Change::Freezes(const FieldPath& path) const {
  if (ended || !latest.field || NeverArrived(latest)) return false;
  if (!breaking()) return !watched && *latest.field == path;
  if (latest.field->Covers(path) || (latest.to && latest.to->Covers(path))) return true;
  // The object that a field has left or joined is not to be learned as optional, or as a field of its own.
  if (latest.kind == Kind::kFieldRenamed && path.Covers(*latest.field) != path.Covers(*latest.to))
    return true;
  return watched && std::any_of(latest.related.begin(), latest.related.end(),
                                [&](const FieldPath& one) { return one.Covers(path); });
}

void Change::Transfer(profile::Archive& archive) {
  TransferFinding(archive, 1, first);
  TransferFinding(archive, 2, latest);
  archive(3, watched);
  archive(4, ended);
  archive(5, series);
  archive(6, sightings);
  archive(7, first_size);
  archive(8, quiet);
  archive(9, began);
  archive(10, candidate);
  archive(11, candidate_batches);
  archive(12, candidate_layout);
  archive(13, partitions);
  series = std::min<uint8_t>(series, kHourSeries);
}

bool NeverArrived(const Finding& finding) {
  return finding.kind == Kind::kFieldRemoved && finding.detail.never_arrived;
}

}  // namespace weir::detect
