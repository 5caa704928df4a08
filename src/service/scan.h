#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/file_system.h"
#include "base/json.h"
#include "record/reader.h"
#include "table/export.h"

namespace weir::service {

struct ScanProgress {
  size_t files_done = 0;
  size_t files = 0;
  uint64_t records = 0;
  std::string_view name;
};

struct ScanRequest {
  std::vector<std::string> paths;  // Files, folders, or "-" for standard input.
  size_t threads = 1;              // The findings are the same for any number.
  bool series = false;             // Also give each field's course, for a report.
  std::vector<FieldPath> sensitive;
  record::ReadOptions read;
  std::optional<FieldPath> time;      // Dates the records of one file or table.
  std::optional<table::Query> table;  // In place of `paths`. The result then has `table` and `undated`.
  // If set, it gives the records, and `paths` holds only a name for them.
  std::function<std::unique_ptr<record::Reader>()> open;
  std::function<void(const ScanProgress&)> progress;
};

// Reads batches in date order, learns as it goes and reports each change once. One file by itself is
// read by day if a field dates its records, and otherwise in windows. Returns {batches, records, unreadable,
// fields, learning, knowledge, dated_by, findings, timeline, series}.
Json Scan(FileSystem& files, const ScanRequest& request);

}  // namespace weir::service
