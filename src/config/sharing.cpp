#include "config/sharing.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir::config {
namespace {

// What keeps two products from taking the same records; empty if nothing does.
std::string SharingObstacle(const Options& options, const ProductOptions& a, const ProductOptions& b) {
  const auto read_by_b = [&](const auto& input) { return b.Reads(input.first); };
  if (a.inputs.size() != b.inputs.size() || !std::all_of(a.inputs.begin(), a.inputs.end(), read_by_b))
    return "read the same feeds";
  for (const auto& [feed, use] : a.inputs) {
    const auto drops = [&name = feed](const ProductOptions& product) {
      return product.added_fields == ProductOptions::AddedFields::kDrop && product.TakesEveryField(name);
    };
    if (drops(a) != drops(b)) return "agree on `added_fields: drop`";
    if (a.Observes(options.Feed(feed)) != b.Observes(options.Feed(feed))) return "have the same `mode`";
  }
  const Json first = a.setting["sink"].AsJson();
  const Json second = b.setting["sink"].AsJson();
  const auto in_second = [&](const Json::Member& member) { return second[member.key] == member.value; };
  const bool same = first.members().size() == second.members().size() &&
                    std::all_of(first.members().begin(), first.members().end(), in_second);
  return same ? "" : "have the same keys under `sink`";
}

}  // namespace

std::vector<const ProductOptions*> Sharers(const Options& options, const ProductOptions& product) {
  const std::string place = product.sink ? product.sink->shared_place : "";
  if (place.empty()) return {&product};
  std::vector<const ProductOptions*> sharers;
  for (const ProductOptions& other : options.products) {
    const auto common = [&](const auto& input) { return other.Reads(input.first); };
    if (other.sink && other.sink->shared_place == place &&
        std::any_of(product.inputs.begin(), product.inputs.end(), common))
      sharers.push_back(&other);
  }
  return sharers;
}

void CheckSharedPlaces(const Options& options) {
  for (const ProductOptions& product : options.products) {
    for (const ProductOptions* other : Sharers(options, product)) {
      if (other == &product) break;
      const std::string obstacle = SharingObstacle(options, *other, product);
      if (obstacle.empty()) continue;
      product.setting["sink"].Refuse(
          fmt::format("{} delivers there too. Products that share a topic must {}; or give each its own",
                      other->name, obstacle));
    }
  }
}

bool HasLanes(const Options& options, const ProductOptions& product, bool among_workers) {
  const auto from_kafka = [&](const auto& input) { return IsLoggedInKafka(options.Feed(input.first)); };
  return among_workers && product.sink && product.sink->transactional &&
         std::ranges::all_of(product.inputs, from_kafka);
}

}  // namespace weir::config
