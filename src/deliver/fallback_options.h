#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "deliver/sink.h"

namespace weir::deliver {

// What a product gets while it is held: its records with stated defaults in the fields that changed.
struct Fallback {
  struct Default {
    std::string feed;
    FieldPath field;
    Json value;
  };

  std::vector<Default> defaults;
  std::shared_ptr<Sink> sink;
};

// From a product's `fallback:` key.
std::optional<Fallback> ParseFallback(const config::ProductOptions& product);

// The name under which the control state keeps the fallback's cursor, and its sink sees it.
std::string FallbackName(const std::string& product);

}  // namespace weir::deliver
