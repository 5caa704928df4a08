#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "control/tables.h"
#include "outbound/gates/options.h"

namespace weir::outbound {

// Keeps outside consumers paused while a product that lists them is held. The desired state is the
// products' holds; the observed state is only ever what was read back. Safe on any thread.
class OutsideGates {
 public:
  using ByProduct = std::map<std::string, std::vector<OutsideGateOptions>>;

  OutsideGates(const ByProduct& gates, control::Tables& tables, const Clock& clock);

  void Reconcile(bool all);  // Those that are due, or all of them.
  Json Status();             // docs/outside-gates.md shows it.

 private:
  struct Gate {
    OutsideGateOptions options;
    std::vector<std::string> products;
  };
  using Record = control::OutsideGateState;
  struct Attempt;

  std::optional<control::Hold> HoldOn(const Gate& gate);
  void HandOverIfRepaired(const std::string& key, const Gate& gate, Record& record);
  void Observe(const Gate& gate, Record& record);
  void Ask(Attempt& attempt);
  void AwaitEffect(Attempt& attempt);
  void Conclude(const std::string& key, const Gate& gate, const Record& before, Record& record);
  void Tell(const Gate& gate, const Record& record, control::EventType type, const std::string& message);

  std::map<std::string, Gate> gates_;
  control::Tables& tables_;
  const Clock& clock_;
  std::mutex reconciling_;
};

}  // namespace weir::outbound
