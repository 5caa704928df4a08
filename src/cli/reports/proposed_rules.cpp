#include "cli/reports/proposed_rules.h"

#include "base/text.h"
#include "cli/output.h"

namespace weir::cli {

void PrintProposedRules(const Json& rules) {
  if (rules.items().empty()) return;
  Say("Every record obeys these rules. Add those that should always hold to the feed in weir.yaml:");
  Say("    rules:");
  for (const Json& rule : rules.items()) {
    Say("      {}  # put to the test by {}", rule["yaml"].text(), Count(rule["support"].AsInt(), "record"));
  }
}

}  // namespace weir::cli
