#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// A batch that is being rewritten, and what the catalogue is to say of it.
struct JournalledRewrite {
  Sequence sequence;
  Json plan;
};

// Erasure's journal, and its way into every table that may quote a feed's values.
class ErasureTables {
 public:
  explicit ErasureTables(store::Database& database) : database_(database) {}

  void BeginRewrite(const JournalledRewrite& rewrite);
  std::vector<JournalledRewrite> UnfinishedRewrites();
  void EndRewrite(Sequence sequence);

  // Passes each stored text or JSON value that may hold a quote through one of these, and stores what
  // differs.
  void RewriteQuotes(const std::function<std::string(std::string_view)>& text,
                     const std::function<Json(Json)>& json);

 private:
  store::Database& database_;
};

}  // namespace weir::control
