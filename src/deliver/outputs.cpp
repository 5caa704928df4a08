#include "deliver/outputs.h"

#include "config/sharing.h"

namespace weir::deliver {

Outputs::Outputs(const config::Options& options, bool among_workers) {
  const auto add = [&](const std::string& name, const config::ProductOptions& product) -> Output& {
    Output& output = *outputs_.emplace_back(std::make_unique<Output>());
    output.name = name;
    output.product = &product;
    by_name_[name] = &output;
    return output;
  };
  for (const config::ProductOptions& product : options.products) {
    Output& own = add(product.name, product);
    if (product.sink) own.sink = MakeSink(product.setting["sink"]);
    own.sharers = config::Sharers(options, product);
    own.has_lanes = config::HasLanes(options, product, among_workers);

    std::optional<Fallback> fallback = ParseFallback(product);
    if (!fallback) continue;
    Output& degraded = add(FallbackName(product.name), product);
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
