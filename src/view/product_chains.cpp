#include "view/product_chains.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/setting.h"
#include "config/sharing.h"
#include "expr/place.h"
#include "record/expected_schema.h"

namespace weir::view {
namespace {

// Once a person has retired a repair, its new names are the feed's own.
bool NamesReach(const control::ApprovedRepair& approved, Sequence place) {
  return !approved.rolled_back &&
         (place < approved.from || approved.Covers(place) || approved.status() != "retired");
}

repair::Link LinkOf(control::Tables& tables, Views& views, const control::ApprovedRepair& approved,
                    bool covers) {
  return {tables.repairs.Load(approved.sha256), views.changes.Of(approved), covers};
}

// `chain` is what inspection reads the batch at `place` through.
std::vector<repair::Link> LinksWith(control::Tables& tables, Views& views,
                                    const std::vector<control::ApprovedRepair>& repairs, Sequence place,
                                    const Chain& chain) {
  std::vector<repair::Link> links;
  auto next = chain.begin();
  for (const control::ApprovedRepair& approved : repairs) {
    if (approved.Covers(place) && next != chain.end() && tables.repairs.IsFrom(*next, approved)) {
      links.push_back({*next++, views.changes.Of(approved)});
    } else if (NamesReach(approved, place)) {
      links.push_back(LinkOf(tables, views, approved, false));
    }
  }
  for (; next != chain.end(); ++next) links.push_back({*next});
  return links;
}

std::optional<repair::Repair> DroppingAddedFields(control::Tables& tables,
                                                  const config::ProductOptions& product,
                                                  const control::Batch& batch) {
  if (product.added_fields != config::ProductOptions::AddedFields::kDrop ||
      !product.TakesEveryField(batch.feed))
    return {};
  const Sequence since{tables.products.Get(product.name).added_at.value + 1};
  std::string steps;
  for (const control::StoredFinding& added :
       tables.findings.OfKind(batch.feed, detect::Kind::kFieldAdded, since)) {
    if (added.finding.sequence > batch.through) continue;
    steps += fmt::format("  - drop: {{field: {}}}\n", YamlQuote(added.finding.field->str()));
  }
  if (steps.empty()) return {};
  return repair::Repair::Parse("steps:\n" + steps, "added_fields", nullptr);
}

}  // namespace

repair::Reader ReaderOf(const Deps& deps, const config::ProductOptions& product, const std::string& feed) {
  using repair::Use;
  if (product.Loads(feed))
    return [](const FieldPath&) { return Use::kYes; };  // It gets the repairs as approved.
  return [&deps, &product, feed, known = std::map<FieldPath, Use>()](const FieldPath& field) mutable {
    const auto names_it = [&](const FieldPath& declared) { return expr::StartsWith(declared, field); };
    if (std::ranges::any_of(product.inputs.at(feed).fields, names_it)) return Use::kByName;
    if (const auto found = known.find(field); found != known.end()) return found->second;
    const lineage::Verdict verdict = deps.lineage.Assess(product.name, feed, field).verdict;
    if (verdict == lineage::Verdict::kUnknown) return known[field] = Use::kUnknown;
    return known[field] = verdict == lineage::Verdict::kAffected ? Use::kYes : Use::kNo;
  };
}

std::vector<repair::Link> LinksAt(control::Tables& tables, Views& views, const std::string& feed,
                                  Sequence place) {
  std::vector<repair::Link> links;
  for (const control::ApprovedRepair& approved : tables.repairs.Of(feed)) {
    if (NamesReach(approved, place)) links.push_back(LinkOf(tables, views, approved, approved.Covers(place)));
  }
  return links;
}

void ProductChains::Suppose(const repair::Repair& repair, const control::Incident& incident,
                            Sequence through) {
  supposed_ = {{repair, deps_.views.changes.Of(incident)}, incident, through};
}

Chain ProductChains::For(const control::Batch& batch) {
  Chain chain = FittedTo(batch).chain;
  if (const std::optional<repair::Repair> drops = DroppingAddedFields(deps_.tables, product_, batch))
    chain.push_back(*drops);
  return chain;
}

const repair::Fitted& ProductChains::FittedTo(const control::Batch& batch) {
  std::vector<repair::Link> links = LinksWith(deps_.tables, deps_.views, notes_.Repairs(batch.feed),
                                              batch.from, deps_.views.ChainFor(batch, notes_));
  if (supposed_ && supposed_->incident.feed == batch.feed) {
    links.push_back(supposed_->link);
    links.back().covers = batch.from >= supposed_->incident.began && batch.from <= supposed_->through;
  }
  return FitLinks(batch.feed, links);
}

const repair::Fitted& ProductChains::FitLinks(const std::string& feed,
                                              const std::vector<repair::Link>& links) {
  std::string key = feed;
  for (const repair::Link& link : links) key += (link.covers ? " +" : " -") + link.repair.sha256();
  if (const auto found = fitted_.find(key); found != fitted_.end()) return found->second;
  if (links.empty()) return fitted_[key];

  std::vector<repair::Reader>& readers = readers_[feed];
  if (readers.empty()) {
    for (const config::ProductOptions* sharer : config::Sharers(deps_.options, product_))
      readers.push_back(ReaderOf(deps_, *sharer, feed));
  }
  return fitted_[key] = repair::Fit(links, readers, !record::NamesASchema(notes_.UsualSchema(feed)));
}

std::vector<repair::Link> ProductChains::AllLinks(const std::string& feed) {
  std::vector<repair::Link> links;
  for (const control::ApprovedRepair& approved : notes_.Repairs(feed)) {
    if (!approved.rolled_back) links.push_back(LinkOf(deps_.tables, deps_.views, approved, true));
  }
  return links;
}

std::string ProductChains::Digest() {
  std::string digests;
  for (const auto& [feed, use] : product_.inputs) {
    const repair::Fitted& fitted = FitLinks(feed, AllLinks(feed));
    if (fitted.as_approved) continue;
    digests += feed;
    for (const repair::Repair& repair : fitted.chain) digests += repair.sha256();
  }
  return digests.empty() ? "" : Sha256Hex(digests);
}

bool ProductChains::MaySpareRecords(const std::string& feed) {
  return FitLinks(feed, AllLinks(feed)).spares_records;
}

std::map<std::string, std::string> ChainDigests(const Deps& deps, const std::vector<std::string>& products) {
  std::map<std::string, std::string> digests;
  for (const std::string& name : products) {
    const std::string digest = ProductChains(deps, deps.options.Product(name)).Digest();
    if (!digest.empty()) digests[name] = digest;
  }
  return digests;
}

}  // namespace weir::view
