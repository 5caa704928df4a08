#pragma once

#include <string>

#include "base/files.h"
#include "base/ids.h"

namespace weir::config {

// Where things are in the state folder.
struct StateFolder {
  std::string root;

  std::string lock() const { return JoinPath(root, "lock"); }
  std::string database() const { return JoinPath(root, "control.db"); }
  std::string log() const { return JoinPath(root, "log"); }
  std::string schemas() const { return JoinPath(root, "schemas"); }  // Cached from a registry.
  std::string dbt() const { return JoinPath(root, "dbt"); }          // Cached from a dbt project.
  std::string scratch() const { return JoinPath(root, "tmp"); }      // Emptied by each new writer.
  std::string shadow(const std::string& feed) const { return JoinPath(scratch(), "shadow-" + feed); }
  // What program steps made of one batch.
  std::string programs(Sequence sequence) const {
    return JoinPath(root, "programs/" + std::to_string(sequence.value));
  }
};

}  // namespace weir::config
