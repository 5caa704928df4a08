#pragma once

#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "record/layout.h"

namespace weir::record {

// A sink that has to be told where its bytes end.
class FinishingSink : public ByteSink {
 public:
  virtual void Finish() = 0;
};

Compression CompressionOf(std::string_view first_four_bytes);

// Gives all that can be recovered, then throws BadData if the stream is cut short or damaged.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> bytes, Compression compression);
// A bare DEFLATE stream, as in Avro's blocks.
std::unique_ptr<ByteSource> Inflate(std::unique_ptr<ByteSource> bytes);

std::unique_ptr<FinishingSink> Compress(ByteSink& out, Compression compression);
std::unique_ptr<FinishingSink> Deflate(ByteSink& out);

}  // namespace weir::record
