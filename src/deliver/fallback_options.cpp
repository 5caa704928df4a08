#include "deliver/fallback_options.h"

#include "base/error.h"

namespace weir::deliver {

std::optional<Fallback> ParseFallback(const config::ProductOptions& product) {
  const Setting setting = product.setting["fallback"];
  if (!setting) return std::nullopt;
  setting.AllowKeys({"defaults", "sink"});
  Fallback fallback{.sink = MakeSink(setting.Require("sink"))};
  if (fallback.sink->traits().pulled) setting["sink"].Refuse("a fallback cannot be pulled");

  for (const Setting& feed : setting.Require("defaults").Entries()) {
    if (!product.Reads(feed.key()) || !feed.is_map()) {
      feed.Refuse("expected one of the product's inputs and its defaults, as in orders: {category: unknown}");
    }
    for (const Setting& entry : feed.Entries()) {
      try {
        fallback.defaults.push_back({feed.key(), FieldPath::Parse(entry.key()), {}});
      } catch (const Error& error) {
        entry.Refuse(error.what());
      }
      fallback.defaults.back().value = entry.AsJson();
    }
  }
  return fallback;
}

std::string FallbackName(const std::string& product) { return product + ".fallback"; }

}  // namespace weir::deliver
