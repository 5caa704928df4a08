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
// Exactly the file of that name, whatever else is there. It is empty if there is none.
std::unique_ptr<ByteSource> OpenZipPart(std::unique_ptr<ByteSource> bytes, const std::string& name);

class ZipSink : public FinishingSink {
 public:
  virtual void NextFile(const std::string& member) = 0;  // For ZIP only.
};

std::unique_ptr<ZipSink> WriteArchive(ByteSink& out, Compression compression, const std::string& member);

}  // namespace weir::record
