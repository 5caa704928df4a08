#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "base/log_places.h"

// The bytes of the log's files, as docs/log-format.md describes them.
namespace weir::log {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr int64_t kFileHeaderBytes = 52;
inline constexpr int64_t kFrameHeaderBytes = 40;
inline constexpr std::string_view kFrameMagic = "WFR";

struct FileHeader {
  int64_t segment = 0;
  // In a segment, its first sequence. In a replacement, the offset at which the original ended.
  int64_t anchor = 0;
  int64_t skipped = 0;  // The sequences left out just before this segment.
  uint64_t salt = 0;    // Keeps a feed's own bytes from ever passing for a frame.
};

FileHeader NewFileHeader(int64_t segment, int64_t anchor, int64_t skipped = 0);
std::string Encode(const FileHeader& header);
// Throws Error(kCorrupt) for damage, another segment's file, or a newer format.
FileHeader ReadFileHeader(File& file, const std::string& path, int64_t segment);

enum class FrameKind : char { kBegin = 'B', kData = 'D', kEnd = 'E' };

struct FrameHeader {
  FrameKind kind = FrameKind::kBegin;
  uint32_t length = 0;
  Sequence sequence;
  Sequence synced;    // The last entry that was durable when this frame was written.
  uint64_t hash = 0;  // Of the payload, seeded with the hash of the entry's previous frame.
};

void AppendFrameHeader(const FrameHeader& frame, uint64_t salt, int64_t offset, std::string& out);
// Nothing unless `bytes` starts with a header that was written at `offset` of this file.
std::optional<FrameHeader> DecodeFrameHeader(std::string_view bytes, uint64_t salt, int64_t offset);

void AppendLittleEndian(uint64_t value, int size, std::string& out);
uint64_t ReadLittleEndian(std::string_view bytes, size_t at, int size);

inline constexpr std::string_view kSegmentEnding = ".log";
inline constexpr std::string_view kReplacementEnding = ".entry";
inline constexpr std::string_view kWipeEnding = ".wipe";

std::string SegmentPath(const std::string& directory, int64_t segment);
std::string EntryPath(const std::string& directory, Location start, std::string_view ending);
// The place that a file's name speaks of; the offset is 0 for a segment. Nothing for other names.
std::optional<Location> ParseFileName(std::string_view name, std::string_view ending);
std::vector<int64_t> ListSegments(FileSystem& files, const std::string& directory);

}  // namespace weir::log
