#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "record/reader.h"
#include "time/time.h"

namespace weir::record {

struct BatchFile {
  std::string path;  // "-" for standard input.
  std::string name;  // After its partition folders, if any: dt=2020-11-09-data_0.csv.
  std::optional<Time> date;
  std::function<std::unique_ptr<ByteSource>()> download;  // Set if it is not a file at `path`.
};

bool IsBucketUrl(std::string_view path);

// Expands folders and prefixes such as s3://lake/orders, skipping hidden, temporary and bookkeeping files,
// and sorts by date, then by name. The commits of Delta and Iceberg tables follow. Throws Error(kNotFound)
// for a missing path, and Error(kInvalid) when the names leave day and month in doubt.
std::vector<BatchFile> ListBatchFiles(FileSystem& files, const std::vector<std::string>& paths);

// For a folder that is watched. It refuses a Delta or Iceberg table.
std::vector<BatchFile> ListPlainFiles(FileSystem& files, const std::string& folder);

// The same choice and order for paths that were listed some other way, each from the folder asked for.
std::vector<BatchFile> SortBatchPaths(const std::vector<std::string>& paths);

// The folder that holds the file, or its partition folders.
std::string TableFolder(const std::string& path);

// Throws Error(kInvalid), in one line, if the files have records and none of them can be read.
void RequireReadable(FileSystem& files, const std::vector<BatchFile>& batches, const ReadOptions& options);
[[noreturn]] void FailUnreadable(size_t files, std::string_view first, uint64_t line,
                                 std::string_view problem);
// Pipes and devices report no size, and can be read only once.
bool CanReadTwice(FileSystem& files, const BatchFile& file);

std::unique_ptr<ByteSource> OpenBatchFile(FileSystem& files, const BatchFile& file);
std::unique_ptr<Reader> ReadBatchFile(FileSystem& files, const BatchFile& file,
                                      const ReadOptions& options = {});

// Nothing when the name holds no date, or one that can be read two ways.
std::optional<Time> DateInName(std::string_view name);

// The name without its endings of format and compression: `orders` for `orders.csv.gz`.
std::string Stem(std::string_view name);

}  // namespace weir::record
