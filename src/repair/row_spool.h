#pragma once

#include <deque>
#include <optional>
#include <string>

#include "repair/line_reader.h"
#include "repair/rows.h"
#include "repair/scratch_file.h"

namespace weir::repair {

// A batch that waits for a step's second pass. Put every row, then take them in the same order. The first
// rows wait in memory and the others in the workspace, or all in memory if that has no files.
class RowSpool {
 public:
  explicit RowSpool(Workspace workspace) : workspace_(std::move(workspace)) {}

  // `text` is row.value.Dump(). `chosen` comes back with the row.
  void Put(Row row, const std::string& text, bool chosen);
  bool Take(Row& row, bool& chosen);

 private:
  Workspace workspace_;
  std::deque<std::pair<Row, bool>> first_;
  size_t first_bytes_ = 0;
  std::optional<ScratchFile> file_;
  std::optional<LineReader> reader_;
};

}  // namespace weir::repair
