#include "view/new_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "repair/readers/new_names.h"
#include "view/product_chains.h"

namespace weir::view {
namespace {

bool SaysNeverArrived(const detect::Finding& finding) {
  return !finding.ended && finding.field && finding.detail.never_arrived;
}

}  // namespace

std::optional<detect::Finding> UnderNewNames(const Deps& deps, const config::ProductOptions& product,
                                             const std::string& feed, const detect::Finding& finding) {
  std::vector<repair::Link> links =
      LinksAt(deps.tables, deps.views, feed, finding.sequence ? finding.sequence : control::kEndOfLog);
  // The change that gave the new name does not concern those who have moved to it.
  std::erase_if(links, [&](const repair::Link& link) {
    return finding.to && std::ranges::count(link.change.arrived, *finding.to) > 0;
  });
  const repair::Reader reader = ReaderOf(deps, product, feed);
  std::vector<FieldPath> names;
  for (const FieldPath& field : finding.Fields()) {
    for (FieldPath& name : repair::NamesFor(field, links, reader)) names.push_back(std::move(name));
  }
  if (names.empty()) return {};
  detect::Finding renamed = finding;
  renamed.field = names.front();
  renamed.related.assign(names.begin() + 1, names.end());
  return renamed;
}

std::vector<FieldPath> NamesGivenAt(control::Tables& tables, Views& views, const std::string& feed,
                                    Sequence place) {
  std::vector<FieldPath> given;
  for (const repair::Link& link : LinksAt(tables, views, feed, place)) {
    for (const repair::NewName& taken : repair::NewNamesOf(link)) {
      if (link.covers || taken.IsPlainRename()) given.push_back(taken.name);
    }
  }
  return given;
}

std::optional<detect::Finding> StrandedReaders(const Deps& deps, const control::Batch& batch,
                                               const FieldPath& name) {
  for (const repair::Link& link : LinksAt(deps.tables, deps.views, batch.feed, batch.from)) {
    for (const repair::NewName& taken : repair::NewNamesOf(link)) {
      if (!taken.name.Overlaps(name) || taken.IsPlainRename() || !taken.moved_to) continue;
      std::vector<std::string> products;
      for (const config::ProductOptions* product : deps.options.Readers(batch.feed)) {
        if (taken.IsTakenBy(ReaderOf(deps, *product, batch.feed))) products.push_back(product->name);
      }
      if (products.empty()) continue;
      return detect::Finding{
          .kind = detect::Kind::kFieldRemoved,
          .severity = detect::Severity::kBreaking,
          .field = name,
          .subject = "new name",
          .message = fmt::format("records come with {0} again in place of {1}, and no repair converts that "
                                 "way. Move {2} back to {0}, then accept this",
                                 taken.moved_to->str(), name.str(), ListInWords(products)),
          .expected = "present",
          .observed = "absent",
          .detail = {.products = products}};
    }
  }
  return std::nullopt;
}

void ExcuseNewNames(control::Tables& tables, Views& views, const control::Batch& batch,
                    detect::Inspection& inspection) {
  if (std::ranges::none_of(inspection.findings, SaysNeverArrived) &&
      std::ranges::none_of(inspection.ongoing, SaysNeverArrived)) {
    return;
  }
  const std::vector<FieldPath> given = NamesGivenAt(tables, views, batch.feed, batch.from);
  const auto excused = [&](const detect::Finding& finding) {
    return SaysNeverArrived(finding) && OverlapsAny(given, *finding.field);
  };
  std::erase_if(inspection.findings, excused);
  std::erase_if(inspection.ongoing, excused);
  const auto untold = std::ranges::stable_partition(inspection.ongoing, [&](const detect::Finding& finding) {
    return !SaysNeverArrived(finding) || tables.findings.Latest(batch.feed, finding.Key());
  });
  inspection.findings.insert(inspection.findings.end(), untold.begin(), untold.end());
  inspection.ongoing.erase(untold.begin(), untold.end());
}

}  // namespace weir::view
