#pragma once

#include <map>
#include <optional>

#include "flow/engine.h"
#include "repair/readers/fit.h"

namespace weir::flow {

// Answers from the product's lineage, and remembers its answers.
repair::Reader ReaderOf(Engine& engine, const ProductOptions& product, const std::string& feed);

// The feed's repairs that cover a place in the log, and those whose new names reach there.
std::vector<repair::Link> LinksAt(Engine& engine, const std::string& feed, Sequence place);

// The repairs that one product reads batches through: the feed's, fitted to the fields that it uses, and
// then `added_fields: drop`. Like ReadingNotes, it is for one group of batches, on one thread.
class ProductChains {
 public:
  ProductChains(Engine& engine, const ProductOptions& product) : engine_(engine), product_(product) {}

  // Takes `repair` as approved for that incident, and as covering no batch after `through`.
  void Suppose(const repair::Repair& repair, const control::Incident& incident, Sequence through);

  Chain For(const control::Batch& batch);
  const repair::Fitted& FittedTo(const control::Batch& batch);

  // Changes when the configuration or lineage gives the product other steps. Empty while it gets all its
  // feeds' repairs as approved.
  std::string Digest();
  bool MaySpareRecords(const std::string& feed);

 private:
  struct Supposed {
    repair::Link link;
    control::Incident incident;
    Sequence through;
  };

  const repair::Fitted& FitLinks(const std::string& feed, const std::vector<repair::Link>& links);
  std::vector<repair::Link> AllLinks(const std::string& feed);

  Engine& engine_;
  const ProductOptions& product_;
  ReadingNotes notes_{engine_.ledger};
  std::optional<Supposed> supposed_;
  std::map<std::string, std::vector<repair::Reader>> readers_;  // By feed.
  std::map<std::string, repair::Fitted> fitted_;                // By feed and links.
};

// {PRODUCT: digest} of ProductChains, for those of these products that have one.
Json ChainDigests(Engine& engine, const std::vector<std::string>& products);

}  // namespace weir::flow
