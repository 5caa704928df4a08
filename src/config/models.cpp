#include "config/models.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::config {
namespace {

using lineage::dbt::Node;

// Without a schema, the sink's table is in the connection's default one, which is `main` or `public`.
bool IsTableOf(const std::string& written, const Node& source) {
  std::vector<std::string> parts = Split(ToLower(ReplaceAll(written, "\"", "")), '.');
  const std::string schema = ToLower(source.schema);
  return parts.back() == ToLower(source.table) &&
         (parts.size() > 1 ? parts[parts.size() - 2] == schema : schema == "main" || schema == "public");
}

class ModelFinder {
 public:
  ModelFinder(const Setting& lineage, Options& options) : lineage_(lineage), options_(options) {
    for (size_t place = 0; place < options.products.size(); ++place)
      written_[options.products[place].name] = place;
  }

  void Add(const std::vector<Node>& nodes) {
    BindFeeds(nodes);
    for (const Node& node : nodes) {
      Inherited& own = inherited_[node.id];
      own.feeds.insert(unplaced_.begin(), unplaced_.end());
      for (const std::string& parent : node.parents) {
        Inherited& theirs = inherited_[parent];
        own.feeds.insert(theirs.feeds.begin(), theirs.feeds.end());
        own.products.insert(own.products.end(), theirs.products.begin(), theirs.products.end());
        if (!node.Is("test")) (node.is_model() ? theirs.has_model_below : theirs.is_exposed) = true;
      }
      if (node.is_model()) own.products = {AddModel(node, own)};
    }
    for (const size_t place : options_.models) {
      Model& model = options_.products[place].model.value();
      const Inherited& own = inherited_[model.node.id];
      model.may_pass =
          own.has_model_below && !own.is_exposed && (!model.node.keeps_rows() || model.node.refreshes);
    }
  }

 private:
  struct Inherited {
    std::set<std::string> feeds;
    std::vector<size_t> products;  // The nearest at or above the node.
    bool has_model_below = false;
    bool is_exposed = false;
  };

  void BindFeeds(const std::vector<Node>& nodes) {
    for (const Setting& binding : lineage_["feeds"].Entries()) {
      if (options_.FindFeed(binding.key()) == nullptr) continue;  // ParseLineage refuses it.
      for (const std::string& asset : NamesOf(binding)) {
        if (!asset.starts_with("dbt:")) continue;
        const auto node = std::ranges::find(nodes, asset, &Node::asset);
        if (node == nodes.end()) {
          unplaced_.insert(binding.key());
          continue;
        }
        inherited_[node->id].feeds.insert(binding.key());
        FindFillers(binding.key(), *node);
      }
    }
  }

  std::vector<std::string> NamesOf(const Setting& binding) const {
    std::vector<std::string> names = binding.AsStrings();
    for (const Setting& alias : lineage_["aliases"].Items()) {
      const std::vector<std::string> more = alias.AsStrings();
      if (std::ranges::find_first_of(more, names) != more.end())
        names.insert(names.end(), more.begin(), more.end());
    }
    return names;
  }

  bool Writes(const ProductOptions& product, const std::string& feed, const Node& source) const {
    if (!product.sink || !product.Reads(feed)) return false;
    if (const lineage::Table* table = product.sink->TableFor(feed);
        table != nullptr && IsTableOf(table->name, source))
      return true;
    const std::string& folder = product.sink->exclusive_place;
    return (!folder.empty() &&
            source.relation.find(fmt::format("{}/{}/", BaseName(folder), feed)) != std::string::npos) ||
           std::ranges::count(lineage_["products"][product.name].AsStrings(), source.asset()) != 0;
  }

  void FindFillers(const std::string& feed, const Node& source) {
    for (size_t place = 0; place < options_.products.size(); ++place) {
      ProductOptions& product = options_.products[place];
      if (!Writes(product, feed, source)) continue;
      inherited_[source.id].products.push_back(place);
      const bool loads = product.sink.value().corrects && product.sink->TableFor(feed) != nullptr &&
                         product.added_fields == ProductOptions::AddedFields::kPass;
      if (loads) product.loads.insert(feed);
      // One that lists its fields would let the others' changes through, and leave them.
      if (loads || product.TakesEveryField(feed)) product.fills.insert(feed);
    }
  }

  size_t AddModel(const Node& node, const Inherited& inherited) {
    const auto written = written_.find(node.selector);
    const bool is_written = written != written_.end() && !options_.products[written->second].sink;
    if (!is_written)
      options_.products.push_back({.name = written == written_.end() ? node.selector : node.id});
    const size_t place = is_written ? written->second : options_.products.size() - 1;
    ProductOptions& product = options_.products[place];
    product.model = {.node = node, .parents = inherited.products};
    if (product.owner.empty()) product.owner = node.owner;
    for (const std::string& feed : inherited.feeds)
      product.inputs.try_emplace(feed, lineage::Use{.kind = lineage::Use::Kind::kUndeclared});
    options_.models.push_back(place);
    return place;
  }

  const Setting& lineage_;
  Options& options_;
  std::map<std::string, size_t> written_;
  std::map<std::string, Inherited> inherited_;  // By node.
  std::set<std::string>
      unplaced_;  // Feeds that are bound to what the project lacks, so any model may read them.
};

}  // namespace

void AddModels(const Setting& lineage, Options& options) {
  if (!lineage["dbt"]) return;
  const lineage::dbt::Options dbt = lineage::dbt::ParseOptions(lineage["dbt"], options.state.dbt());
  if (!dbt.all_models) return;
  if (lineage["feeds"].Entries().empty())
    lineage["dbt"]["models"].Refuse(
        "tie each feed to its source under lineage.feeds, as in `orders: dbt:source.shop.raw.orders`");
  std::vector<Node> nodes;
  try {
    nodes = lineage::dbt::ReadNodes(dbt);
  } catch (const Error& error) {
    lineage["dbt"]["manifest"].Refuse(error.what());
  }
  ModelFinder(lineage, options).Add(nodes);
}

lineage::Options ParseLineage(const Setting& lineage, const Options& options) {
  std::vector<std::string> feeds;
  std::vector<std::string> products;
  feeds.reserve(options.feeds.size());
  products.reserve(options.products.size());
  for (const FeedOptions& feed : options.feeds) feeds.push_back(feed.name);
  for (const ProductOptions& product : options.products) products.push_back(product.name);
  lineage::Options parsed = lineage::ParseOptions(lineage, feeds, products, options.state.dbt());
  for (const ProductOptions& product : options.products) {
    for (const std::string& feed : product.fills) {
      if (const lineage::Table* table = product.sink.value().TableFor(feed))
        parsed.tables[feed][product.name] = *table;
      if (product.Loads(feed)) parsed.loaders.emplace(feed, product.name);
    }
    if (!product.model) continue;
    parsed.products[product.name].push_back(product.model->node.asset());
    parsed.models[product.name] = product.model->may_pass;
  }
  return parsed;
}

}  // namespace weir::config
