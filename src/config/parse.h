#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/options.h"

namespace weir::config {

// The keys that ParseOptions reads, at the top, in a feed and in a product.
std::vector<std::string> TopKeys();
std::vector<std::string> FeedKeys();
std::vector<std::string> ProductKeys();

// Checks a `sink:` setting, and says what kind of sink it asks for.
using SinkDescriber = std::function<SinkTraits(const Setting& sink)>;

Options ParseOptions(const Setting& root, const std::string& folder, const SinkDescriber& describe_sink);

}  // namespace weir::config
