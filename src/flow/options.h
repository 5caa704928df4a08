#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "detect/options.h"
#include "lineage/lineage.h"
#include "log/log.h"
#include "record/reader.h"

namespace weir::flow {

class Archive;
class Sink;
struct TopicOptions;

// How far a stream's delivery trails its inspection, so that a gate can close where a gradual change
// began. A piece leaves once that many records have followed it, or that much time has passed.
struct HoldBack {
  int64_t records = 200;
  Duration time = std::chrono::seconds(1);
};

struct FeedOptions {
  std::string name;
  std::string owner;
  bool observe = false;
  HoldBack hold_back;
  record::ReadOptions read;
  detect::Options detect;
  std::shared_ptr<const TopicOptions> topic;  // Set if its source is Kafka.
  Setting setting;                            // For the keys that other folders own.
};

struct ProductOptions {
  enum class AddedFields { kPass, kDrop, kHold };

  std::string name;
  std::string owner;
  std::optional<bool> observe;  // Its own `mode`, which goes before its feeds'.
  bool start_now = false;       // A new product skips what the log already has.
  lineage::Inputs inputs;
  AddedFields added_fields = AddedFields::kPass;
  detect::SeverityOverrides severity;
  std::shared_ptr<Sink> sink;  // Null for a product that is only a gate.
  Setting setting;

  bool Reads(const std::string& feed) const { return inputs.contains(feed); }
  bool Observes(const FeedOptions& feed) const { return observe.value_or(feed.observe); }
  bool TakesEveryField(const std::string& feed) const;
};

struct Options {
  std::string state;  // The folder.
  std::vector<FeedOptions> feeds;
  std::vector<ProductOptions> products;  // In the order written.
  log::Options log;
  std::shared_ptr<Archive> archive;  // Null without one.

  const FeedOptions* FindFeed(std::string_view name) const;
  const ProductOptions* FindProduct(std::string_view name) const;
  // Each throws Error(kNotFound) with the nearest name.
  const FeedOptions& Feed(std::string_view name) const;
  const ProductOptions& Product(std::string_view name) const;

  std::vector<const ProductOptions*> Readers(const std::string& feed) const;
  lineage::Declarations Declarations() const;
};

// The keys that ParseOptions reads, at the top, in a feed and in a product.
std::vector<std::string> TopKeys();
std::vector<std::string> FeedKeys();
std::vector<std::string> ProductKeys();
Options ParseOptions(const Setting& root, const std::string& folder);

}  // namespace weir::flow
