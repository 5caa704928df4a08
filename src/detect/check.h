#pragma once

#include <vector>

#include "detect/inspection.h"
#include "record/reader.h"

namespace weir::detect {

// A configured check that needs records, not profiles, and keeps state of its own: rules,
// metrics and segments. It rides on the baseline's one pass over a batch. The baseline calls Begin,
// Observe for each readable record, Judge and Learn, and it alone tracks which changes are open.
class Check {
 public:
  virtual ~Check() = default;

  virtual std::string_view name() const = 0;  // Its key in the saved baseline.
  virtual std::vector<FieldPath> fields() const = 0;

  virtual void Begin(const BatchRef& batch, record::Reader& reader) = 0;
  virtual bool WantsRecords(const record::Layout& /*layout*/) const { return true; }
  virtual void Observe(const record::Record& record) = 0;
  // Every change that the batch shows, new or not. `found` is what the detectors saw in it.
  virtual std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) = 0;
  // Takes the batch into its state, except for what `open` puts in doubt. A batch that it has seen
  // before, by sequence, replaces the earlier sighting.
  virtual void Learn(const std::vector<Finding>& open) = 0;

  virtual void Accept(const std::vector<Finding>& findings) = 0;

  virtual Json Save() const = 0;
  virtual void Load(const Json& saved) = 0;
};

}  // namespace weir::detect
