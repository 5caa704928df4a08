#pragma once

#include <map>
#include <optional>

#include "repair/readers/fit.h"
#include "view/deps.h"
#include "view/views.h"

namespace weir::view {

// Answers from the product's lineage, and remembers its answers.
repair::Reader ReaderOf(const Deps& deps, const config::ProductOptions& product, const std::string& feed);

// The feed's repairs that cover a place in the log, and those whose new names reach there.
std::vector<repair::Link> LinksAt(control::Tables& tables, Views& views, const std::string& feed,
                                  Sequence place);

// The repairs that one product reads batches through: the feed's, fitted to the fields that it uses, and
// then `added_fields: drop`. Like ReadingNotes, it is for one group of batches, on one thread.
class ProductChains {
 public:
  ProductChains(const Deps& deps, const config::ProductOptions& product) : deps_(deps), product_(product) {}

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

  const Deps& deps_;
  const config::ProductOptions& product_;
  ReadingNotes notes_{deps_.tables};
  std::optional<Supposed> supposed_;
  std::map<std::string, std::vector<repair::Reader>> readers_;  // By feed.
  std::map<std::string, repair::Fitted> fitted_;                // By feed and links.
};

// ProductChains::Digest by product, for those of these products that have one.
std::map<std::string, std::string> ChainDigests(const Deps& deps, const std::vector<std::string>& products);

}  // namespace weir::view
