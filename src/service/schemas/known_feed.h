#pragma once

#include "flow/options.h"
#include "schema/export.h"

namespace weir::service {

// From detect::Baseline::Describe.
schema::KnownFeed KnownFeedOf(const flow::FeedOptions& feed, const Json& baseline);

// Keeps what `product` uses or may use, and adds the fields that it names and the feed has not shown.
void NarrowToProduct(const flow::ProductOptions& product, const lineage::Lineage& lineage,
                     schema::KnownFeed& feed);

}  // namespace weir::service
