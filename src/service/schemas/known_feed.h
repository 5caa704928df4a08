#pragma once

#include "config/options.h"
#include "schema/export.h"

namespace weir::service {

// From detect::Baseline::Describe.
schema::KnownFeed KnownFeedOf(const config::FeedOptions& feed, const Json& baseline);

// Keeps what `product` uses or may use, and adds the fields that it names and the feed has not shown.
void NarrowToProduct(const config::ProductOptions& product, const lineage::Lineage& lineage,
                     schema::KnownFeed& feed);

}  // namespace weir::service
