#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/setting.h"
#include "time/time.h"

namespace weir::lineage {

// What a product says that it reads of one feed.
struct Use {
  enum class Kind { kFields, kEveryField, kUndeclared };
  Kind kind = Kind::kFields;
  std::vector<FieldPath> fields;
};

// From the value under a product's `inputs.FEED`.
Use ParseUse(const Setting& input);

using Inputs = std::map<std::string, Use>;           // By feed.
using Declarations = std::map<std::string, Inputs>;  // By product.

// How a feed's records become the rows of a table. Any other column takes the field of its name.
struct Table {
  std::string name;              // TABLE or SCHEMA.TABLE, spelt as in SQL.
  std::vector<std::string> key;  // Columns. With none, rows are only inserted.
  std::vector<std::pair<std::string, FieldPath>> columns;
  std::string record_column;  // Takes the whole record as JSON.
};

enum class Verdict { kUnaffected, kAffected, kUnknown };

struct Impact {
  Verdict verdict = Verdict::kUnknown;
  std::string reason;   // Completes "PRODUCT is held because ...".
  bool passes = false;  // It is affected, but only passes the field on to others, and so keeps running.

  bool holds() const { return verdict != Verdict::kUnaffected && !passes; }
  // Of several impacts on one product, the gravest counts.
  int gravity() const {
    return verdict == Verdict::kUnaffected ? 0 : passes ? 1 : verdict == Verdict::kUnknown ? 2 : 3;
  }
};

// Who uses which field. An answer never waits on the network.
class Lineage {
 public:
  virtual ~Lineage() = default;
  virtual Impact Assess(const std::string& product, const std::string& feed,
                        const FieldPath& field) const = 0;
  // For a change that was found earlier: a snapshot that was fresh then does not go stale by waiting.
  virtual Impact AssessAsOf(Time /*found*/, const std::string& product, const std::string& feed,
                            const FieldPath& field) const {
    return Assess(product, feed, field);
  }
  // Whom a catalog names as owners of the product's assets: e-mail addresses where it has them.
  virtual std::vector<std::string> Owners(const std::string& /*product*/) const { return {}; }
  // The products that this one is built from, at any remove.
  virtual std::vector<std::string> Parents(const std::string& /*product*/) const { return {}; }
  // A digest of the settings, other than declarations, by which an edit could clear a product.
  virtual std::string Basis() const { return {}; }
};

// Knows the declarations alone, so an undeclared input is unknown.
std::unique_ptr<Lineage> DeclaredLineage(Declarations declarations);

}  // namespace weir::lineage
