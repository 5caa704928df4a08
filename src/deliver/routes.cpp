#include "deliver/routes.h"
#include "config/sharing.h"

namespace weir::deliver {

Routes::Routes(const config::Options& options, bool among_workers) {
  const auto add = [&](const std::string& name, const config::ProductOptions& product) -> Route& {
    Route& route = *routes_.emplace_back(std::make_unique<Route>());
    route.name = name;
    route.product = &product;
    by_name_[name] = &route;
    return route;
  };
  for (const config::ProductOptions& product : options.products) {
    Route& own = add(product.name, product);
    if (product.sink) own.sink = MakeSink(product.setting["sink"]);
    own.sharers = config::Sharers(options, product);
    own.has_lanes = config::HasLanes(options, product, among_workers);

    std::optional<Fallback> fallback = ParseFallback(product);
    if (!fallback) continue;
    Route& degraded = add(FallbackName(product.name), product);
    degraded.sink = fallback->sink;
    degraded.fallback = std::move(fallback);
    degraded.sharers = {&product};
  }
}

void CheckSinks(const config::Options& options) {
  for (const config::ProductOptions& product : options.products) {
    if (product.sink) MakeSink(product.setting["sink"])->CheckInputs(options, product);
  }
}

}  // namespace weir::deliver
