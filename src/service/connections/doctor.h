#pragma once

#include "service/workspace.h"

namespace weir::service {

// One outside connection. `check` says what it found, or throws an Error that says what is wrong.
struct Probe {
  std::string subject;
  std::function<std::string()> check;
};

// Whoever keeps a connection that `weir doctor` should try adds a constant of this type.
struct ProbeRegistration {
  using Lister = std::function<std::vector<Probe>(Workspace&)>;
  explicit ProbeRegistration(Lister list);
};

// {healthy, checks: [{subject, result, message}]}, where a result is ok, failed or unchecked.
Json Diagnose(Workspace& workspace, bool send_test);

}  // namespace weir::service
