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

Compression CompressionOf(std::string_view first_bytes);  // Ten are enough.
std::string_view Ending(Compression compression);         // ".gz", or nothing.

// Gives all that can be recovered, then throws BadData if the stream is cut short or
// damaged.
std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> bytes, Compression compression);
// A bare DEFLATE stream, as in Avro's blocks.
std::unique_ptr<ByteSource> Inflate(std::unique_ptr<ByteSource> bytes);

std::unique_ptr<FinishingSink> Compress(ByteSink& out, Compression compression);  // gzip or zstd.
std::unique_ptr<FinishingSink> Compress(ByteSink& out, const Layout& layout);     // In any of the ways.
std::unique_ptr<FinishingSink> Deflate(ByteSink& out);

}  // namespace weir::record
