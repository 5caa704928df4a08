#pragma once

#include <string>
#include <vector>

#include "record/batch_files.h"

namespace weir::service {

struct SampleFeed {
  std::string name;  // Valid in weir.yaml, and unique.
  std::vector<record::BatchFile> files;
};

// Sorts sample files into feeds. Files belong together when their names differ only in dates and
// numbers, or when they share a folder and their fields. With `only_name`, all are that one feed.
std::vector<SampleFeed> GroupSamples(FileSystem& files, const std::vector<std::string>& paths,
                                     const std::string& only_name);

}  // namespace weir::service
