#pragma once

#include <string>
#include <vector>

#include "control/tables.h"
#include "lineage/merged_lineage.h"

namespace weir::outbound {

// What the catalog should say about one incident now.
struct CatalogNotice {
  std::string type;  // DataHub's IncidentType.
  std::string stage;
  bool resolved = false;
  std::string title;
  std::string status;       // One line.
  std::string description;  // Markdown, in which text from feeds and people can only be text.
  Time started;
  std::vector<std::string> assets;  // The feed's first. Empty if the feed is bound to no DataHub asset.
  std::vector<std::string> owners;  // URNs.

  const char* state() const { return resolved ? "RESOLVED" : "ACTIVE"; }
  std::string Digest() const;
};

// `earlier_assets` stay listed after their products are released.
CatalogNotice NoticeOf(const control::Incident& incident, const std::vector<std::string>& earlier_assets,
                       control::Tables& tables, const lineage::MergedLineage& lineage);

}  // namespace weir::outbound
