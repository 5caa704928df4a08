#pragma once

#include "control/tables.h"
#include "detect/privacy.h"

namespace weir::outbound {

// The incident's findings as they may leave for an alert or a catalog.
inline std::vector<detect::Finding> FindingsForOutside(control::Tables& tables,
                                                       const control::Incident& incident) {
  std::vector<detect::Finding> findings = control::Plain(tables.findings.Of(incident));
  for (detect::Finding& finding : findings) finding = detect::ForOutside(std::move(finding));
  return findings;
}

}  // namespace weir::outbound
