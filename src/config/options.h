#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/state_folder.h"
#include "config/topic_options.h"
#include "detect/options.h"
#include "lineage/dbt/project.h"
#include "lineage/lineage.h"
#include "net/bucket/location.h"
#include "record/reader.h"

namespace weir::config {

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

// What other parts have to know of a sink, without making one.
struct SinkTraits {
  bool pulled = false;  // Its reader comes for the batches.
  // What it writes shows only once it commits, so partitions can be delivered side by side.
  bool transactional = false;
  bool as_they_came = false;  // Files leave in the layout that they came in.
  bool only_adds =
      false;  // A record that it gets again cannot be told from the first, and does not replace it.
  std::string exclusive_place;  // Where no other product may write the same feed; empty if it can be shared.
  std::string shared_place;     // Where products with the same inputs get each record from one write.
  std::map<std::string, lineage::Table> tables;  // By feed. The empty name stands for all.
  bool corrects = false;                         // It can replace rows that it has put there.

  const lineage::Table* TableFor(const std::string& feed) const;
};

// What a product has that is one of dbt's models.
struct Model {
  lineage::dbt::Node node;
  bool may_pass = false;        // Other models read it, nothing else does, and its rows can be built anew.
  std::vector<size_t> parents;  // In Options::products: the models that it reads, and what fills its sources.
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
  std::optional<SinkTraits> sink;  // Unset for a product that is only a gate.
  Setting setting;
  std::optional<Model> model;
  std::set<std::string> fills;  // The feeds whose dbt source is what its sink writes.
  std::set<std::string>
      loads;  // Those of them whose rows it can correct. For the others it is held like any product.

  bool Reads(const std::string& feed) const { return inputs.contains(feed); }
  bool Loads(const std::string& feed) const { return loads.contains(feed); }
  bool Observes(const FeedOptions& feed) const { return observe.value_or(feed.observe); }
  bool TakesEveryField(const std::string& feed) const;
};

// The `archive:` key.
struct ArchiveOptions {
  net::BucketLocation location;
  Duration every = std::chrono::minutes(5);  // The longest that a stream's piece waits for others.
};

struct Options {
  StateFolder state;
  std::vector<FeedOptions> feeds;
  std::vector<ProductOptions> products;  // In the order written.
  std::optional<ArchiveOptions> archive;
  std::vector<size_t> models;  // In `products`, parents first.

  const FeedOptions* FindFeed(std::string_view name) const;
  const ProductOptions* FindProduct(std::string_view name) const;
  // Each throws Error(kNotFound) with the nearest name.
  const FeedOptions& Feed(std::string_view name) const;
  const ProductOptions& Product(std::string_view name) const;

  std::string NoSuchFeed(std::string_view name) const;  // That message.
  std::vector<const ProductOptions*> Readers(const std::string& feed) const;
  std::vector<const ProductOptions*> Fillers(const std::string& feed) const;
  std::vector<const ProductOptions*> Loaders(const std::string& feed) const;
  std::vector<const ProductOptions*> Ancestors(
      const ProductOptions& model) const;  // Its parents, at any remove.
  lineage::Declarations Declarations() const;
};

}  // namespace weir::config
