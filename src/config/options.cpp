#include "config/options.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::config {
namespace {

template <typename Named>
const Named* FindNamed(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::find_if(all.begin(), all.end(), [&](const Named& one) { return one.name == name; });
  return found == all.end() ? nullptr : &*found;
}

template <typename Named>
std::string NoSuchName(const std::vector<Named>& all, std::string_view kind, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& one : all) names.push_back(one.name);
  std::string advice = names.empty() ? fmt::format("; add it under `{}s:`", kind) : DidYouMean(name, names);
  if (advice.empty()) advice = "; it has " + Shorten(ListInWords(names), 200);
  return fmt::format("the configuration has no {} '{}'{}", kind, name, advice);
}

}  // namespace

const lineage::Table* SinkTraits::TableFor(const std::string& feed) const {
  const auto found = tables.contains("") ? tables.begin() : tables.find(feed);
  return found == tables.end() ? nullptr : &found->second;
}

std::vector<const ProductOptions*> Options::Fillers(const std::string& feed) const {
  std::vector<const ProductOptions*> fillers;
  for (const ProductOptions& product : products) {
    if (product.fills.contains(feed)) fillers.push_back(&product);
  }
  return fillers;
}

std::vector<const ProductOptions*> Options::Loaders(const std::string& feed) const {
  std::vector<const ProductOptions*> loaders = Fillers(feed);
  std::erase_if(loaders, [&](const ProductOptions* product) { return !product->Loads(feed); });
  return loaders;
}

std::vector<const ProductOptions*> Options::Ancestors(const ProductOptions& model) const {
  std::set<size_t> found;
  for (std::vector<size_t> due = model.model.value().parents; !due.empty();) {
    const size_t place = due.back();
    due.pop_back();
    if (const auto& parent = products[place].model; found.insert(place).second && parent)
      due.insert(due.end(), parent->parents.begin(), parent->parents.end());
  }
  std::vector<const ProductOptions*> ancestors;
  ancestors.reserve(found.size());
  for (const size_t place : found) ancestors.push_back(&products[place]);
  return ancestors;
}

bool ProductOptions::TakesEveryField(const std::string& feed) const {
  return Reads(feed) && inputs.at(feed).kind == lineage::Use::Kind::kEveryField;
}

const FeedOptions* Options::FindFeed(std::string_view name) const { return FindNamed(feeds, name); }
const ProductOptions* Options::FindProduct(std::string_view name) const { return FindNamed(products, name); }

const FeedOptions& Options::Feed(std::string_view name) const {
  if (const FeedOptions* feed = FindFeed(name)) return *feed;
  throw Error(ErrorCode::kNotFound, NoSuchFeed(name));
}

std::string Options::NoSuchFeed(std::string_view name) const { return NoSuchName(feeds, "feed", name); }

const ProductOptions& Options::Product(std::string_view name) const {
  if (const ProductOptions* product = FindProduct(name)) return *product;
  throw Error(ErrorCode::kNotFound, NoSuchName(products, "product", name));
}

std::vector<const ProductOptions*> Options::Readers(const std::string& feed) const {
  std::vector<const ProductOptions*> readers;
  for (const ProductOptions& product : products) {
    if (product.Reads(feed)) readers.push_back(&product);
  }
  return readers;
}

lineage::Declarations Options::Declarations() const {
  lineage::Declarations declarations;
  for (const ProductOptions& product : products) declarations[product.name] = product.inputs;
  return declarations;
}

}  // namespace weir::config
