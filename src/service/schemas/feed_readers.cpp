#include "service/schemas/feed_readers.h"

#include "base/text.h"

namespace weir::service {

Json FeedReaders::Users(const std::vector<FieldPath>& fields) const {
  Json users = Json::Array();
  for (const Product& product : products) {
    lineage::Impact worst{lineage::Verdict::kUnaffected};
    for (const FieldPath& field : fields) {
      lineage::Impact impact = field.is_root()
                                   ? lineage::Impact{lineage::Verdict::kAffected, "it reads " + feed}
                                   : lineage->Assess(product.name, feed, field);
      if (impact.verdict != lineage::Verdict::kUnaffected && worst.verdict != lineage::Verdict::kAffected)
        worst = std::move(impact);
    }
    if (worst.verdict == lineage::Verdict::kUnaffected) continue;
    const std::string owner =
        product.owner.empty() ? Join(lineage->Owners(product.name), ", ") : product.owner;
    users.Push(Json::Object({{"name", product.name},
                             {"owner", owner.empty() ? Json() : Json(owner)},
                             {"certain", worst.verdict == lineage::Verdict::kAffected},
                             {"reason", worst.reason}}));
  }
  return users;
}

}  // namespace weir::service
