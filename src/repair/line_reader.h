#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"

namespace weir::repair {

// Splits bytes at line feeds. A last line needs none.
class LineReader {
 public:
  explicit LineReader(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  bool Next(std::string& line);

 private:
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  size_t at_ = 0;
};

}  // namespace weir::repair
