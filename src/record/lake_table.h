#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "record/batch_files.h"

// Delta and Iceberg tables. Their folders also hold files that later commits replaced, so only their logs say
// what they contain.
namespace weir::record {

struct LakeTable {
  std::string format;    // "delta" or "iceberg"
  std::string location;  // A folder or a prefix. For Iceberg, also one metadata file.
};

// The table whose log has a file at this path.
std::optional<LakeTable> TableOfLog(std::string_view path);

struct LakeCommit {
  std::string id;                 // A version, or a snapshot's id.
  std::optional<BatchFile> file;  // Its new and changed rows as Parquet, if it has any.
};

struct LakeReading {
  std::optional<std::string> after;  // A commit's id.
  std::optional<int64_t> most;
  std::string scratch;  // The files lie there while any of them is kept.
  const std::atomic<bool>* cancel = nullptr;
};

std::vector<LakeCommit> ReadCommits(const LakeTable& table, const LakeReading& reading = {});

}  // namespace weir::record
