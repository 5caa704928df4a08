#pragma once

#include <string>
#include <string_view>

// The parts of Avro's container files that reading and writing share.
namespace weir::record {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
inline constexpr size_t kAvroSyncBytes = 16;

bool IsKnownAvroCodec(std::string_view codec);
// Throws BadData for a block that is damaged or past the limit.
std::string UnpackAvroBlock(std::string_view bytes, std::string_view codec);
std::string PackAvroBlock(std::string_view bytes, std::string_view codec);

}  // namespace weir::record
