#include "detect/measurement.h"

namespace weir::detect {
namespace {

constexpr size_t kBytesPerPath = 200;
constexpr size_t kBytesPerStray = sizeof(Stray) + 64;

template <typename T>
size_t BytesOfItems(const std::vector<T>& items) {
  return items.capacity() * sizeof(T);
}

size_t BytesOfProfile(const profile::Profile& profile) {
  size_t bytes = BytesOfItems(profile.rows) + (profile.sample ? profile.sample->Bytes() : 0);
  if (const auto& envelope = profile.layout.envelope)
    bytes += envelope->before.size() + envelope->after.size();
  for (const auto& [path, field] : profile.fields) {
    bytes += kBytesPerPath + sizeof field + BytesOfItems(field.sample) + BytesOfItems(field.values) +
             BytesOfItems(field.magnitudes) + BytesOfItems(field.times);
    for (const profile::Value& value : field.values) bytes += value.text.size();
  }
  return bytes;
}

}  // namespace

bool Measurement::HoldsUnder(const Assumptions& now) const {
  if (assumed->maps != now.maps || assumed->extras != now.extras ||
      assumed->strays.has_value() != now.strays.has_value())
    return false;
  return !now.strays || SameStrays(*assumed->strays, sizes, *now.strays);
}

std::vector<uint64_t> Measurement::PossibleStrays() const {
  std::vector<uint64_t> indexes;
  indexes.reserve(strays.size());
  for (const Stray& stray : strays) indexes.push_back(stray.index);
  for (const std::unique_ptr<Observation>& observation : observations) {
    for (const Stray& stray : observation->strays) indexes.push_back(stray.index);
  }
  return indexes;
}

size_t Measurement::Bytes() const {
  size_t bytes =
      sizeof *this + BytesOfProfile(profile) + BytesOfProfile(stray_profile) + strays.size() * kBytesPerStray;
  for (const SizesMet& met : sizes) bytes += met.Bytes();
  for (const std::unique_ptr<Observation>& observation : observations)
    bytes += observation->Bytes() + observation->strays.size() * kBytesPerStray;
  return bytes;
}

}  // namespace weir::detect
