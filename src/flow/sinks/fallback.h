#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flow/delivery.h"

namespace weir::flow {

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
std::optional<Fallback> ParseFallback(const ProductOptions& product);

// The name under which the ledger keeps the fallback's cursor, and its sink sees it.
std::string FallbackName(const std::string& product);

// The first change that holds the product and that no default covers. The fallback stops there.
std::optional<control::StoredFinding> UncoveredFinding(Engine& engine, const ProductOptions& product,
                                                       const Fallback& fallback);

// Moves the fallback's cursor and never the product's. One call at a time for a product.
Delivered DeliverFallback(Engine& engine, const ProductOptions& product, const Fallback& fallback,
                          const DeliveryOptions& options);

}  // namespace weir::flow
