#include "record/avro_container.h"

#include <snappy.h>
#include <zlib.h>

#include "base/error.h"
#include "record/binary_cursor.h"
#include "record/compression.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

uint32_t Crc32Of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void CheckBlockSize(size_t size) {
  if (size > kMaxAvroBlockMiB << 20) {
    throw BadData(fmt::format("it unpacks to more than {} MiB, the limit", kMaxAvroBlockMiB));
  }
}

std::string UnpackSnappy(std::string_view bytes) {
  size_t size = 0;
  if (bytes.size() < 4 || !snappy::GetUncompressedLength(bytes.data(), bytes.size() - 4, &size)) {
    throw BadData("the snappy data is damaged");
  }
  CheckBlockSize(size);
  std::string block;
  if (!snappy::IsValidCompressedBuffer(bytes.data(), bytes.size() - 4) ||
      !snappy::Uncompress(bytes.data(), bytes.size() - 4, &block) ||
      Crc32Of(block) != BinaryCursor(bytes.substr(bytes.size() - 4)).BigEndian32()) {
    throw BadData("the snappy data is damaged");
  }
  return block;
}

// For a codec whose blocks are as files of that kind.
Compression CompressionOfCodec(std::string_view codec) {
  if (codec == "zstandard") return Compression::kZstd;
  if (codec == "bzip2") return Compression::kBzip2;
  return codec == "xz" ? Compression::kXz : Compression::kNone;
}

}  // namespace

bool IsKnownAvroCodec(std::string_view codec) {
  return codec == "null" || codec == "deflate" || codec == "snappy" ||
         CompressionOfCodec(codec) != Compression::kNone;
}

std::string UnpackAvroBlock(std::string_view bytes, std::string_view codec) {
  if (codec == "null") return std::string(bytes);
  if (codec == "snappy") return UnpackSnappy(bytes);
  std::unique_ptr<ByteSource> source = StringSource(std::string(bytes));
  source = codec == "deflate" ? Inflate(std::move(source))
                              : Decompress(std::move(source), CompressionOfCodec(codec));
  std::string block;
  constexpr size_t kStep = 64 << 10;
  for (size_t got = kStep; got == kStep; CheckBlockSize(block.size())) {
    const size_t size = block.size();
    block.resize(size + kStep);
    got = ReadFully(*source, block.data() + size, kStep);
    block.resize(size + got);
  }
  return block;
}

std::string PackAvroBlock(std::string_view bytes, std::string_view codec) {
  if (codec == "null") return std::string(bytes);
  StringSink packed;
  if (codec == "snappy") {
    snappy::Compress(bytes.data(), bytes.size(), &packed.text);
    AppendFixed(__builtin_bswap32(Crc32Of(bytes)), packed.text);
  } else {
    const std::unique_ptr<FinishingSink> sink =
        codec == "deflate" ? Deflate(packed)
                           : Compress(packed, Layout{.compression = CompressionOfCodec(codec)});
    sink->Write(bytes);
    sink->Finish();
  }
  return std::move(packed.text);
}

}  // namespace weir::record
