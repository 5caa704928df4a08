#pragma once

#include <memory>
#include <vector>

#include "detect/inspection.h"
#include "detect/observer.h"

namespace weir::detect {

// A configured check that needs more than profiles, and keeps state of its own: rules, metrics, segments,
// contracts and schemas. Its observer reads a batch. The baseline then calls Take, Judge and Learn, and it
// alone tracks which changes are open.
class Check {
 public:
  virtual ~Check() = default;

  virtual std::string_view name() const = 0;  // Its key in the saved baseline.
  virtual std::vector<FieldPath> fields() const = 0;

  // A check that reads no records has no observer, and judges even a batch that was only profiled.
  virtual bool reads_records() const { return true; }
  virtual std::unique_ptr<Observer> MakeObserver() const { return nullptr; }  // It may outlive the check.

  // Each makes this the batch in hand: the first for a check that reads records, which may move from its
  // observer's `observation`, and the second for any other.
  virtual void Take(const BatchRef& /*batch*/, Observation& /*observation*/) {}
  virtual void TakeLayout(const record::Layout& /*layout*/) {}
  // Every change that the batch shows, new or not. `found` is what the detectors saw in it.
  virtual std::vector<Finding> Judge(Time time, const std::vector<Finding>& found) = 0;
  // Takes the batch into its state, except for what `open` puts in doubt. A batch that it has seen
  // before, by sequence, replaces the earlier sighting.
  virtual void Learn(const std::vector<Finding>& open) = 0;
  // The same on a day of the feed's calendar, which is no example of how much usually comes.
  virtual void LearnExcused(const std::vector<Finding>& open) { Learn(open); }

  virtual void Accept(const std::vector<Finding>& findings) = 0;

  virtual Json Save() const = 0;
  virtual void Load(const Json& saved) = 0;
};

}  // namespace weir::detect
