#pragma once

#include <memory>
#include <string>

#include "record/compression.h"

// bzip2, xz and ZIP, through libarchive.
namespace weir::record {

// Of a ZIP archive it gives the one data file whose name matches the pattern `wanted`, or the only one, and
// puts its name in `member` unless that is null. Reading throws BadData.
std::unique_ptr<ByteSource> OpenArchive(std::unique_ptr<ByteSource> bytes, Compression compression,
                                        const std::string& wanted, std::string* member);
std::unique_ptr<FinishingSink> WriteArchive(ByteSink& out, Compression compression,
                                            const std::string& member);

}  // namespace weir::record
