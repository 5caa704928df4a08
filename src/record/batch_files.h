#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "record/reader.h"
#include "time/time.h"

namespace weir::record {

struct BatchFile {
  std::string path;  // "-" for standard input.
  std::string name;  // Without folders.
  std::optional<Time> date;
};

// Expands folders, skipping hidden and temporary files, and sorts by date, then by name. Throws
// Error(kNotFound) for a missing path, and Error(kInvalid) when the names leave day and month in doubt.
std::vector<BatchFile> ListBatchFiles(FileSystem& files, const std::vector<std::string>& paths);

// The same choice and order for paths that were listed some other way, each from the folder asked for.
std::vector<BatchFile> SortBatchPaths(const std::vector<std::string>& paths);

std::unique_ptr<ByteSource> OpenBatchFile(FileSystem& files, const BatchFile& file);
std::unique_ptr<Reader> ReadBatchFile(FileSystem& files, const BatchFile& file,
                                      const ReadOptions& options = {});

// Nothing when the name holds no date, or one that can be read two ways.
std::optional<Time> DateInName(std::string_view name);

// The name without its endings of format and compression: `orders` for `orders.csv.gz`.
std::string Stem(std::string_view name);

}  // namespace weir::record
