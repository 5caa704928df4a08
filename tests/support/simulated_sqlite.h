#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"

namespace weir::testing {

// Registers a SQLite VFS that keeps its files in `files`, so that the control state suffers the same
// faults as the log. It must outlive its connections, and serves one connection a database at a time.
class SimulatedSqlite {
 public:
  explicit SimulatedSqlite(FileSystem& files);
  ~SimulatedSqlite();

  const std::string& name() const;  // For store::SqliteOptions::vfs.

  struct Vfs;

 private:
  std::unique_ptr<Vfs> vfs_;
};

}  // namespace weir::testing
