#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "sinks/table/corrections.h"

namespace weir::sinks {

inline constexpr const char* kCheckpointTable = "weir_checkpoints_v1";

// A database that takes batches into its user's tables, for one thread. After a failure it must be closed,
// which undoes what was not committed.
class Warehouse {
 public:
  virtual ~Warehouse() = default;

  virtual bool CanGoOn() = 0;  // After it has been idle.
  // Commits the batch's rows together with its checkpoint, unless that is there.
  virtual deliver::Receipt Load(const TableOptions& table, const deliver::OutgoingBatch& outgoing) = 0;
  // Commits what `work` has changed.
  virtual void WorkOn(const TableOptions& table, const std::function<void(OpenTable&)>& work) = 0;
  // Changes nothing, and says what Load would do.
  virtual std::string Rehearse(const TableOptions& table) = 0;
};

std::unique_ptr<Warehouse> OpenPostgres(const std::string& address, Duration timeout);
std::unique_ptr<Warehouse> OpenAdbc(const table::Address& address);

}  // namespace weir::sinks
